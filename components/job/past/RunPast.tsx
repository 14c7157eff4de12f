import type { ReactNode } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { parseJobId } from '@/lib/api/paths';
import type { RunLink } from '@/lib/api/runs';
import { costInWords } from '@/lib/judge/triage/report-words';
import { RunAnchor } from '../../history/RunAnchor';
import { Section } from '../../ui/Section';
import { UseLegend } from '../../ui/uses';
import { Attempts } from './Attempts';
import { StepsChart } from './StepsChart';

function Relative({ link: { id, uid, isGone }, children }: { link: RunLink; children: string }): ReactNode {
  return (
    <p>
      {children}{' '}
      <RunAnchor id={id} run={isGone && uid} className="link">
        {parseJobId(id)?.name}
      </RunAnchor>
      .
    </p>
  );
}

/** What the run has done so far, and what its stalls and restarts cost. */
export function RunPast({ job }: { job: JobDetail }): ReactNode {
  const { attempts = [], chart, gpuSeconds, copyOf, copies = [] } = job;
  if (attempts.length === 0 && !copyOf && copies.length === 0) return null;
  return (
    <Section title="The run">
      <div className="grid grid-cols-1 gap-3">
        <div className="wrap-anywhere">
          <p data-testid="cost">{costInWords(job)}</p>
          {copyOf && <Relative link={copyOf}>It is a copy of</Relative>}
          {copies.map((copy) => (
            <Relative key={copy.id} link={copy}>
              It was run again as
            </Relative>
          ))}
        </div>
        {chart && <StepsChart chart={chart} attempts={attempts} />}
        {gpuSeconds && <UseLegend seconds={gpuSeconds} />}
        <Attempts attempts={attempts} />
      </div>
    </Section>
  );
}
