import { type ReactNode, useEffect, useState } from 'react';
import { isPast } from '@/lib/api/history';
import type { JobDetail, PodView } from '@/lib/api/jobs';
import { LOG_LIMITS } from '@/lib/api/logs';
import { formatCount, plural } from '@/lib/util/format';
import { setView, useViewParam, viewParam } from '@/lib/browser/view';
import { defaultContainer, groupAlike, hasLog, oddOnesFirst, runNumber } from '@/lib/api/log-choice';
import { useSavedLogs } from '../../history/records';
import { Empty, Forbidden, Placeholder } from '../../ui/states';
import { NoPods } from '../NoPods';
import { replicaTypes } from '../pods';
import { PodSelect } from '../PodSelect';
import { NO_LOG_CHOSEN, NO_PLACE } from '../tabs';
import { useLogAccess } from './access';
import { LogViewer } from './LogViewer';
import { Toggle } from './Toggle';
import { logUrl } from './urls';

const TAILS = [200, LOG_LIMITS.defaultTail, LOG_LIMITS.maxTail];

function likeliestPod(job: JobDetail): string | undefined {
  // Under a launcher, the pod at fault may have logged nothing.
  const telling = [job.diagnosis?.evidence[0]?.pod, job.diagnosis?.pod, job.firstFailure?.pod];
  const [known] = telling.flatMap((name) => job.pods.filter((pod) => pod.name === name));
  return (known ?? oddOnesFirst(replicaTypes(job).find(({ pods }) => pods.length > 0)?.pods ?? [])[0])?.name;
}

/** Changes when there may be a log that the open connection lacks: a pod started, restarted, was replaced or began to differ. */
function revisionOf(pods: PodView[]): string {
  const started = pods.filter((pod) => pod.containers.some((container) => hasLog(container, false)));
  const restarts = pods.reduce((sum, pod) => sum + pod.restarts, 0);
  const newest = pods.reduce((latest, { createdAt = '' }) => (createdAt > latest ? createdAt : latest), '');
  const ofOnePod = pods.length === 1 ? pods[0]?.containers.map(({ state }) => state === 'waiting') : [];
  return [Math.min(started.length, LOG_LIMITS.podsPerRequest), restarts, newest, groupAlike(pods).length, ofOnePod].join(' ');
}

/** Changes when Previous comes to mean a later run. */
function previousRunsOf(pods: PodView[], container: string | undefined): string {
  return pods
    .map((pod) => {
      const shown = pod.containers.find(({ name }) => name === container) ?? defaultContainer(pod);
      return `${pod.createdAt} ${shown && runNumber(shown, true)}`;
    })
    .join();
}

