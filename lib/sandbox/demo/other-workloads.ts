// What holds GPUs and is of no job kind, with the owners and labels that its controller gives it.
import { randomUUID } from 'node:crypto';
import { podTemplate } from '../kubeflow-jobs';
import { controlledBy, type KubeObject, type Metadata, MINUTE, type Pod, type PodTemplate, timestamp } from '../objects';
import { endedStatus, runningStatus } from '../pod-status';
import { joinScenes, type Scene, sceneOf } from './scene';

const HOUR = 60 * MINUTE;

type Labels = Record<string, string>;

/** Makes objects of one namespace and age. */
class Maker {
  constructor(
    private readonly namespace: string,
    readonly startedAt: number,
  ) {}

  object(
    apiVersion: string,
    kind: string,
    name: string,
    owner: KubeObject | undefined,
    fields: object,
    labels?: Labels,
  ): KubeObject {
    const metadata: Metadata = {
      namespace: this.namespace,
      name,
      labels,
      uid: randomUUID(),
      creationTimestamp: timestamp(this.startedAt - 4000),
      ownerReferences: owner && controlledBy(owner),
    };
    return { apiVersion, kind, metadata, ...fields };
  }

  pod(name: string, owner: KubeObject | undefined, nodeName: string, { metadata, spec }: PodTemplate): Pod {
    const pod = this.object('v1', 'Pod', name, owner, { spec: { ...spec, nodeName } }, metadata?.labels) as Pod;
    pod.metadata.annotations = metadata?.annotations;
    return { ...pod, status: runningStatus(pod, this.startedAt) };
  }

  template(container: string, gpus: number, labels: Labels, restartPolicy = 'Always'): PodTemplate {
    return {
      metadata: { labels },
      spec: { ...podTemplate(container, `${this.namespace}/${container}`, gpus).spec, restartPolicy },
    };
  }

  /** The real controller runs, so the set must not roll its pods, and they must have the identity that it would give them. */
  statefulSet(
    name: string,
    owner: KubeObject | undefined,
    template: PodTemplate,
    nodes: string[],
    start = 0,
  ): [KubeObject, ...Pod[]] {
    const labels = template.metadata?.labels;
    const spec = {
      replicas: nodes.length,
      ordinals: { start },
      serviceName: name,
      selector: { matchLabels: labels },
      template,
      updateStrategy: { type: 'OnDelete' },
    };
    const set = this.object('apps/v1', 'StatefulSet', name, owner, { spec }, labels);
    const pods = nodes.map((node, index) => {
      const podName = `${name}-${start + index}`;
      const metadata = { labels: { ...labels, 'statefulset.kubernetes.io/pod-name': podName } };
      return this.pod(podName, set, node, { metadata, spec: { ...template.spec, hostname: podName, subdomain: name } });
    });
    return [set, ...pods];
  }
}

function serving(objects: KubeObject[], at: number, lines: string[]): Scene {
  return sceneOf(objects, { isServer: true, says: [{ at: at + 40_000, lines }] });
}

export function deployment(id: string, gpus: number, nodes: string[], now: number): Scene {
  const [namespace = '', name = ''] = id.split('/');
  const make = new Maker(namespace, now - 70 * HOUR);
  const hash = '7d9c6b5f48';
  const replicas = nodes.length;
  const fieldsWith = (labels: Labels) => ({
    spec: { replicas, selector: { matchLabels: labels }, template: make.template('server', gpus, labels) },
    status: { replicas, readyReplicas: replicas, availableReplicas: replicas },
  });
  const labels = { app: name, 'pod-template-hash': hash };
  const top = make.object('apps/v1', 'Deployment', name, undefined, fieldsWith({ app: name }));
  const set = make.object('apps/v1', 'ReplicaSet', `${name}-${hash}`, top, fieldsWith(labels), labels);
  const pods = nodes.map((node, index) =>
    make.pod(`${name}-${hash}-x${index + 4}k9q`, set, node, make.template('server', gpus, labels)),
  );
  return serving([top, set, ...pods], make.startedAt, ['Application startup complete.']);
}

function notebook(namespace: string, name: string, node: string, now: number): Scene {
  const make = new Maker(namespace, now - 29 * HOUR);
  const template = make.template('notebook', 2, { statefulset: name, 'notebook-name': name });
  const top = make.object('kubeflow.org/v1', 'Notebook', name, undefined, { spec: { template: { spec: template.spec } } });
  return serving([top, ...make.statefulSet(name, top, template, [node])], make.startedAt, ['Jupyter Server is running.']);
}

function barePod(node: string, now: number): Scene {
  const make = new Maker('speech', now - 25 * MINUTE);
  return sceneOf(
    [make.pod('vocoder-debug', undefined, node, make.template('trainer', 1, { owner: 'omar', team: 'language' }, 'Never'))],
    { total: 30_000 },
  );
}

