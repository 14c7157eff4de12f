// The next step that follows from the cluster's own words. In each table the first match wins, so the more specific come first.

export type Table = readonly (readonly [words: RegExp, nextStep: string])[];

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
  [
    /failed quota: .{0,300}must specify/,
    "The namespace's ResourceQuota needs those requests or limits on every container. Set them.",
  ],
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
  image: { table: IMAGE, otherwise: "Check the image's name and tag, and the pull secret." },
  config: { table: SET_UP, otherwise: 'Fix what the message names.' },
  refused: { table: [], otherwise: "Check the node's devices and resources. The kubelet does not try this pod again." },
  create: { table: CREATE, otherwise: 'Fix what the message names.' },
} satisfies Record<string, { table: Table; otherwise: string }>;

export type Topic = keyof typeof TOPICS;

export const adviceIn = (table: Table, words: string): string | undefined => table.find(([pattern]) => pattern.test(words))?.[1];

export function adviceOn(topic: Topic, words: string): string {
  const { table, otherwise } = TOPICS[topic];
  return adviceIn(table, words) ?? otherwise;
}
