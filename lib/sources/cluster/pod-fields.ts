// The fields of a pod that Trainwatch reads, by their numbers in Kubernetes' protobuf. Pods are nearly all of a cluster's bytes, and
// as JSON they cost both ends more. A field that trimming begins to read must be added here.
import { entry, flag, integer, message, text, time, word } from './protobuf';

const owner = message({
  1: ['kind', word],
  3: ['name', word],
  4: ['uid', word],
  5: ['apiVersion', word],
  6: ['controller', flag],
});

const metadata = message({
  1: ['name', text],
  3: ['namespace', word],
  5: ['uid', text],
  6: ['resourceVersion', text],
  7: ['generation', integer],
  8: ['creationTimestamp', time],
  9: ['deletionTimestamp', time],
  10: ['deletionGracePeriodSeconds', integer],
  11: ['labels', entry(word), 'map'],
  12: ['annotations', entry(text), 'map'],
  13: ['ownerReferences', owner, 'list'],
  14: ['finalizers', word, 'list'],
});

const wrappedQuantity = message({ 1: ['amount', text] });
const quantities = entry((reader) => wrappedQuantity(reader).amount);

const resources = message({ 1: ['limits', quantities, 'map'], 2: ['requests', quantities, 'map'] });

const container = message({
  1: ['name', word],
  8: ['resources', resources],
  9: ['volumeMounts', message({ 3: ['mountPath', word] }), 'list'],
  24: ['restartPolicy', word],
});

const podClaim = message({
  1: ['name', word],
  2: ['source', message({ 1: ['resourceClaimName', text] })],
  3: ['resourceClaimName', text],
});

const requirement = message({ 1: ['key', word], 2: ['operator', word], 3: ['values', word, 'list'] });
const nodeSelectorTerm = message({ 1: ['matchExpressions', requirement, 'list'], 2: ['matchFields', requirement, 'list'] });
const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const podAffinity = message({ 1: [REQUIRED, message({}), 'list'] });
const affinity = message({
  1: ['nodeAffinity', message({ 1: [REQUIRED, message({ 1: ['nodeSelectorTerms', nodeSelectorTerm, 'list'] })] })],
  2: ['podAffinity', podAffinity],
  3: ['podAntiAffinity', podAffinity],
});

const spec = message({
  2: ['containers', container, 'list'],
  3: ['restartPolicy', word],
  7: ['nodeSelector', entry(word), 'map'],
  10: ['nodeName', word],
  18: ['affinity', affinity],
  19: ['schedulerName', word],
  20: ['initContainers', container, 'list'],
  22: ['tolerations', message({ 1: ['key', word], 2: ['operator', word], 3: ['value', word], 4: ['effect', word] }), 'list'],
  25: ['priority', integer],
  28: ['readinessGates', message({}), 'list'],
  32: ['overhead', quantities, 'map'],
  33: ['topologySpreadConstraints', message({ 3: ['whenUnsatisfiable', word] }), 'list'],
  38: ['schedulingGates', message({ 1: ['name', word] }), 'list'],
  39: ['resourceClaims', podClaim, 'list'],
  40: ['resources', resources],
  42: ['workloadRef', message({ 1: ['name', word], 2: ['podGroup', word] })],
  43: ['schedulingGroup', message({ 1: ['podGroupName', word] })],
});

const state = message({
  1: ['waiting', message({ 1: ['reason', word], 2: ['message', text] })],
  2: ['running', message({ 1: ['startedAt', time] })],
  3: [
    'terminated',
    message({
      1: ['exitCode', integer],
      3: ['reason', word],
      4: ['message', text],
      5: ['startedAt', time],
      6: ['finishedAt', time],
    }),
  ],
});

const containerStatus = message({
  1: ['name', word],
  2: ['state', state],
  3: ['lastState', state],
  5: ['restartCount', integer],
});
const condition = message({
  1: ['type', word],
  2: ['status', word],
  4: ['lastTransitionTime', time],
  5: ['reason', word],
  6: ['message', text],
});

const status = message({
  1: ['phase', word],
  2: ['conditions', condition, 'list'],
  3: ['message', text],
  4: ['reason', word],
  6: ['podIP', text],
  7: ['startTime', time],
  8: ['containerStatuses', containerStatus, 'list'],
  10: ['initContainerStatuses', containerStatus, 'list'],
  15: ['resourceClaimStatuses', message({ 1: ['name', word], 2: ['resourceClaimName', text] }), 'list'],
  18: ['extendedResourceClaimStatus', message({ 1: ['requestMappings', message({ 2: ['resourceName', word] }), 'list'] })],
});

export const readPod = message({ 1: ['metadata', metadata], 2: ['spec', spec], 3: ['status', status] });
