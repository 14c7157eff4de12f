// Credentials that must list namespace by namespace.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Sync } from '../../lib/api/stream';
import { OPTIONAL_TYPES } from '../../lib/model/objects/resources';
import { AuditLog } from '../support/audit';
import { type BenchCluster, LIMITED_USER } from './cluster';
import { runTrainwatch } from './command';
import type { Options } from './options';
import { figure, limitRow, median, ratioRow, repeat, type Result, say } from './report';
import { limitedKubeconfig, READ } from './rights';
import { withServer } from './server';

const JOBS_PER_NAMESPACE = 2;
const SETTLE_MS = 15_000;

const CPU_AT_EXIT = `process.on('exit', () => { const { user, system } = process.cpuUsage(); console.error('cpu', user + system); });`;

async function cpuMsOfCheck(fleet: BenchCluster, namespaces: string[]): Promise<number> {
  const probe = `--import=data:text/javascript,${encodeURIComponent(CPU_AT_EXIT)}`;
  const flags = ['--kubeconfig', fleet.kubeconfig, '-o', 'json', ...namespaces.flatMap((namespace) => ['-n', namespace])];
  const { stdout, stderr } = await runTrainwatch(['check', '--logs=off', ...flags], [probe]);
  const { jobs, sync } = JSON.parse(stdout || '{}') as { jobs?: unknown[]; sync?: Sync };
  const expected = Array.from({ length: fleet.jobs }, (_, index) => fleet.namespaceOf(index)).filter(
    (namespace) => namespaces.length === 0 || namespaces.includes(namespace),
  );
  if (sync?.state !== 'live' || jobs?.length !== expected.length) throw new Error(`check did not find every job:\n${stderr}`);
  return Number(/^cpu (\d+)$/m.exec(stderr)?.[1]) / 1000;
}

export async function measureNamespaces(fleet: BenchCluster, { repeats }: Options): Promise<Result[]> {
  const many = fleet.namespaces.length;
  const half = many / 2;
  await fleet.growTo(JOBS_PER_NAMESPACE * many);
  const costOf = async (count: number): Promise<number> =>
    median(await repeat(repeats, () => cpuMsOfCheck(fleet, fleet.namespaces.slice(0, count))));
  const [none, withOne, withHalf, withAll] = [await costOf(0), await costOf(1), await costOf(half), await costOf(many)];
  // Were the cost quadratic, the second half would cost three times the first.
  const measure = `CPU of check for each of the last ${half} of ${many} -n flags (${figure(withAll, 'ms')} in all; ${figure(none, 'ms')} with none)`;
  return [ratioRow(measure, 'ms', (withAll - withHalf) / half, [`the first ${half}`, (withHalf - withOne) / (half - 1)], 1.25)];
}

const ALLOWED = [
  { apiGroups: [''], resources: ['pods', 'pods/log', 'events', 'namespaces'], verbs: READ },
  { apiGroups: ['kubeflow.org'], resources: ['pytorchjobs'], verbs: READ },
];

export async function measureRefused(fleet: BenchCluster, { idleSeconds }: Options): Promise<Result[]> {
  await fleet.growTo(JOBS_PER_NAMESPACE * fleet.namespaces.length);
  const kubeconfig = await limitedKubeconfig(fleet, ALLOWED);
  const audit = new AuditLog(fleet.plane.auditLog);
  const measure = async ({ url }: { url: string }): Promise<Result[]> => {
    await sleep(SETTLE_MS);
    const refused = new Set(
      audit.requests().flatMap(({ code, namespace, resource }) => (code === 403 && namespace ? resource : [])),
    );
    // An optional kind is named on the jobs that it bears on, and not in the note.
    for (const { resource } of OPTIONAL_TYPES) refused.delete(resource);
    audit.clear();
    await sleep(idleSeconds * 1000);
    // The search for namespaces counts too: only the refusals make it necessary.
    const requests = audit
      .requests()
      .filter(({ user, code, resource }) => user === LIMITED_USER && (code === 403 || /^namespaces$|reviews\./.test(resource)));
    const { sync } = (await (await fetch(`${url}api/jobs`)).json()) as { sync: Sync };
    say(sync.notes.join(' | '));
    const named = /^Hidden: (.*)\. You lack/.exec(sync.notes[0] ?? '')?.[1]?.split(/, | and /) ?? [];
    const isTrue = sync.notes.length === 1 && named.length === refused.size && named.every((resource) => refused.has(resource));
    const what = `${refused.size} refused kinds on ${fleet.namespaces.length} namespaces`;
    return [
      limitRow(`Requests a minute for ${what}`, '', (requests.length * 60) / idleSeconds, 30),
      {
        measure: `Notes about ${what}`,
        ours: `${sync.notes.length}, ${isTrue ? 'true' : 'not true'}`,
        against: '',
        result: '',
        target: 'one, true',
        met: isTrue,
      },
    ];
  };
  return withServer(fleet, measure, { kubeconfig });
}
