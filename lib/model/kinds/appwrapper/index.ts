// An AppWrapper creates what it wraps, and deletes and creates it again whenever its pods are not as expected.
import { distinct } from '@/lib/util/collections';
import type { Context, Family, JobKind, JobModel, Writes } from '../../job';
import { fields, isBlank, list, textOrEmpty } from '../../objects/loose';
import { isOfType, PODS } from '../../objects/resources';
import { conditionViews, sinceOf } from '../../objects/schema';
import * as shared from '../shared';
import { specCopierAround } from './copy';
import {
  FAILURE_RULE,
  noteOf,
  outcomeOf,
  policyLinesOf,
  removalOf,
  stateOf,
  SUCCESS_RULE,
  transitionOf,
  unnoticedFailure,
} from './lifecycle';
import { replicasOf } from './replicas';
import { ANNOTATION_KEYS, APP_WRAPPERS, readWrapper, WRAPPER_LABEL } from './wrapper';

const OPERATOR = 'appwrapper';

function writesFor({ job, pods }: Family): Writes {
  return {
    ...shared.suspendWrites(job, (suspend) => ({ suspend }), pods),
    afterPodsGo: () => ({
      warnings: ['If the AppWrapper then has too few pods, it runs everything that it wraps again, or fails.'],
    }),
    complete: () => ({
      refusal:
        'An AppWrapper succeeds only when all its pods have succeeded. If the job that it wraps were completed, it would find pods missing and run the training again.',
    }),
    remove: () => ({
      refusal:
        'An AppWrapper removes what it wraps itself, and a pod that is deleted before that may be created again. To free the GPUs now, delete the AppWrapper.',
    }),
  };
}

function read(family: Family, context: Context): JobModel {
  const wrapper = readWrapper(family.job);
  const rules = { successRule: SUCCESS_RULE, failureRule: FAILURE_RULE };
  const quota = wrapper.condition('QuotaReserved');
  return {
    ...rules,
    ...stateOf(wrapper),
    ...replicasOf(family, wrapper.componentStatus, context),
    operator: OPERATOR,
    note: noteOf(wrapper),
    hasStatus: !isBlank(family.job.status),
    conditions: conditionViews(wrapper.conditions),
    suspendAsked: wrapper.suspend,
    resumedAt: quota?.status === 'True' ? sinceOf(quota) : undefined,
    managedBy: shared.foreignManager(wrapper.managedBy, 'workload.codeflare.dev/appwrapper-controller'),
    deciders: family.pods,
    outcome: outcomeOf(wrapper, family),
    policyDue: unnoticedFailure(wrapper, family),
    inTransition: transitionOf(wrapper, family),
    policy: [...shared.ruleLines(rules), ...policyLinesOf(wrapper)],
    removal: removalOf(wrapper, family, context),
    counts: [],
    writes: writesFor(family),
  };
}

/** It can wrap anything. What is not one of `kinds` shows as its pods. */
export function appWrapperAround(kinds: readonly JobKind[]): JobKind {
  const childTypes = [...kinds, ...kinds.flatMap((kind) => kind.childTypes)];
  return {
    ...APP_WRAPPERS,
    label: 'AppWrapper',
    apiVersion: 'workload.codeflare.dev/v1beta2',
    operator: OPERATOR,
    copySpec: specCopierAround(kinds),
    finalizer: 'workload.codeflare.dev/finalizer',
    childTypes: distinct(childTypes, ({ resource }) => resource),
    labelKeys: [WRAPPER_LABEL],
    annotationKeys: ANNOTATION_KEYS,
    safeFields: { parts: 'components' },
    wrapperLabel: WRAPPER_LABEL,
    rights: [
      { verb: 'patch', resource: APP_WRAPPERS.resource },
      { verb: 'delete', resource: PODS.resource },
    ],
    // The wrapped job's own labels say what a pod is. Where the AppWrapper is gone or hidden, that job has the row.
    claim: () => undefined,
    replicaTypeOf: () => 'pod',
    podNamings: ({ spec }) =>
      list(fields(spec).components).flatMap(({ template }) => {
        const { apiVersion, kind, metadata, spec: ownSpec } = fields(template);
        const wrapped = kinds.find((one) => isOfType({ apiVersion: textOrEmpty(apiVersion), kind: textOrEmpty(kind) }, one));
        return wrapped?.podNamings({ name: textOrEmpty(fields(metadata).name), spec: ownSpec, status: undefined }) ?? [];
      }),
    isCreationFailure: (event) => event.message.startsWith('CreateFailed') || kinds.some((kind) => kind.isCreationFailure(event)),
    read,
  };
}
