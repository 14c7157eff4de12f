// What a record keeps of a spec. Any free text can hold a secret, so only the fields named here stay: names, numbers and choices.
import { ANNOTATIONS } from '@/lib/api/annotations';
import { fields, isBlank, isFields, list, type Fields } from '@/lib/jobs/objects/loose';
import type { Ownership } from '@/lib/jobs/objects/ownership';
import type { TrimRules } from '@/lib/jobs/objects/trim';

const words = (text: string): ReadonlySet<string> => new Set(text.trim().split(/\s+/));

/** They hold an object, or a list of them, whose fields are tested in turn. */
const PARTS = words(`
  spec template runPolicy schedulingPolicy elasticPolicy successPolicy failurePolicy podFailurePolicy startupPolicy rules onExitCodes
  onPodConditions dependsOn replicatedJobs tasks policies components podSets runtimeRef trainer resourcesPerNode
  rayClusterSpec headGroupSpec workerGroupSpecs gcsFaultToleranceOptions submitterConfig submitterPodTemplate
  deletionStrategy deletionRules onSuccess onFailure condition
  containers initContainers resources resourceClaims claims ports volumes volumeMounts persistentVolumeClaim configMap secret emptyDir
  env envFrom valueFrom secretRef configMapRef secretKeyRef configMapKeyRef fieldRef
`);

/** They hold a value, or a list of them. */
const VALUES = words(`
  apiVersion kind name groupName queue queueName priorityClassName priority schedulerName serviceAccountName managedBy
  replicas minReplicas maxReplicas count minCount parallelism completions completionMode numNodes numProcPerNode nprocPerNode numOfHosts
  slotsPerWorker minAvailable minSuccess minMember enableDynamicWorker launcherCreationPolicy runLauncherAsWorker mpiImplementation jobMode
  suspend active restartPolicy cleanPodPolicy successPolicy backoffLimit backoffLimitPerIndex maxFailedIndexes maxRetry maxRestarts
  activeDeadlineSeconds preRunningDeadlineSeconds maximumExecutionTimeSeconds ttlSecondsAfterFinished ttlSeconds terminationGracePeriodSeconds
  action event events exitCode timeout iteration operator values containerName type status succeededIndexes succeededCount
  restartStrategy startupPolicyOrder targetReplicatedJobs onJobFailureReasons onJobFailureMessagePatterns
  rayVersion submissionMode shutdownAfterJobFinishes policy jobStatus jobDeploymentStatus
  image imagePullPolicy containerPort mountPath claimName secretName medium sizeLimit resourceClaimName resourceClaimTemplateName key fieldPath
`);

/** Maps with keys of the user's choice, and values that are quantities or another object's labels. */
const MAPS = words('limits requests minResources nodeSelector clusterSelector');

const isValue = (value: unknown): boolean => typeof value !== 'object';

const only = (map: unknown, test: (key: string, value: unknown) => boolean): Fields =>
  Object.fromEntries(Object.entries(fields(map)).filter((entry) => test(...entry)));

const mapped = (map: unknown, change: (value: unknown) => unknown): Fields =>
  Object.fromEntries(Object.entries(fields(map)).map(([key, value]) => [key, change(value)]));

/** Of a Volcano plugin's arguments, those that name a task, as in `--master=head`. */
function pluginsOf({ plugins, tasks }: Fields): Fields {
  const namesTask = (argument: unknown): boolean =>
    list(tasks).some(({ name }) => name === /^--\w+=(.*)$/.exec(String(argument))?.[1]);
  return mapped(plugins, (given) => (Array.isArray(given) ? given.filter(namesTask) : []));
}

function keptOf(part: Fields, rules: TrimRules): Fields {
  const keptUnder = (key: string, value: unknown): unknown => {
    if (Array.isArray(value) && (PARTS.has(key) || VALUES.has(key))) return value.flatMap((item) => keptUnder(key, item) ?? []);
    if (!isFields(value)) return VALUES.has(key) ? value : undefined;
    if (key === 'plugins') return pluginsOf(part);
    if (key === 'metadata') {
      const isRead = (name: string): boolean => rules.labelKeys.has(name) || rules.annotationKeys.includes(name);
      const [labels, annotations] = [value.labels, value.annotations].map((map) => only(map, isRead));
      return only({ name: value.name, labels, annotations }, (_, one) => !isBlank(one));
    }
    if (key.endsWith('ReplicaSpecs')) return mapped(value, (replica) => keptOf(fields(replica), rules));
    if (MAPS.has(key)) return only(value, (_, one) => isValue(one));
    return PARTS.has(key) ? keptOf(value, rules) : undefined;
  };
  return only(
    Object.fromEntries(Object.entries(part).map(([key, value]) => [key, keptUnder(key, value)])),
    (_, kept) => kept !== undefined,
  );
}

/** A signed address has its secret in the query. */
function withoutCredentials(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname;
}

/** For a job or a child of one. Of its annotations, only those stay that Trainwatch reads. */
export function withoutSecrets(object: Fields, { links = [], ...names }: Ownership, rules: TrimRules): Fields {
  const metadata = fields(object.metadata);
  const isRead = (key: string, value: unknown): boolean =>
    rules.annotationKeys.includes(key) || Object.values(names).some((name) => name === value);
  const annotations = {
    ...only(metadata.annotations, isRead),
    ...Object.fromEntries(links.map(({ name, url }) => [ANNOTATIONS.linkPrefix + name, withoutCredentials(url)])),
  };
  return {
    ...object,
    metadata: { ...metadata, annotations: Object.keys(annotations).length > 0 ? annotations : undefined },
    spec: keptOf(fields(object.spec), rules),
  };
}
