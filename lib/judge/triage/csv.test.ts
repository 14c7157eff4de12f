import fc from 'fast-check';
import { expect, test } from 'vitest';
import { csvCell, jobsToCsv } from './csv';
import { finding, job, minutesAgo, NOW } from './job.fixture';

test.each([
  ['plain-name', 'plain-name'],
  ['a, "b"', '"a, ""b"""'],
  ['=1+1', "'=1+1"],
  ['  @SUM(A1)', "'  @SUM(A1)"],
  ['-2', "'-2"],
  ['＝1', "'＝1"],
  ['ok;+1', '"ok;\'+1"'],
  ['line\n=1', '"line\n\'=1"'],
  [4, '4'],
  [undefined, ''],
])('%j is written %s', (cell, written) => {
  expect(csvCell(cell)).toBe(written);
});

test('no part of a cell starts a formula, wherever a spreadsheet splits it', () => {
  const text = fc.string({ unit: fc.constantFrom(...'=+-@;\t\r\n ",a') });
  fc.assert(
    fc.property(text, (cell) => {
      for (const part of csvCell(cell).split(/[;\t\r\n]/)) expect(part).not.toMatch(/^[\s"]*[=+\-@]/);
    }),
    { seed: 1, numRuns: 1000 },
  );
});

test('a job is one row, and one that was not judged is not said to agree', () => {
  const stuck = job('resnet', {
    findings: [finding('completion-not-recorded', 90)],
    gpusHeld: 4,
    gpusWasted: 4,
    wastedSince: minutesAgo(90),
  });
  expect(jobsToCsv([stuck, job('odd', { error: '=bad' })], NOW, () => 'stale').split('\r\n')).toEqual([
    '\uFEFFnamespace,name,kind,state,state_since,pods,disagrees,findings,worst_finding,worst_finding_since,gpus_held,gpus_wasted,gpu_hours_wasted,error,cause,diagnosis,pod_at_fault,node_of_that_pod,step,total_steps,loss,advanced_at,log_checked_at,gpu_use,job_says,owner,team,step_is_lower_bound,data',
    `vision,resnet,TFJob,Running,${minutesAgo(590)},Worker: 2 Running,true,completion-not-recorded,It has completion-not-recorded.,${minutesAgo(90)},4,4,6,,,,,,,,,,,,Running,,,,stale`,
    `vision,odd,TFJob,Running,${minutesAgo(590)},Worker: 2 Running,unknown,,,,0,0,0,'=bad,,,,,,,,,,,Running,,,,stale`,
    '',
  ]);
});

test('the diagnosis and progress are exported, and text from a log stays text', () => {
  const diagnosis = { cause: 'program-error', message: '=cmd()', pod: 'a-worker-1', node: 'gpu-7' };
  const progress = { step: 12, total: 40, lossNotFinite: 'NaN', at: minutesAgo(3), checkedAt: minutesAgo(1) };
  expect(jobsToCsv([job('a', { diagnosis, progress, gpuUse: { mean: 0.934 } })], NOW, () => 'live')).toContain(
    `,program-error,'=cmd(),a-worker-1,gpu-7,12,40,NaN,${minutesAgo(3)},${minutesAgo(1)},0.93,Running,,,,live\r\n`,
  );
});
