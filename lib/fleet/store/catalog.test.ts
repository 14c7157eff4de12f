import { expect, test } from 'vitest';
import { Catalog } from '@/lib/model/catalog';
import { CATALOG } from '@/lib/model/kinds/catalog';
import { DEFAULT_ACCELERATORS } from '@/lib/model/objects/accelerators';
import { resourceType } from '@/lib/model/objects/resources';
import { scene } from '@/lib/judge/scene.fixture';
import { Board } from '../board/board';
import { DumpSource } from './dump-source';

/** A kind that Trainwatch does not come with. It behaves as a PyTorchJob, and has a label of its own. */
const SWEEPS = resourceType('sweeps', 'example.com', 'Sweep');
const SWEEP = {
  ...CATALOG.kindOf('pytorchjobs.kubeflow.org'),
  ...SWEEPS,
  label: 'Sweep',
  labelKeys: ['example.com/sweep', ...CATALOG.kindOf('pytorchjobs.kubeflow.org').labelKeys],
  claim: ({ 'example.com/sweep': name }) => name && { resource: SWEEPS.resource, name },
};

function rowsWith(catalog) {
  const sweep = scene('pytorchjob-healthy-running').end('master');
  const type = { apiVersion: 'example.com/v1', kind: 'Sweep' };
  for (const { metadata } of sweep.all('Pod')) {
    metadata.labels['example.com/sweep'] = sweep.job.metadata.name;
    Object.assign(metadata.ownerReferences[0], type);
  }
  Object.assign(sweep.job, type);
  const objects = [...sweep.items, ...scene('vcjob-healthy-running').items];
  const selection = { accelerators: DEFAULT_ACCELERATORS, showsEveryJob: false };
  const source = new DumpSource({ objects }, { now: sweep.now, isWhole: true, namespaces: [] }, selection, catalog);
  const board = new Board(source, { graceMs: 60_000 });
  board.update();
  return [...board.rows.values()].map(({ summary }) => summary);
}

test('the kinds that are watched, kept and judged are those of the catalog that is passed in', () => {
  const catalog = new Catalog([SWEEP]);
  expect(catalog.watchedGroups).toContain('example.com');
  expect(catalog.watchedGroups).not.toContain('kubeflow.org');
  expect(rowsWith(catalog)).toMatchObject([
    { resource: SWEEPS.resource, findings: [{ code: 'completion-not-recorded' }] },
    { kind: 'Job', knownByPods: true },
  ]);
  expect(rowsWith(CATALOG)).toMatchObject([
    { resource: 'jobs.batch.volcano.sh', knownByPods: undefined },
    { kind: 'Sweep', knownByPods: true, findings: [] },
  ]);
});
