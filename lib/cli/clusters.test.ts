import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { isInPod } from '@/lib/sources/cluster/config/files';
import { actionCommand } from './act';
import { check } from './check';
import { cleanUp } from './clean-up-all';
import { clustersOf, flagsLeadingTo } from './clusters';
import { runCommand } from './program';
import { withPrometheus } from './prometheus-flags';
import { save } from './save';
import { SERVE_FLAGS } from './serve-settings';
import { wait } from './wait';

vi.mock('@/lib/sources/cluster/config/files', async (real) => ({ ...(await real()), isInPod: vi.fn() }));

const ARN = 'arn:aws:eks:us-east-1:123456789012:cluster/training';
const folder = mkdtempSync(join(tmpdir(), 'trainwatch-clusters-'));

function write(name, content) {
  writeFileSync(join(folder, name), JSON.stringify(content));
  return join(folder, name);
}

const kubeconfigOf = (clusters) => ({
  'current-context': Object.keys(clusters)[0],
  contexts: Object.keys(clusters).map((name) => ({ name, context: { cluster: name } })),
  clusters: Object.entries(clusters).map(([name, cluster]) => ({ name, cluster })),
});
const at = (host, authority = host, more) => ({
  server: `https://${host}`,
  'certificate-authority-data': btoa(authority),
  ...more,
});

const usual = write(
  'usual',
  kubeconfigOf({
    east: at('east.test'),
    west: at('west.test'),
    [ARN]: at('eks.test'),
    'odd=name,too': at('odd.test'),
    'east-admin': at('EAST.test:443/', 'east.test'),
    'east-unchecked': { server: 'https://east.test' },
    'east-by-proxy': at('east.test', 'east.test', { 'proxy-url': 'socks5://proxy.test' }),
    'private-twin': at('east.test', 'its own', { 'proxy-url': 'socks5://proxy.test' }),
  }),
);
const [one, two] = ['one', 'two'].map((name) => write(name, kubeconfigOf({ default: at(`${name}.test`) })));
const [token, otherToken] = [write('token', 'a'), write('other-token', 'b')];

beforeEach(() => {
  vi.stubEnv('KUBECONFIG', usual);
  isInPod.mockReturnValue(false);
});
afterEach(() => vi.unstubAllEnvs());
afterAll(() => rmSync(folder, { recursive: true }));

async function read(line, env = {}, table = SERVE_FLAGS) {
  for (const [name, value] of Object.entries(env)) vi.stubEnv(`TRAINWATCH_${name}`, value);
  let clusters;
  const run = async (flags) => void (clusters = withPrometheus(flags, clustersOf(flags)));
  const commands = new Map([['serve', { summary: '', usage: '', flags: table, run }]]);
  await runCommand(commands, ['serve', ...line.split(' ').filter(Boolean)]);
  return clusters;
}

const [EAST, WEST] = ['east', 'west'].map((name) => ({ name, context: name }));
const BOTH = '--context east --context west';

