import { expect, test } from 'vitest';
import { idIn } from '@/lib/api/paths';
import { commonCauses } from './causes';
import { jobsToCsv } from './csv';
import { filterJobs } from './filters';
import { finding, job, minutesAgo, NOW } from './job.fixture';
import { whyNotInBulk } from './offers';
import { sortJobs } from './sort';
import { foldSweeps, sweepInId } from './sweeps';
import { wasteBy } from './waste';

function jobOn(cluster, name, more = {}) {
  const own = job(name, more);
  return { ...own, id: idIn(cluster, own.id), cluster };
}

const onNode = { findings: [finding('node-unhealthy', 10, { nodes: ['gpu-1'] })] };
const ids = (things) => things.map(({ id }) => id);

test('nodes and operators of one name in two clusters are not one cause', () => {
  const waiting = { findings: [finding('completion-not-recorded')] };
  const jobs = ['east', 'west'].flatMap((one) => [jobOn(one, 'a', onNode), jobOn(one, 'b', waiting), jobOn(one, 'c', waiting)]);
  expect(commonCauses(jobs, NOW)).toEqual([]);
  expect(ids(commonCauses([...jobs, jobOn('west', 'd', onNode), jobOn('east', 'd', waiting)], NOW))).toEqual([
    'east:operator:training-operator',
    'west:node:gpu-1',
  ]);
});

test.each([
  ['west', 'kubectl --context=west cordon gpu-1'],
  ['arn:aws:eks:eu:1:cluster/x', 'kubectl --context=arn:aws:eks:eu:1:cluster/x cordon gpu-1'],
  ['a b;c', "kubectl '--context=a b;c' cordon gpu-1"],
])('a node’s cause and its command name the cluster %s', (cluster, command) => {
  const jobs = [jobOn(cluster, 'a', onNode), jobOn(cluster, 'b', onNode), jobOn('other', 'c', { nodes: ['gpu-1'] })];
  const causes = commonCauses(jobs, NOW);
  expect(causes).toMatchObject([{ headline: `Node gpu-1 on ${cluster} is probably at fault`, command, stillRunning: [] }]);
  for (const cause of [causes[0].id, 'node:gpu-1']) expect(filterJobs(jobs, { cause }, causes)).toEqual(jobs.slice(0, 2));
});

test('with one cluster, whose rows name it too, nothing says so', () => {
  const jobs = ['a', 'b'].map((name) => job(name, { ...onNode, cluster: 'west' }));
  expect(commonCauses(jobs, NOW)).toMatchObject([{ id: 'node:gpu-1', command: 'kubectl cordon gpu-1' }]);
  expect(jobsToCsv(jobs, NOW, () => 'live')).not.toMatch(/cluster|west/);
  expect(filterJobs(jobs, { q: 'west' })).toEqual([]);
});

test('a sweep is of one cluster, even of one that is called sweep', () => {
  const trials = (cluster, count) => Array.from({ length: count }, (_, n) => jobOn(cluster, `t${n}`, { sweep: 'lr' }));
  const jobs = [...trials('east', 5), ...trials('sweep', 4)];
  const sweeps = foldSweeps(jobs).map(({ id }) => sweepInId(id));
  expect(sweeps).toEqual(['east:vision/lr', undefined, undefined, undefined, undefined]);
  expect(filterJobs(jobs, { sweep: sweeps[0] })).toEqual(jobs.slice(0, 5));
});

test('the cluster is a filter, a word of the search, an order and a column of the CSV', () => {
  const [west, east] = [jobOn('west', 'a', { stale: true }), jobOn('east', 'a')];
  for (const filters of [{ cluster: 'east' }, { q: 'east' }, { q: 'cluster=east' }, { q: '-west' }])
    expect(filterJobs([west, east], filters)).toEqual([east]);
  expect(sortJobs([west, east], 'cluster', NOW)).toEqual([east, west]);
  const lines = jobsToCsv([west, east], NOW, ({ stale }) => (stale ? 'stale' : 'live')).split('\r\n');
  expect(lines.map((line) => line.split(',').slice(-2).join())).toEqual(['data,cluster', 'stale,west', 'live,east', '']);
});

test('waste is counted on each cluster’s own clock', () => {
  const jobs = ['east', 'west'].map((cluster) => jobOn(cluster, 'a', { gpusWasted: 2, wastedSince: minutesAgo(60) }));
  expect(wasteBy('cluster', jobs, (cluster) => NOW + (cluster === 'west' ? 3_600_000 : 0))).toEqual([
    { name: 'east', gpus: 2, gpuHours: 2 },
    { name: 'west', gpus: 2, gpuHours: 4 },
  ]);
});

test('a bulk action does not wait for a cluster that is not live', () => {
  const actions = { complete: { offered: true }, cleanUp: { offered: false } };
  expect(whyNotInBulk(jobOn('west', 'a', { actions }), 'complete')).toBeUndefined();
  expect(whyNotInBulk(jobOn('west', 'a', { actions, stale: true }), 'complete')).toBe('Its cluster is not live.');
});
