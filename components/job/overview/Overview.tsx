import type { ReactNode } from 'react';
import { isPast } from '@/lib/api/history';
import type { JobDetail } from '@/lib/api/jobs';
import { isCostly } from '@/lib/judge/triage/problem';
import { PastEvents } from '../../history/PastEvents';
import { cx } from '../../ui/cx';
import { Section } from '../../ui/Section';
import { Callout } from '../../ui/states';
import { NoPods } from '../NoPods';
import { RunPast } from '../past/RunPast';
import { replicaTypes } from '../pods';
import { CapacityCard } from './CapacityCard';
import { Conditions } from './Conditions';
import { DiagnosisCard } from './DiagnosisCard';
import { FindingCard } from './FindingCard';
import { PodTable } from './PodTable';
import { TrainingCard } from './TrainingCard';

function Policy({ job }: { job: JobDetail }): ReactNode {
  return (
    <dl className="grid gap-x-4 @lg:grid-cols-[fit-content(11rem)_minmax(0,1fr)] @lg:gap-y-1.5">
      {job.policy.map(({ topic, text, isDefault }, position) => (
        <div key={position} className="contents">
          <dt className="text-muted">{topic}</dt>
          <dd className="wrap-anywhere @max-lg:mb-2">
            {text}{' '}
            {isDefault && (
              <span
                title="The job does not set this, so the operator's default applies."
                className="rounded border bg-subtle px-1 text-xs whitespace-nowrap text-muted"
              >
                default
              </span>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Overview({ job }: { job: JobDetail }): ReactNode {
  const types = job.hidden.includes('pods') ? [] : replicaTypes(job);
  const diagnosis = job.diagnosis && <DiagnosisCard job={job} diagnosis={job.diagnosis} />;
  // A finding tells more than "the cause is not known" does.
  const diagnosisLeads = job.diagnosis?.cause !== 'unknown';
  // Few people may read Nodes, and the cards say for themselves what a hidden log costs. A warning on every job would be noise.
  const missing = job.hidden.filter((resource) => resource !== 'nodes' && resource !== 'pods/log');
  // Its pods then tell only a part of the story.
  const isRunFirst = isPast(job) || (job.attempts?.length ?? 0) > 1 || job.copyOf !== undefined;
  return (
    <div className="grid grid-cols-1 gap-6 p-4">
      <section aria-label="Findings" className="grid grid-cols-1 gap-3 empty:hidden">
        {diagnosisLeads && diagnosis}
        {job.findings.map((finding) => (
          <FindingCard key={finding.code} finding={finding} isPast={isPast(job)} isCostly={isCostly(finding, job)} />
        ))}
        {!diagnosisLeads && diagnosis}
        <CapacityCard job={job} />
        <TrainingCard job={job} />
        {job.findings.length === 0 && !job.error && !diagnosis && !isPast(job) && (
          <p className="text-muted">
            {job.knownByPods ? 'No findings in its pods.' : 'No findings: nothing in this job’s pods contradicts its status.'}
          </p>
        )}
        {job.note && <Callout tone="info">{job.note}</Callout>}
        {missing.length > 0 && (
          <Callout tone="warn" icon="lock">
            Some information is missing, because these could not be read: {missing.join(', ')}.
          </Callout>
        )}
      </section>
      {isRunFirst && <RunPast job={job} />}
      {isPast(job) && (
        <Section title="Findings and actions">
          <PastEvents job={job} />
        </Section>
      )}
      <div className={cx('grid grid-cols-1 gap-x-5 gap-y-6', !job.knownByPods && '@2xl:grid-cols-[minmax(0,2fr)_minmax(0,5fr)]')}>
        {!job.knownByPods && (
          <Section title="The job says">
            <Conditions job={job} />
          </Section>
        )}
        <Section title="Its pods show">
          <div className="@container grid grid-cols-1 gap-4">
            {types.length === 0 && <NoPods job={job} />}
            {types.map((type) => (
              <PodTable key={type.type} job={job} {...type} />
            ))}
          </div>
        </Section>
      </div>
      {!isRunFirst && <RunPast job={job} />}
      {job.policy.length > 0 && (
        <Section title="Policy">
          <Policy job={job} />
        </Section>
      )}
      <p className="text-xs text-muted wrap-anywhere">
        {job.apiVersion} {job.kind}, run by {job.operator}.
        {job.hidden.includes('nodes') && ' Its Nodes could not be read, so their health is not known.'}
        {job.children.length > 0 && ` Its children: ${job.children.map(({ kind, name }) => `${kind} ${name}`).join(', ')}.`}
      </p>
    </div>
  );
}
