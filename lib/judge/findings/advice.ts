// The next step that follows from the cluster's own words. In each table the first match wins, so the more specific come first.

type Table = readonly (readonly [words: RegExp, nextStep: string])[];

const SCHEDULE: Table = [
  [/persistentvolumeclaim .{0,300} not found/i, 'Create the PersistentVolumeClaim that the message names, or correct its name.'],
  [
    /unbound .{0,300}PersistentVolumeClaim|persistent volumes to bind/i,
    'A PersistentVolumeClaim is not bound. Read its Events, and check its StorageClass.',
  ],
  [
    /volume node affinity|volume zone/i,
    'Its volume is in a zone where no node fits the pod. Use another volume, or add a node there.',
  ],
  [
    /resource ?claim|device ?class|allocate all claims/i,
    'Its ResourceClaim cannot be allocated. Check the claim, its DeviceClass and the free devices.',
  ],
  [/Insufficient|Too many pods|resource fit/i, 'No node has room for it. Free or add capacity, or request fewer resources.'],
  [/anti-affinity|pod affinity|topology spread/i, 'No node satisfies its affinity or spread rules. Relax them, or add nodes.'],
  [/node affinity|node selector/i, 'No node matches its nodeSelector or affinity. Correct them, or add such a node.'],
  [/taint/i, 'The nodes have a taint that the pod does not tolerate. Add the toleration, or use other nodes.'],
  [/were unschedulable/i, 'The nodes are cordoned. Uncordon them, or wait for the maintenance to end.'],
];

const IMAGE: Table = [
  [/toomanyrequests|rate limit|\b429\b/i, 'The registry limits pulls. Add a pull secret with a higher limit, or use a mirror.'],
  [
    /unauthorized|denied|forbidden|authoriz|authentication|credentials|\b40[13]\b/i,
    "The registry refused the pull. Check the pull secret (imagePullSecrets), and the image's name.",
  ],
  [
    /no match for platform|no matching manifest/i,
    "The image is not built for this node's architecture. Build it for that, or use other nodes.",
  ],
  [/no space left/i, "The node's disk is full. Free space on it, or use a smaller image."],
  [
    /no such host|timeout|deadline exceeded|connection refused|x509|unreachable/i,
    'The node cannot reach the registry. Check its network, DNS and certificates.',
  ],
  [
    /not found|manifest unknown|invalid reference|InvalidImageName|parse image/i,
    'There is no such image. Correct its name and tag.',
  ],
];

const SET_UP: Table = [
  [
    /Multi-Attach/i,
    'The volume is ReadWriteOnce, and attached to another node. Use a ReadWriteMany volume, or keep its pods on one node.',
  ],
  [
    /(secret|configmap) .{0,300}not found|couldn't find key/i,
    'Create the Secret, ConfigMap or key that the message names, or correct its name.',
  ],
  [/\bDRA\b|dynamic resources|ResourceClaim/i, 'Check that the DRA driver that the message names runs on that node.'],
  [/runAsNonRoot/, "Set runAsUser in the pod's securityContext, or use an image that does not run as root."],
  [
    /sandbox|network|\bcni\b/i,
    "The node cannot set up the pod's sandbox. Check the network plugin or runtime that the message names.",
  ],
  [/volume|mount/i, 'Check the volume that the message names, and its CSI driver on that node.'],
];

const CREATE: Table = [
  [/quota/i, "The namespace's ResourceQuota refuses it. Free or raise the quota, or change the job's requests."],
  [/already exists/i, 'An object of the same name already exists. Delete that old object, or rename the job.'],
  [/serviceaccount|service account/i, 'Create the ServiceAccount that the message names, or correct its name.'],
  [/failed calling webhook/i, 'The admission webhook that the message names does not answer. Check its service.'],
  [/immutable/i, 'The change was refused as immutable. Undo it, or delete the job and submit it again.'],
  [
    /invalid|validation|required value|must /i,
    "Correct the field that the message names in the job's spec, and submit the job again.",
  ],
  [
    /webhook|denied|PodSecurity|forbidden/i,
    "An admission rule refuses it. Change the job's spec to meet the rule that the message names.",
  ],
  [/not found/i, 'Create the object that the message names, or correct its name.'],
];

const TOPICS = {
  schedule: { table: SCHEDULE, otherwise: "Read the scheduler's message. Free or add capacity, or request fewer resources." },
  image: { table: IMAGE, otherwise: "Check the image's name and tag, and the pull secret." },
  config: { table: SET_UP, otherwise: 'Fix what the message names.' },
  refused: { table: [], otherwise: "Check the node's devices and resources. The kubelet does not try this pod again." },
  create: { table: CREATE, otherwise: 'Fix what the message names.' },
} satisfies Record<string, { table: Table; otherwise: string }>;

export type Topic = keyof typeof TOPICS;

export function adviceOn(topic: Topic, words: string): string {
  const { table, otherwise } = TOPICS[topic];
  return table.find(([pattern]) => pattern.test(words))?.[1] ?? otherwise;
}