/** Its first step needed no GPU and is done. */
function workflow(node: string, now: number): Scene {
  const name = 'embed-catalog';
  const [early, late] = [new Maker('recsys', now - 58 * MINUTE), new Maker('recsys', now - 50 * MINUTE)];
  const fields = {
    spec: { entrypoint: 'main' },
    status: { phase: 'Running', startedAt: timestamp(early.startedAt - 4000), progress: '1/2' },
  };
  const top = early.object('argoproj.io/v1alpha1', 'Workflow', name, undefined, fields, {
    'workflows.argoproj.io/phase': 'Running',
  });
  const step = (make: Maker, stepName: string, id: number, gpus: number): Pod => {
    const { metadata, spec } = make.template(
      'main',
      gpus,
      { 'workflows.argoproj.io/workflow': name, owner: 'sam', team: 'ranking' },
      'Never',
    );
    const annotations = {
      'workflows.argoproj.io/node-name': `${name}.${stepName}`,
      'kubectl.kubernetes.io/default-container': 'main',
    };
    const containers = [{ name: 'wait', image: 'example.com/argoexec:1.0' }, ...spec.containers];
    return make.pod(`${name}-${stepName}-${id}`, top, node, {
      metadata: { ...metadata, annotations },
      spec: { ...spec, containers },
    });
  };
  const prepare = step(early, 'prepare', 1830472651, 0);
  prepare.status = endedStatus(prepare, { at: late.startedAt - 10_000 });
  return joinScenes([sceneOf([top, prepare]), sceneOf([step(late, 'train', 2974105388, 4)], { total: 80_000 })]);
}

function skyPilot(nodes: string[], now: number): Scene {
  const make = new Maker('finetune', now - 95 * MINUTE);
  const cluster = 'qlora-13b-4f2a';
  const pods = nodes.map((node, index) => {
    const labels = {
      'skypilot-cluster-name': cluster,
      'skypilot-user': 'dana',
      team: 'language',
      ...(index === 0 && { 'skypilot-head-node': '1' }),
    };
    return make.pod(
      `${cluster}-${index === 0 ? 'head' : `worker${index}`}`,
      undefined,
      node,
      make.template('ray-node', 2, labels, 'Never'),
    );
  });
  return sceneOf(pods, { total: 150_000 });
}

/** The workers' StatefulSet belongs to the leader's pod. */
function leaderWorkerSet(leaderNode: string, workerNode: string, now: number): Scene {
  const make = new Maker('llm', now - 6 * HOUR);
  const name = 'rollout-server';
  const key = (label: string): string => `leaderworkerset.sigs.k8s.io/${label}`;
  const templateOf = (index: number): PodTemplate =>
    make.template('server', 4, {
      owner: 'dana',
      team: 'language',
      [key('name')]: name,
      [key('group-index')]: '0',
      [key('worker-index')]: String(index),
    });
  const available = {
    type: 'Available',
    status: 'True',
    reason: 'AllGroupsReady',
    lastTransitionTime: timestamp(make.startedAt),
  };
  const top = make.object('leaderworkerset.x-k8s.io/v1', 'LeaderWorkerSet', name, undefined, {
    spec: { replicas: 1, leaderWorkerTemplate: { size: 2, workerTemplate: { spec: templateOf(1).spec } } },
    status: { replicas: 1, readyReplicas: 1, conditions: [available] },
  });
  const leaders = make.statefulSet(name, top, templateOf(0), [leaderNode]);
  const workers = make.statefulSet(`${name}-0`, leaders[1], templateOf(1), [workerNode], 1);
  return serving([top, ...leaders, ...workers], make.startedAt, ['Application startup complete.']);
}

export function rayCluster(headNode: string, workerNodes: string[], now: number): Scene {
  const make = new Maker('robotics', now - 4 * HOUR);
  const name = 'rl-rollouts';
  const templateOf = (type: string, group: string, gpus: number): PodTemplate =>
    make.template(`ray-${type}`, gpus, {
      owner: 'mei',
      team: 'autonomy',
      'ray.io/cluster': name,
      'ray.io/node-type': type,
      'ray.io/group': group,
      'ray.io/is-ray-node': 'yes',
    });
  const [head, worker] = [templateOf('head', 'headgroup', 0), templateOf('worker', 'gpu', 2)];
  const replicas = workerNodes.length;
  const top = make.object('ray.io/v1', 'RayCluster', name, undefined, {
    spec: { headGroupSpec: { template: head }, workerGroupSpecs: [{ groupName: 'gpu', replicas, template: worker }] },
    status: { state: 'ready', readyWorkerReplicas: replicas, desiredWorkerReplicas: replicas },
  });
  const workers = workerNodes.map((node, index) => make.pod(`${name}-gpu-worker-r${index + 4}t7w`, top, node, worker));
  return serving([top, make.pod(`${name}-head`, top, headNode, head), ...workers], make.startedAt, ['Ray runtime started.']);
}

export function otherWorkloads(now: number): Scene {
  return joinScenes([
    deployment('serving/chat-api', 4, ['gpu-60', 'gpu-60', 'gpu-61'], now),
    notebook('vision', 'lee-notebook', 'gpu-61', now),
    workflow('gpu-62', now),
    barePod('gpu-62', now),
    skyPilot(['gpu-63', 'gpu-64'], now),
    leaderWorkerSet('gpu-63', 'gpu-64', now),
  ]);
}
