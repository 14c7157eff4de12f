import { useMemo, useState, type ReactNode } from 'react';
import { Button } from '@/components/ui/Button';
import { Modal, ModalBody, ModalFooter, Section } from '@/components/ui/Modal';
import { ShowMore } from '@/components/ui/ShowMore';
import { Callout } from '@/components/ui/states';
import { ACTIONS, type ActionName, type Plan } from '@/lib/api/actions';
import type { JobSummary } from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import { plural } from '@/lib/util/format';
import { joined } from '@/lib/util/words';
import type { JobsById } from '@/lib/browser/jobs-cache';
import { useSession } from '@/lib/browser/session';
import { clusterOf } from '@/lib/judge/triage/clusters';
import { BEYOND_POLICY, hasPodsToFree, whyNotInBulk, type BulkAction } from '@/lib/judge/triage/offers';
import { CombinedPlan, LeftOut, Summary } from './BulkParts';
import { BulkRow, isDone } from './BulkRow';
import { Choice } from './Choice';
import { MainButton } from './Confirm';
import { LogsFirst } from './LogsFirst';
import { CopyAside } from './PlanView';
import { PodProgress, Progress, ProgressStrip } from './Progress';
import { TypedConfirmation } from './TypedConfirmation';
import { type BulkItem, isUnanswered, useBulk } from './useBulk';
import { useSlow } from './useSlow';
import { asScript } from './wording';

interface Batch {
  action: ActionName;
  candidates: BulkItem[];
}

interface BatchProps extends Batch {
  /** They are shown until the batch runs. */
  choices: ReactNode;
  rows: JobsById | undefined;
  onNext(batch: Batch): void;
  onRetry(): void;
  onClose(): void;
}

/** One typed confirmation stands for all the jobs. */
function typedFor(plans: Plan[]): { text: string; lead: string } | undefined {
  if (plans.some(({ override }) => override))
    return { text: BEYOND_POLICY, lead: 'This goes beyond the jobs’ policy: it deletes running pods that they keep.' };
  return plans[0]?.action === 'suspend' ? { text: `suspend ${plans.length}`, lead: 'This stops their training.' } : undefined;
}

/** `west`, or `east (3 jobs) and west (1 job)` */
function Clusters({ items }: { items: BulkItem[] }): ReactNode {
  const only = useSession()?.cluster;
  const groups = [...groupBy(items, clusterOf)];
  const names = groups.map(([cluster = only, own]) => `${cluster}${groups.length > 1 ? ` (${plural(own.length, 'job')})` : ''}`);
  return <b className="font-semibold text-ink">{joined(names.sort())}</b>;
}

function BatchDialog({ action, candidates, choices, rows, onNext, onRetry, onClose }: BatchProps): ReactNode {
  const [typed, setTyped] = useState('');
  const [isDownloading, setIsDownloading] = useState(false);
  const { stage, items, run, stop } = useBulk(action, candidates);
  const { label } = ACTIONS[action];
  const planned = items.filter(({ plan }) => plan);
  const plans = planned.flatMap(({ plan }) => plan ?? []);
  const leftOut = items.filter((item) => item.leftOut);
  const withoutPlan = items.filter(({ hasNoPlan }) => hasNoPlan).length;
  const toType = typedFor(plans);
  const busy = stage === 'running' || stage === 'stopping';
  const finished = stage === 'finished';
  const answered = planned.filter(({ reply }) => reply).length;
  const isSlow = useSlow(busy, answered);
  // Closing stops the batch too. The actions in progress continue on the server.
  const mayLeave = !busy || isSlow || stage === 'stopping';
  const unanswered = planned.filter(isUnanswered).length;
  const toCleanUp = planned.filter(({ reply }) => reply?.kind === 'ran' && reply.result.next?.offered);
  const listed = finished ? planned.toSorted((a, b) => Number(isDone(a)) - Number(isDone(b))) : planned;
  const commands = (): string => plans.map(({ steps }) => asScript(steps)).join('\n');

  return (
    <Modal
      title={`${label} ${plural(items.length - leftOut.length, 'job')}`}
      subtitle={
        <>
          On <Clusters items={leftOut.length < items.length ? items.filter((item) => !item.leftOut) : items} />. Each job is read
          again, and skipped if its plan has changed.
        </>
      }
      busy={!mayLeave}
      onClose={onClose}
    >
      {/* The summary is at the top, wherever the plan was scrolled to. */}
      <ModalBody key={String(finished)}>
        {(stage === 'planning' || stage === 'review') && choices}
        {stage === 'planning' && (
          <Progress label="Making the plans" done={planned.length} total={items.length - leftOut.length} />
        )}
        {stage === 'review' && withoutPlan > 0 && (
          <Callout tone="warn" role="alert">
            No plan could be loaded for {plural(withoutPlan, 'job')}.{' '}
            <button type="button" className="link" onClick={onRetry}>
              Try again
            </button>
          </Callout>
        )}
        {stage === 'review' && plans.length > 0 && <CombinedPlan plans={plans} />}
        {stage === 'review' && plans.length + withoutPlan === 0 && (
          <Callout tone="info">{label} applies to none of these jobs in bulk.</Callout>
        )}
        {finished && <Summary items={planned} />}
        {stage !== 'planning' && plans.length > 0 && (
          <Section title="Jobs" aside={stage === 'review' && <CopyAside label="Copy all as kubectl" text={commands} />}>
            <ShowMore items={listed} first={50} className="divide-y border-y">
              {(item) =>
                item.plan && <BulkRow key={item.id} item={item} plan={item.plan} begun={busy || finished} finished={finished} />
              }
            </ShowMore>
          </Section>
        )}
        {stage !== 'planning' && leftOut.length > 0 && <LeftOut items={leftOut} />}
      </ModalBody>
      {busy && (
        <ProgressStrip>
          <Progress
            label={stage === 'running' ? 'Jobs handled' : 'Stopping after the jobs in progress'}
            done={answered}
            total={planned.length}
          />
          <PodProgress plans={plans} done={planned.filter(isDone).flatMap(({ plan }) => plan ?? [])} rows={rows} />
        </ProgressStrip>
      )}
      {stage === 'review' && <LogsFirst plans={plans} onBusy={setIsDownloading} />}
      {stage === 'review' && toType && <TypedConfirmation {...toType} value={typed} onChange={setTyped} />}
      <ModalFooter key={stage}>
        {busy && mayLeave && (
          <p role="status" className="mr-auto text-xs text-muted max-sm:basis-full">
            {isSlow && 'No result yet. '}Closing does not stop the actions in progress.
          </p>
        )}
        {mayLeave && (
          <Button size="lg" onClick={onClose}>
            {busy || finished ? 'Close' : 'Cancel'}
          </Button>
        )}
        {busy && (
          // Not the main button, or a second Ctrl+Enter would stop what the first one started.
          <Button size="lg" disabled={stage === 'stopping'} onClick={stop}>
            Stop
          </Button>
        )}
        {finished && unanswered > 0 && (
          <Button size="lg" onClick={run}>
            Continue with {plural(unanswered, 'job')}
          </Button>
        )}
        {stage === 'review' && plans.length > 0 && (
          <MainButton
            variant={action === 'complete' ? 'primary' : 'danger'}
            disabled={isDownloading || (toType && typed.trim() !== toType.text)}
            onClick={run}
          >
            {label} {plural(plans.length, 'job')}
          </MainButton>
        )}
        {finished && toCleanUp.length > 0 && (
          <MainButton
            onClick={() => onNext({ action: 'cleanUp', candidates: toCleanUp.map(({ id, kindLabel }) => ({ id, kindLabel })) })}
          >
            Review Clean Up of {plural(toCleanUp.length, 'job')}…
          </MainButton>
        )}
      </ModalFooter>
    </Modal>
  );
}

