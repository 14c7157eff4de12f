// The fields of a spec that cannot hold a secret: names, numbers and choices. A record keeps only these.
import type { Fields } from './loose';

/** Each list has the names of fields, with spaces between them. */
export interface SafeFields {
  /** They hold an object, or a list of them, whose fields are tested in turn. */
  parts?: string;
  /** They hold a value, or a list of them. */
  values?: string;
  /** Maps with keys of the user's choice, and values that are quantities or another object's labels. */
  maps?: string;
  /** Maps with keys of the user's choice, and values that are parts. */
  partMaps?: string;
  /** For a field of which only some is safe. It is given the object that has the field. */
  cuts?: Record<string, (holder: Fields) => unknown>;
}

export type SafeNames = Record<Exclude<keyof SafeFields, 'cuts'>, ReadonlySet<string>> & {
  cuts: ReadonlyMap<string, (holder: Fields) => unknown>;
};

/** Those of pod templates and queue entries, and those that many kinds have. */
const SHARED: SafeFields = {
  parts: `spec template podSets containers initContainers resources resourceClaims claims ports volumes volumeMounts persistentVolumeClaim
    configMap secret emptyDir env envFrom valueFrom secretRef configMapRef secretKeyRef configMapKeyRef fieldRef`,
  values: `apiVersion kind name type status queue queueName priorityClassName priority schedulerName serviceAccountName managedBy
    replicas minReplicas maxReplicas count minCount minMember suspend active restartPolicy backoffLimit activeDeadlineSeconds
    maximumExecutionTimeSeconds ttlSecondsAfterFinished terminationGracePeriodSeconds image imagePullPolicy containerPort mountPath
    claimName secretName medium sizeLimit resourceClaimName resourceClaimTemplateName key fieldPath`,
  maps: 'limits requests minResources nodeSelector',
};

/** One set for all kinds, as a job may hold or own one of another kind. */
export function safeNamesOf(ofKinds: readonly SafeFields[]): SafeNames {
  const all = [SHARED, ...ofKinds];
  const names = (list: Exclude<keyof SafeFields, 'cuts'>): Set<string> =>
    new Set(all.flatMap((one) => one[list]?.split(/\s+/) ?? []));
  const cuts = new Map(all.flatMap((one) => Object.entries(one.cuts ?? {})));
  return { parts: names('parts'), values: names('values'), maps: names('maps'), partMaps: names('partMaps'), cuts };
}
