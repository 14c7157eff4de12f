// The alert rules, run by the real promtool on made-up series.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { afterAll, expect, test } from 'vitest';
import { findDebianProgram, PROMTOOL } from '../support/debian';
import { CHART } from '../support/deploy';

const { spec } = load(readFileSync(join(CHART, 'shared/alerts/alerts.yaml'), 'utf8'));
const { rules } = spec.groups[0];
const folder = mkdtempSync(join(tmpdir(), 'trainwatch-alerts-'));
writeFileSync(join(folder, 'rules.json'), JSON.stringify(spec));
afterAll(() => rmSync(folder, { recursive: true }));

async function expectPromtoolToPass(...args) {
  const { status, stdout, stderr } = spawnSync(await findDebianProgram(PROMTOOL), args, { cwd: folder, encoding: 'utf8' });
  expect(status, stdout + stderr).toBe(0);
}

function expectRulesToGive(series, checks) {
  const input_series = Object.entries(series).map(([name, values]) => ({ series: `trainwatch_${name}`, values }));
  writeFileSync(
    join(folder, 'test.json'),
    JSON.stringify({ rule_files: ['rules.json'], tests: [{ interval: '1m', input_series, ...checks }] }),
  );
  return expectPromtoolToPass('test', 'rules', 'test.json');
}

const HEALTHY = { 'watch_healthy{resource="pods"}': '1x60' };
const unrecorded = (count, pod = 'a') => ({
  [`findings{namespace="vision",kind="TFJob",code="completion-not-recorded",pod="${pod}"}`]: `${count}x60`,
});
const firing = (minute, name, labels) => ({
  expr: `count(ALERTS{alertstate="firing",alertname=~"${name}"})`,
  eval_time: `${minute}m`,
  exp_samples: labels ? [{ labels, value: 1 }] : [],
});

const FAULTS = [
  ['TrainingJobsDisagree', 15, unrecorded(1)],
  ['TrainingGpusWasted', 30, { 'wasted_gpus{namespace="vision"}': '8x60' }],
  ['TrainingOperatorProbablyDown', 10, unrecorded(5)],
  ['TrainwatchActionsFailing', 3, { 'actions_total{action="complete",outcome="failed"}': '0 0 0 1x60' }],
  ['TrainwatchCleanUpStopped', 3, { reclaim_stopped: '0 0 0 1x60' }],
  ['TrainwatchRecordsNotKept', 5, { history_records_waiting: '3x60' }],
  ['TrainwatchNotificationsFailing', 5, { 'receiver_up{receiver="webhook"}': '0x60' }],
  ['TrainwatchStale', 5, { 'watch_healthy{resource="pods"}': '0x60' }],
  ['TrainwatchAbsent', 11, { 'watch_healthy{resource="pods"}': '1 stale' }],
];

test('the rules are valid, and each has a test', async () => {
  await expectPromtoolToPass('check', 'rules', 'rules.json');
  expect(FAULTS.map(([name]) => name)).toEqual(rules.map(({ alert }) => alert));
});

test.each(FAULTS)('%s fires in minute %i, and no sooner', (name, minute, series) =>
  expectRulesToGive({ ...HEALTHY, ...series }, { promql_expr_test: [firing(minute - 1, name), firing(minute, name, '{}')] }),
);

test('nothing fires on a healthy cluster, and two replicas do not double a count', async () => {
  const quiet = { ...HEALTHY, 'wasted_gpus{namespace="vision"}': '0x60', reclaim_stopped: '0x60' };
  await expectRulesToGive(quiet, { promql_expr_test: [firing(50, '.+')] });
  await expectRulesToGive({ ...unrecorded(3), ...unrecorded(3, 'b') }, { promql_expr_test: [firing(50, '.*ProbablyDown')] });
});

const inCluster = (cluster, series) =>
  Object.fromEntries(
    Object.entries(series).map(([name, values]) => [
      name.replace(/\{|$/, (brace) => `{cluster="${cluster}"${brace ? ',' : '}'}`),
      values,
    ]),
  );

test('each cluster has its own alerts, and their counts are not added up', async () => {
  const faults = FAULTS.filter(([name]) => !/Notifications|Absent/.test(name));
  const series = Object.assign({}, ...faults.map(([, , one]) => one));
  const exp_samples = faults.flatMap(([name]) =>
    ['east', 'west'].map((cluster) => ({ labels: `{alertname="${name}",cluster="${cluster}"}`, value: 1 })),
  );
  const expr = 'count by (alertname, cluster) (last_over_time(ALERTS{alertstate="firing"}[40m]))';
  await expectRulesToGive(
    { ...inCluster('east', series), ...inCluster('west', series), ...inCluster('calm', HEALTHY) },
    { promql_expr_test: [{ expr, eval_time: '40m', exp_samples }] },
  );
  await expectRulesToGive(
    { ...inCluster('east', unrecorded(3)), ...inCluster('west', unrecorded(3)) },
    { promql_expr_test: [firing(50, '.*ProbablyDown')] },
  );
});

test('a cluster that has never answered is named and linked, although the others are healthy', () => {
  const alert = {
    exp_labels: { severity: 'warning', cluster: 'eu/west' },
    exp_annotations: {
      summary: 'Trainwatch cannot watch anything on eu/west, so its findings may be out of date.',
      dashboard_url: 'http://127.0.0.1:3000/?cluster=eu%2Fwest',
    },
  };
  return expectRulesToGive(
    { ...inCluster('east', { ...HEALTHY, live: '1x60' }), ...inCluster('eu/west', { live: '0x60' }) },
    { alert_rule_test: [{ eval_time: '6m', alertname: 'TrainwatchStale', exp_alerts: [alert] }] },
  );
});

test.each([
  [{}, 'http://127.0.0.1:3000/'],
  [{ trainwatch_url: 'https://trainwatch.example.com/' }, 'https://trainwatch.example.com/'],
])('with the external labels %j, an alert links to its jobs at %s', (external_labels, url) => {
  const [{ alert: alertname, annotations }] = rules;
  const alert = {
    exp_labels: { severity: 'warning', namespace: 'vision', kind: 'TFJob', code: 'completion-not-recorded' },
    exp_annotations: {
      ...annotations,
      summary: '2 TFJob in vision: completion-not-recorded.',
      dashboard_url: `${url}?namespace=vision&kind=TFJob&finding=completion-not-recorded`,
    },
  };
  return expectRulesToGive(unrecorded(2), {
    external_labels,
    alert_rule_test: [{ eval_time: '20m', alertname, exp_alerts: [alert] }],
  });
});
