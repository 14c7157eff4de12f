// A wait that will end is told from one that cannot. The messages have the forms that the schedulers write.
import { describe, expect, test } from 'vitest';
import { scene } from '../scene.fixture';

const GPU = 'nvidia.com/gpu';
const told = ({ message, nextStep }) => `${message} ${nextStep}`;

const refused = (name, message) =>
  scene(name).with((one) => {
    for (const { spec, status } of one.all('Pod')) if (!spec.nodeName) status.conditions[0].message = message;
  });
const stepFor = (message) => refused('job-gpu-nodes-tainted', message).finding('pods-cannot-start').nextStep;
const untolerated = (taint) => `node(s) had untolerated taint {${taint}}`;

test.each([
  [`2 ${untolerated('pool: gpu')}, 3 Insufficient ${GPU}`, /taint pool=gpu.*toleration/, /No node has room|capacity/],
  [`2 node(s) had taint {gpu: }, that the pod didn't tolerate, 3 Insufficient cpu`, /taint gpu\. .*toleration/, /capacity/],
  [`2 node(s) had untolerated taint(s), 3 Insufficient ${GPU}`, /a taint.*toleration/, /No node has room/],
  [`2 ${untolerated('pool: gpu')}, 3 node(s) didn't match Pod's node affinity/selector`, /toleration.*nodeSelector/, /Correct/],
  [`2 ${untolerated('node-role.kubernetes.io/control-plane: ')}, 3 Insufficient ${GPU}`, /No node has room/, /tolerat/],
  [`5 ${untolerated('node-role.kubernetes.io/master: ')}`, /toleration/, /room/],
  [`2 ${untolerated('node.kubernetes.io/unreachable: ')}, 3 Insufficient ${GPU}`, /out of service/, /toleration|No node has/],
  [`2 node(s) were unschedulable, 3 Insufficient ${GPU}`, /uncordon/, /No node has room/],
  [`1 node(s) had volume node affinity conflict, 4 ${untolerated('pool: gpu')}`, /^Its volume.*toleration/, /room/],
  [
    `5 Insufficient cpu. no new claims to deallocate, preemption: 0/5 nodes are available: 5 ${untolerated('a: b')}`,
    /room/,
    /tolerat/,
  ],
  [
    '5 pre-filter pod a-0 cannot find enough sibling pods, current pods number: 1, minMember of group: 8',
    /minMember/,
    /capacity/,
  ],
  ['Pod a/b is rejected in PreFilter because ElasticQuota a is more than Max', /limit or quota/, /capacity|will not help/],
  [`Insufficient quotas, quotaName: a, exceedDimensions: [${GPU}]`, /limit or quota/, /capacity|will not help/],
])('no node is available: %s', (reasons, says, neverSays) => {
  const step = stepFor(`0/5 nodes are available: ${reasons}.`);
  expect(step).toMatch(says);
  expect(step).not.toMatch(neverSays);
});

describe('KAI', () => {
  const overLimit = (limit, used, asked, unit = 'GPUs') =>
    `OverLimit: a quota has reached the allowable limit of ${unit}. Limit is ${limit} ${unit}, currently ${used} ${unit} allocated and workload requested ${asked} ${unit}.`;
  const overQuota = (quota, asked) =>
    `NonPreemptibleOverQuota: Non-preemptible workload is over quota. Workload requested ${asked} GPUs, but a quota is ${quota} GPUs, while 8 GPUs are already allocated for non-preemptible pods. Use a preemptible workload to go over quota.`;

  // The job has two pods of 8 GPUs.
  test.each([
    [overLimit(8, 0, 16), /^Waiting will not help.*limit of 8 GPUs/],
    [overLimit(8, 8, 8), /will not help: its own pods ask for 16 GPUs/],
    [overLimit(16, 8, 16), /^Wait: other jobs/],
    [overLimit(20, 18, 4, 'cores'), /help only if/],
    [overQuota(8, 16), /^Waiting will not help.*preemptible/],
    [overQuota(16, 16), /^Wait: other jobs/],
    ["QueueDoesNotExist: Queue 'a' does not exist", /queue does not exist/],
    [
      'The pod a/b requires GPU: 8. Max GPU resources available in a single node in the default node-pool is topped at 4',
      /when empty/,
    ],
    ["no nodes with enough resources were found: 3 node(s) didn't have enough resources: GPUs.", /^No node has room/],
    ['Unable to schedule pod', /child queues/],
  ])('says "%s"', (message, step) => expect(stepFor(message)).toMatch(step));
});

test('an autoscaler that adds a node is a reason to wait, but not for ever', () => {
  const stepAfter = (ago) =>
    refused('job-gpu-nodes-tainted', `0/5 nodes are available: 5 Insufficient ${GPU}.`)
      .with((one) => one.event('TriggeredScaleUp', 'pod triggered scale-up: [{gpu 0->2}]', { ago, about: one.all('Pod')[0] }))
      .finding('pods-cannot-start').nextStep;
  expect(stepAfter(120)).toMatch(/^Wait: an autoscaler/);
  expect(stepAfter(1200)).toMatch(/^No node has room/);
});