describe('clusters', () => {
  test.each([
    ['', {}, [{}]],
    ['--context east --context east', {}, [{ context: 'east' }]],
    ['--cluster-name Prod', {}, [{ name: 'Prod' }]],
    [BOTH, {}, [EAST, WEST]],
    ['', { CONTEXT: 'east, west' }, [EAST, WEST]],
    ['--context west', { CONTEXT: 'east,west' }, [{ context: 'west' }]],
    [`${BOTH} --cluster-name Prod`, {}, [{ name: 'Prod', context: 'east' }, WEST]],
    [`--context eks=${ARN} --context west`, { CLUSTER_NAME: 'Prod' }, [{ name: 'eks', context: ARN }, WEST]],
    ['--context odd=name,too', {}, [{ context: 'odd=name,too' }]],
    ['', { CONTEXT: 'odd=name,too' }, [{ context: 'odd=name,too' }]],
    ['--context west', { KUBECONFIG: `a=${one}` }, [{ context: 'west' }]],
    ['--context east --context private-twin', {}, [EAST, { name: 'private-twin', context: 'private-twin' }]],
  ])('%s, with %j', async (line, env, expected) => {
    expect(await read(line, env)).toEqual(expected);
  });

  test('each can have a file of its own, whose entries are called as those of the others are', async () => {
    const expected = [
      EAST,
      { name: 'a', kubeconfig: one, context: 'default' },
      { name: 'b', kubeconfig: two, context: 'default' },
    ];
    expect(await read(`--context east --context a=default --kubeconfig a=${one} --kubeconfig b=${two}`)).toEqual(expected);
    expect(await read('', { CONTEXT: 'east', KUBECONFIG: `a=${one},b=${two}` })).toEqual(expected);
  });

  test("one that is picked from the variables' clusters keeps its name, and does not get the first one's", async () => {
    const chart = { CLUSTER_NAME: 'home', CONTEXT: `east,eks=${ARN}`, KUBECONFIG: `default=${one}` };
    expect(await read('--context default', chart)).toEqual([{ name: 'default', kubeconfig: one, context: 'default' }]);
    expect(await read(`--context ${ARN}`, chart)).toEqual([{ name: 'eks', context: ARN }]);
    expect(await read('--context west', chart)).toEqual([{ context: 'west' }]);
    expect(await read('--context east', chart)).toEqual([{ name: 'home', context: 'east' }]);
    expect(await read('--context west --context east', chart)).toEqual([WEST, { name: 'home', context: 'east' }]);
    expect(await read('--context west', { ...chart, CONTEXT: 'east', KUBECONFIG: '' })).toEqual([
      { name: 'home', context: 'west' },
    ]);
  });

  test.each([
    ['--context east --cluster-name Prod', ['--context=east']],
    ['--context eu=east', ['--context=east --cluster-name=eu']],
    ['--context east --context eu=west', ['--context=east', '--context=west --cluster-name=eu']],
  ])('after %s, a printed command keeps a name that NAME= gave', async (line, expected) => {
    let printed;
    const run = async (flags) => void (printed = clustersOf(flags).map((choice) => flagsLeadingTo(choice, flags).join(' ')));
    await runCommand(new Map([['check', { ...check, run }]]), ['check', ...line.split(' ')]);
    expect(printed).toEqual(expected);
  });

  test('for a command that only reads, the last kubeconfig and the last Prometheus count', async () => {
    const line = `--kubeconfig ${one} --kubeconfig ${two} --prometheus-url http://one.test --prometheus-url http://two.test`;
    expect(await read(line, {}, check.flags)).toEqual([{ kubeconfig: two, prometheus: { url: 'http://two.test' } }]);
  });

  test("in-cluster is the pod's account, and only in a pod", async () => {
    const line = `--context in-cluster --cluster-name home --kubeconfig a=${one}`;
    await expect(read(line)).rejects.toThrow('There is no context in-cluster');
    isInPod.mockReturnValue(true);
    expect(await read(line)).toMatchObject([{ name: 'home', context: 'in-cluster', kubeconfig: undefined }, { name: 'a' }]);
  });

  test.each([
    ['--context east --context wets', 'There is no context wets with a cluster. Choose one with --context: east, west,'],
    ['--context a=east --context a=west', 'Two clusters are called a.'],
    [`${BOTH} --cluster-name west`, 'Two clusters are called west.'],
    ['--context a=east --cluster-name b', 'is called a already'],
    ['--context a=east --context b=east', 'a and b are one cluster (https://east.test)'],
    ['--context east --context east-admin', 'are one cluster'],
    ['--context east --context east-unchecked', 'are one cluster'],
    ['--context east --context east-by-proxy', 'are one cluster'],
    ['--context east --context a=', 'both sides of the ='],
    ['--context east --context=', '--context is empty'],
    ['--kubeconfig x --kubeconfig y', '--kubeconfig NAME=PATH'],
    ['--context east --kubeconfig a=nowhere', 'There is no kubeconfig at nowhere'],
  ])('%s is refused', async (line, message) => {
    await expect(read(line)).rejects.toThrow(message);
  });

  test.each([
    ['complete', actionCommand('complete'), 'tfjob/a --yes'],
    ['restart', actionCommand('restart'), 'tfjob/a --yes'],
    ['clean-up', cleanUp, '--all --yes'],
    ['wait', wait, 'tfjob/a'],
    ['save', save, `tfjob/a --to ${folder}`],
  ])('%s takes one, also from a variable', async (name, command, words) => {
    const run = (line) => runCommand(new Map([[name, command]]), line.split(' '));
    await expect(run(`${name} ${words} ${BOTH}`)).rejects.toThrow('works on one cluster, and 2 are given: east, west.');
    vi.stubEnv('TRAINWATCH_CONTEXT', 'east,west');
    await expect(run(`${name} ${words}`)).rejects.toThrow('2 are set by variables');
  });
});

