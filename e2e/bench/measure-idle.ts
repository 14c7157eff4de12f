// What a server costs the API server while nothing changes.
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '../../lib/util/collections';
import { AuditLog } from '../support/audit';
import type { BenchCluster } from './cluster';
import { Viewer } from './listeners';
import type { Options } from './options';
import { limitRow, type Result, say } from './report';
import { withServer } from './server';

const JOBS = 80;
const SETTLE_MS = 10_000;
/** For each resource: four watches, which show a stall within 30 s, and a share of discovery and of the checks of the version. */
const MAX_REQUESTS_PER_MINUTE = 4.5;

/** Requests for logs have a budget and a measure of their own. */
export async function measureIdle(fleet: BenchCluster, { idleSeconds }: Options): Promise<Result[]> {
  await fleet.growTo(JOBS);
  const minutes = (4 * idleSeconds) / 60;
  const audit = new AuditLog(fleet.plane.auditLog);
  const measure = async ({ url }: { url: string }): Promise<Result[]> => {
    const viewer = await Viewer.open(url);
    await sleep(SETTLE_MS);
    const watched = new Set(audit.requests().flatMap(({ verb, resource }) => (verb === 'watch' ? resource : [])));
    audit.clear();
    await sleep(minutes * 60_000);
    const requests = audit.requests();
    viewer.close();
    if (viewer.lapses.length > 0) throw new Error(`The idle server was stale: ${viewer.lapses[0]}`);
    const byKind = groupBy(requests, ({ verb, resource }) => (resource ? verb : 'discovery'));
    say([...byKind].map(([kind, own]) => `${kind}: ${own.length}`).join(', '));
    const name = `Requests a minute of an idle server that watches ${watched.size} resources, with one viewer`;
    return [limitRow(name, '', requests.length / minutes, MAX_REQUESTS_PER_MINUTE * watched.size)];
  };
  return withServer(fleet, measure, { args: ['--logs', 'off'] });
}