function Logs({ job }: { job: JobDetail }): ReactNode {
  // Chosen once, so that the view does not jump to another pod while someone reads.
  const [fallback] = useState(
    () =>
      (isPast(job) ? job.pods.find(({ name }) => name === viewParam('logPod'))?.name : viewParam('logPod')) ?? likeliestPod(job),
  );
  const type = useViewParam('logType');
  const chosenPod = useViewParam('pod');
  const pod = type ? undefined : (chosenPod ?? fallback);
  // A link must open the same log. `pod` would also choose that pod in the other tabs.
  const byDefault = type || chosenPod ? undefined : fallback;
  useEffect(() => setView({ logPod: byDefault }), [byDefault]);
  const [at, text] = [useViewParam('logAt'), useViewParam('logLine')];
  const place = at || text ? { at, text } : undefined;
  const pods = job.pods.filter((one) => (type ? one.type === type : one.name === pod));
  const [sample] = pods;
  const chosenContainer = useViewParam('logContainer');
  const container = chosenContainer ?? (sample && !type ? defaultContainer(sample)?.name : undefined);
  const previous = useViewParam('logPrevious') === 'true';
  const follow = (useViewParam('logFollow') ?? String(!place)) !== 'false' && !previous && !isPast(job);
  const chosenTail = Number(useViewParam('logTail'));
  const usualTail = place ? LOG_LIMITS.maxTail : type ? 200 : LOG_LIMITS.defaultTail;
  const tail = TAILS.includes(chosenTail) ? chosenTail : usualTail;
  const running = pods.some((one) =>
    one.containers.some(({ name, state }) => state === 'running' && name === (container ?? defaultContainer(one)?.name)),
  );
  const restarted = pods.some((one) => one.restarts > 0 || one.containers.some(({ restarts }) => restarts > 0));

  return (
    <>
      <div className="flex flex-wrap items-center gap-x-3 gap-y-1.5 px-4 py-2">
        <PodSelect
          job={job}
          label="Pod"
          also="types"
          value={{ pod, type }}
          onChange={(chosen) => setView({ ...NO_LOG_CHOSEN, pod: chosen.pod, logType: chosen.type })}
        />
        {sample && sample.containers.length > 1 && (
          <select
            aria-label="Container"
            className="field max-w-40"
            value={container ?? ''}
            onChange={(event) => setView({ ...NO_PLACE, logContainer: event.target.value })}
          >
            {type && <option value="">Training container</option>}
            {sample.containers.map(({ name, init }) => (
              <option key={name} value={name}>
                {init ? `${name} (init)` : name}
              </option>
            ))}
          </select>
        )}
        <select
          aria-label="Lines to start with"
          className="field"
          value={tail}
          onChange={(event) => setView({ logTail: event.target.value })}
        >
          {TAILS.map((lines) => (
            <option key={lines} value={lines}>{`Last ${formatCount(lines)}`}</option>
          ))}
        </select>
        <Toggle name="logFollow" checked={follow} disabled={previous || isPast(job)} onByDefault={!place}>
          Follow
        </Toggle>
        <Toggle
          name="logPrevious"
          alsoSets={NO_PLACE}
          checked={previous}
          disabled={!restarted && !previous}
          title={restarted ? 'The run before the last restart' : 'No container here has restarted'}
        >
          Previous
        </Toggle>
      </div>
      <LogViewer
        // Not by the default container: that is unknown once the pod is gone, and its lines should stay.
        key={JSON.stringify([pod, type, chosenContainer, previous && previousRunsOf(pods, container), tail, place])}
        url={logUrl(job, { pod, type, container, previous, follow, tail, runs: true })}
        revision={follow ? revisionOf(pods) : ''}
        downloadUrl={sample && logUrl(job, { pod, type, container, previous, download: true })}
        place={place}
        jobName={job.name}
        merged={type !== undefined}
        {...{ follow, running, tail }}
      />
    </>
  );
}

export function JobLogs({ job }: { job: JobDetail }): ReactNode {
  const access = useLogAccess(job);
  // Lines already read stay visible when the last pod is deleted.
  const [hadPods, setHadPods] = useState(false);
  if (!hadPods && job.pods.length > 0) setHadPods(true);
  const saved = useSavedLogs(job, access === 'allowed');
  const choice = useViewParam('logSaved');
  const wanted = useViewParam('pod') ?? job.diagnosis?.pod;
  const [wasGoneAtFirst] = useState(wanted !== undefined && !job.pods.some(({ name }) => name === wanted));

  if (access === 'snapshot') {
    return (
      <Placeholder icon="file" title="This snapshot has no logs">
        Save each log as NAMESPACE/POD/logs.txt beside the objects, or run Trainwatch on the cluster.
      </Placeholder>
    );
  }
  if (access === 'hidden') {
    return <Forbidden title="Logs are hidden">Reading them needs the right to get pods/log in {job.namespace}.</Forbidden>;
  }
  if (job.hidden.includes('pods')) return <NoPods job={job} />;
  if (saved && isPast(job)) {
    return saved.pods.length > 0 ? (
      <Logs job={saved} />
    ) : (
      <Empty title="No log was saved">Its pods were deleted before their logs were read, or never started.</Empty>
    );
  }
  const live = hadPods ? <Logs job={job} /> : <NoPods job={job}>A pod’s log is deleted with the pod.</NoPods>;
  // A reader who follows a pod while it is deleted keeps its lines, so only a new view starts with the saved ones.
  const showsSaved =
    saved && (choice ? choice === 'true' : !hadPods || (wasGoneAtFirst && saved.pods.some(({ name }) => name === wanted)));
  return (
    <>
      {saved && (
        <p className="flex flex-wrap items-center gap-x-2 border-b bg-subtle px-4 py-1.5 text-xs text-muted">
          {showsSaved ? 'These are the saved last lines of' : 'The last lines were saved for'}{' '}
          {plural(saved.pods.length, 'deleted pod')}.
          {job.pods.length > 0 || !showsSaved ? (
            <button
              type="button"
              className="link"
              onClick={() => setView({ ...NO_LOG_CHOSEN, pod: null, logPod: null, logSaved: String(!showsSaved) })}
            >
              {showsSaved ? 'Show the current pods' : 'Show them'}
            </button>
          ) : null}
        </p>
      )}
      {showsSaved ? <Logs key="saved" job={saved} /> : live}
    </>
  );
}