describe("each cluster's Prometheus", () => {
  const [SHARED, OWN] = ['https://shared.test/?a=1,2', 'https://own.test'];
  const SELECTORS = '--prometheus-selector east=cluster="e" --prometheus-selector west=cluster="w"';
  const prometheusIn = async (line, env) => (await read(line, env)).map(({ prometheus }) => prometheus);

  test('one address serves several clusters, each with a selector', async () => {
    expect(await prometheusIn(`${BOTH} --prometheus-url ${SHARED} --prometheus-token-file ${token} ${SELECTORS}`)).toEqual([
      { url: SHARED, tokenFile: token, selector: 'cluster="e"' },
      { url: SHARED, tokenFile: token, selector: 'cluster="w"' },
    ]);
  });

  test('a token and an authority go to no other address', async () => {
    const line = `${BOTH} --prometheus-url ${SHARED} --prometheus-url west=${OWN} --prometheus-ca-file ${token}`;
    expect(await prometheusIn(`${line} --prometheus-token-file ${token}`)).toEqual([
      { url: SHARED, tokenFile: token, caFile: token },
      { url: OWN },
    ]);
    expect(await prometheusIn(`${line} --prometheus-token-file west=${otherToken}`)).toEqual([
      { url: SHARED, caFile: token },
      { url: OWN, tokenFile: otherToken },
    ]);
    expect(await prometheusIn(`${BOTH} --prometheus-url west=${OWN}`)).toEqual([undefined, { url: OWN }]);
  });

  test('in a variable, the commas of an address or a selector stay in it', async () => {
    const env = { PROMETHEUS_URL: SHARED, PROMETHEUS_SELECTOR: 'east=site="e",west="no", west=site="w,x"' };
    expect(await prometheusIn(BOTH, env)).toEqual([
      { url: SHARED, selector: 'site="e",west="no"' },
      { url: SHARED, selector: 'site="w,x"' },
    ]);
  });

  test.each([
    [`--prometheus-url ${SHARED}`, 'east and west would read the same series'],
    [`--prometheus-url east=${OWN} --prometheus-url west=${OWN}/`, 'the same series'],
    [`--prometheus-url ${SHARED} --prometheus-selector east=cluster="e"`, 'the same series'],
    [`--prometheus-url ${SHARED} --prometheus-selector cluster="e"`, 'the same series'],
    [`--prometheus-url ${SHARED} --prometheus-selector east=a="1" --prometheus-selector west={b='2',a='1'}`, 'the same series'],
    [`--prometheus-url wets=${OWN}`, 'put its name and = first: east, west.'],
    [`--prometheus-url ${SHARED} --prometheus-selector wets=cluster="w"`, 'must be labels as in PromQL'],
    [`--prometheus-url ${SHARED} --prometheus-url ${OWN}`, '--prometheus-url is given twice'],
    [`--prometheus-url west=${OWN} --prometheus-token-file ${token}`, 'does not say which address'],
    [`--prometheus-url west=${OWN} --prometheus-token-file east=${token}`, 'for east needs a --prometheus-url'],
    [SELECTORS, 'needs a --prometheus-url'],
  ])('refusal %#', async (line, message) => {
    await expect(read(`${BOTH} ${line}`)).rejects.toThrow(message);
  });
});