test.each([
  ['NotTriggerScaleUp', `1 ${untolerated('pool: gpu')}, 1 Insufficient ${GPU}`, /taint pool=gpu.*toleration/, /No node has room/],
  ['NotTriggerScaleUp', `1 max node group size reached, 1 ${untolerated('pool: db')}`, /at its limit/, /tolerat|capacity/],
  ['NotTriggerScaleUp', '1 in backoff after failed scale-up', /cloud's quota/, /capacity/],
  ['NotTriggerScaleUp', `2 Insufficient ${GPU}`, /^No node has room/, /autoscaler/],
  ['FailedScaleUp', 'Node scale up in zones a associated with this pod failed: GCE quota exceeded', /cloud's quota/, /capacity/],
  ['FailedScheduling', 'all available instance types exceed limits for nodepool "gpu"', /at its limit/, /capacity/],
  ['FailedScheduling', `did not tolerate taint (taint=${GPU}=true:NoSchedule)`, /gpu=true.*toleration/, /No node has room/],
  ['FailedScheduling', 'incompatible with nodepool "a", did not tolerate gpu=:NoSchedule', /taint gpu\. /, /No node has room/],
])('an autoscaler that adds no node says %s: %s', (reason, message, says, neverSays) => {
  const { nextStep } = refused('job-gpu-nodes-tainted', `0/5 nodes are available: 5 Insufficient ${GPU}.`)
    .with((one) => one.event(reason, message, { about: one.all('Pod')[0] }))
    .patch('Event', '', { source: { component: reason === 'FailedScheduling' ? 'karpenter' : 'cluster-autoscaler' } })
    .finding('pods-cannot-start');
  expect(nextStep).toMatch(says);
  expect(nextStep).not.toMatch(neverSays);
});

test.each([
  [
    `exceeded quota: q, requested: requests.cpu=1,requests.memory=2Ti, used: requests.memory=0, limited: requests.memory=900Gi`,
    /will not help/,
  ],
  [`exceeded quota: q, requested: requests.${GPU}=1, used: requests.${GPU}=1, limited: requests.${GPU}=1`, /will not help/],
  [`exceeded quota: q, requested: requests.${GPU}=1, used: requests.${GPU}=64, limited: requests.${GPU}=64`, /Free or raise/],
  ['failed quota: q: must specify limits.cpu for: init', /on every container/],
])('a ResourceQuota says "%s"', (message, step) => {
  const job = scene('pytorchjob-quota-refuses-worker-r2534').patch('Event', '', { message: `pods "x" is forbidden: ${message}` });
  expect(job.finding('pods-cannot-start').nextStep).toMatch(step);
});

describe('a Volcano Queue', () => {
  const queue = (name, spec = {}, state = 'Open') => ({
    apiVersion: 'scheduling.volcano.sh/v1beta1',
    kind: 'Queue',
    metadata: { name },
    spec,
    status: { state },
  });
  const waiting = (...queues) =>
    scene('vcjob-waiting-in-queue')
      .patch('PodGroup', '', { spec: { minResources: { [GPU]: '16', cpu: '500m', memory: '1Ti' } } })
      .with((one) => one.items.push(...queues));
  const limited = (capability) => queue('default', { capability });

  test.each([
    [[limited({ [GPU]: 8 })], /needs 16 nvidia.com\/gpu at once, more than the capability of queue default, which is 8/],
    [[limited({ [GPU]: '0' })], /which is 0/],
    [[limited({ memory: '1000G' })], /needs 1Ti memory/],
    [[queue('default', {}, 'Closed')], /is Closed/],
    [[queue('other')], /queue default does not exist/],
    [[queue('default', { parent: 'lab' }), queue('lab', { capability: { [GPU]: '8' } })], /parent queue lab/],
    [[queue('default'), queue('team', { parent: 'default' })], /leaf queue/],
  ])('bars a job: %j', (queues, words) => {
    expect(told(waiting(...queues).finding('waiting-in-queue'))).toMatch(words);
    expect(waiting(...queues).finding('waiting-in-queue').message).toContain('waiting will not help');
  });

  test.each([
    [[limited({ [GPU]: '16', cpu: '1' })]],
    [[limited({ cpu: '0', memory: '0', pods: '1' })]],
    [[queue('default', { parent: 'lab' }), queue('lab', { parent: 'lab' })]],
  ])('lets it wait: %j', (queues) => {
    expect(told(waiting(...queues).finding('waiting-in-queue'))).toMatch(/^Waiting in.*waits for room/);
  });

  test('that was not read is not taken for missing, or for large enough', () => {
    expect(told(waiting().finding('waiting-in-queue'))).toMatch(/^Waiting in.*Check that the queue is open/);
  });

  test('explains pods that exist, also of a gang that declares no resources', () => {
    const job = scene('vcjob-preempted-all-pending-r2884').patch('PodGroup', '', { spec: { minResources: null } });
    job.items.push(limited({ [GPU]: '3' }));
    expect(told(job.finding('pods-cannot-start'))).toMatch(/needs 4 nvidia.com\/gpu at once.*Raise the capability/);
  });
});

describe('pods that no condition explains', () => {
  const silent = () => scene('job-native-gang-short-of-pods');

  test("name their gang in Kubernetes 1.35's form", () => {
    const job = silent().patch('Pod', '', { spec: { schedulingGroup: null, workloadRef: { name: 'run', podGroup: 'ring' } } });
    expect(job.finding('start-stalled').nextStep).toMatch(/pod group ring of Workload run exists.*minCount.*4 pods/);
  });

  test('are not blamed on an absent scheduler if it has answered', () => {
    const job = silent().patch('Pod', '', { spec: { schedulingGroup: null, schedulerName: 'yunikorn' } });
    job
      .event('Informational', "Request 'a' does not fit in queue 'root.lab' (requested map[gpu:8], available map[gpu:4])", {
        about: job.all('Pod')[0],
      })
      .patch('Event', '', { source: { component: 'yunikorn' } });
    expect(told(job.finding('start-stalled'))).toMatch(/root\.lab.*limit or quota/);
  });
});

test('a missing image is a partial gang only if another pod has started', () => {
  const lacking = (part) => scene('pytorchjob-healthy-running').later(600).pending(part, 'ImagePullBackOff').codes();
  expect(lacking('worker')).toContain('partial-gang');
  expect(lacking('')).toEqual(['running-without-pods', 'pods-cannot-start']);
});
