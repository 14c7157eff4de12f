// A job's logs, YAML and record. Each handler serves a job of the fleet, and a job of the history under its `uid`.
import { READ_LOGS } from '@/lib/access/needs';
import type { Viewer } from '@/lib/access/viewer';
import type { JobRef, PodView } from '@/lib/api/jobs';
import type { Verdict } from '@/lib/judge/judge';
import { podViewsOf } from '@/lib/judge/views/pods';
import { fields } from '@/lib/model/objects/loose';
import { PODS } from '@/lib/model/objects/resources';
import { uidOf } from '@/lib/model/objects/trim';
import type { Meta } from '@/lib/model/objects/types';
import { pathOf } from '@/lib/sources/cluster/paths';
import { recordFileName, recordInPieces, type JobRecord } from '@/lib/sources/dumps/record';
import type { StartOf } from '@/lib/sources/logs/download';
import { logsResponse } from '@/lib/sources/logs/respond';
import { notFound, TrainwatchError } from '@/lib/util/errors';
import { toYaml } from '@/lib/util/yaml';
import { listedAs } from '@/lib/model/kinds/catalog';
import { clusterWithJob, clusterWithRecord, type Asked } from './asked';
import type { ClusterRuntime } from './cluster-runtime';
import { plainText, rawJson, withHeaders } from './replies';
import { queryOf, refOf } from './requests';
import { viewerRoute } from './route';

/** A grant is used for 20 s, so a log ends within 25 s of the loss of a right. */
const REVIEW_MS = 5000;

/** The job that a request names, as the person may see it. */
interface NamedJob {
  ref: JobRef;
  viewer: Viewer;
  fleet: ClusterRuntime['fleet'];
  isPast?: boolean;
  verdict(): Promise<Verdict>;
  podsWithLogs(): Promise<PodView[]>;
  record(): Promise<JobRecord>;
}

/** It is not looked for until the rights have been checked, so that a refusal does not tell whether it exists. */
function presentJob({ cluster, viewer }: Asked, ref: JobRef): NamedJob {
  const verdict = async (): Promise<Verdict> => (await cluster.projections.verdict(viewer, ref)).seen;
  const record = async (): Promise<JobRecord> => {
    const { whole } = await cluster.projections.verdict(viewer, ref);
    const { recordNow } = cluster.records;
    if (!recordNow) throw new TrainwatchError('snapshot', 'This is a snapshot, and a record is made from a cluster.', 404);
    const readsLogs = (await viewer.mayRead(READ_LOGS, ref.namespace)) === 'allowed';
    return cluster.history.cut(viewer, await recordNow(whole, readsLogs));
  };
  return { ref, viewer, fleet: cluster.fleet, verdict, podsWithLogs: async () => podViewsOf(await verdict()), record };
}

async function pastJob({ cluster: { history }, viewer }: Asked, uid: string): Promise<NamedJob> {
  const { fleet, verdict, job, record } = await history.open(viewer, uid);
  return {
    ref: job,
    viewer: viewer.ofRecords,
    fleet,
    isPast: true,
    verdict: async () => verdict,
    podsWithLogs: async () => job.podsWithLogs,
    record: async () => record,
  };
}

function namedJobRoute(handle: (job: NamedJob, request: Request) => Promise<Response>): ReturnType<typeof viewerRoute> {
  return viewerRoute(async ({ asked, request, params }) => {
    const { uid } = params;
    if (uid) return handle(await pastJob(await clusterWithRecord(asked, uid), uid), request);
    const ref = refOf(request, params);
    return handle(presentJob(await clusterWithJob(asked, ref), ref), request);
  });
}

/** They are read on request, for as long as the person keeps the right to read them. */
export const getLogs = namedJobRoute(async ({ ref, viewer, fleet, podsWithLogs, isPast }, request) => {
  const { namespace, resource, name: jobName } = ref;
  const check = async (): Promise<void> => {
    for (const right of [
      { verb: 'list', resource: listedAs(resource) } as const,
      READ_LOGS,
      { verb: 'list', resource: PODS.resource } as const,
    ])
      await viewer.require(right, namespace);
  };
  await check();
  const pods = await podsWithLogs();
  const query = queryOf(request);
  const isAskedFor = ({ name }: PodView): boolean => !query.has('pod') || query.has('pod', name);
  if (isPast && !pods.some(isAskedFor)) throw new TrainwatchError('no-logs', 'No such log was saved.', 404);

  const startOf: StartOf = ({ pod, container, previous }) => {
    const containers = fleet.subjectOf(ref)?.pods.find(({ name }) => name === pod)?.containers;
    const { state, startedAt, exit, previousExit } = containers?.find(({ name }) => name === container) ?? {};
    return previous || state === 'waiting' ? previousExit?.startedAt : (startedAt ?? exit?.startedAt);
  };
  const life = new AbortController();
  const recheck = setInterval(() => void check().catch(() => life.abort()), REVIEW_MS).unref();
  life.signal.addEventListener('abort', () => clearInterval(recheck));
  request.signal.addEventListener('abort', () => life.abort(), { signal: life.signal });
  if (request.signal.aborted) life.abort();
  return logsResponse(fleet.logs, { namespace, jobName, pods, currentPods: podsWithLogs, startOf, query, life }).catch(
    (error: unknown) => {
      life.abort();
      throw error;
    },
  );
});

async function wholeObject(fleet: ClusterRuntime['fleet'], object: Meta): Promise<unknown> {
  if ('connection' in fleet) return fleet.connection.client.json({ path: pathOf(object, object.name) });
  return fleet.objects.find((raw) => raw.kind === object.kind && uidOf(raw, { ...object, group: '' }) === object.uid);
}

/** Of the job, or of one of its pods. */
export const getYaml = namedJobRoute(async ({ ref, viewer, fleet, verdict }, request) => {
  const podName = queryOf(request).get('pod');
  await viewer.require({ verb: 'get', resource: podName ? PODS.resource : listedAs(ref.resource) }, ref.namespace);
  const { subject } = await verdict();
  const top = subject.kind.knownByPods ? subject.pods[0] : subject.job;
  const object = podName ? subject.pods.find(({ name }) => name === podName) : top;
  const missing = podName ? 'The job has no pod of that name.' : 'The job is gone: only its pods are left.';
  if (!object) throw notFound(missing);
  const whole = fields(await wholeObject(fleet, object));
  const { managedFields, ...metadata } = fields(whole.metadata);
  const isStandIn = !podName && object.uid !== subject.job?.uid;
  const remark = isStandIn ? '# Trainwatch reads only the pods of this workload. This is the first.\n' : '';
  return plainText(remark + toYaml({ ...whole, metadata }));
});

/** As a file for a ticket. Nothing is stored. */
export const getRecord = namedJobRoute(async (job) => {
  await job.viewer.require({ verb: 'get', resource: listedAs(job.ref.resource) }, job.ref.namespace);
  const record = await job.record();
  const disposition = `attachment; filename="${recordFileName(record.trainwatch)}"`;
  return withHeaders(rawJson(Buffer.concat(await recordInPieces(record))), { 'Content-Disposition': disposition });
});