function batchOf(action: BulkAction, jobs: JobSummary[], cleansUp: boolean, freesKept: boolean): Batch {
  const isCombined = action === 'complete' && cleansUp;
  const candidates = jobs.map((job): BulkItem => {
    const isOnlyKept = action === 'cleanUp' && hasPodsToFree(job) && !job.actions.cleanUp.offered;
    return {
      id: job.id,
      kindLabel: job.kindLabel,
      override: freesKept && (isCombined || (action === 'cleanUp' && hasPodsToFree(job))),
      leftOut: whyNotInBulk(job, action) ?? (isOnlyKept && !freesKept ? 'Its policy keeps its pods.' : undefined),
    };
  });
  return { action: isCombined ? 'completeAndCleanUp' : action, candidates };
}

interface Props extends Pick<BatchProps, 'rows' | 'onClose'> {
  action: BulkAction;
  /** As they were when they were chosen. No job is added later. */
  jobs: JobSummary[];
}

export function BulkDialog({ action, jobs, rows, onClose }: Props): ReactNode {
  const keeping = action === 'cleanUp' ? jobs.filter(hasPodsToFree) : [];
  const [cleansUp, setCleansUp] = useState(false);
  // Where nothing else can be cleaned up, that is what the person came for.
  const [freesKept, setFreesKept] = useState(
    keeping.length > 0 && jobs.every((job) => hasPodsToFree(job) || whyNotInBulk(job, action)),
  );
  const [next, setNext] = useState<Batch>();
  const [tries, setTries] = useState(0);
  const first = useMemo(() => batchOf(action, jobs, cleansUp, freesKept), [action, jobs, cleansUp, freesKept]);
  const keptGpus = keeping.reduce((sum, { actions }) => sum + (actions.cleanUp.kept?.gpus ?? 0), 0);
  const choices = !next && (action === 'complete' || keeping.length > 0) && (
    <div>
      {action === 'complete' && (
        <Choice checked={cleansUp} onChange={setCleansUp}>
          Clean up too, once each job says that it has finished
        </Choice>
      )}
      {(cleansUp || keeping.length > 0) && (
        <Choice checked={freesKept} onChange={setFreesKept}>
          Also delete the running pods that their policies keep
          {keeping.length > 0 && ` (${plural(keeping.length, 'job')}, ${plural(keptGpus, 'GPU')})`}
        </Choice>
      )}
    </div>
  );
  const batch = next ?? first;
  return (
    <BatchDialog
      key={`${batch.action} ${freesKept} ${tries}`}
      {...batch}
      choices={choices}
      rows={rows}
      onNext={setNext}
      onRetry={() => setTries(tries + 1)}
      onClose={onClose}
    />
  );
}
