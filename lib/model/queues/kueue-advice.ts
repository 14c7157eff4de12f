// Kueue's reasons are too coarse to tell whether the wait can end. Its messages do tell.

interface Outlook {
  /** Undefined where the message does not tell. */
  canEnd?: boolean;
  nextStep: string;
}

const FOR_ANY_FLAVOR: [RegExp, string][] = [
  [/Queue .{0,300}((doesn't|does not) exist|not found)/, 'The queue does not exist. Correct the queue-name label.'],
  [/Queue .{0,300}is (inactive|stopped)/, 'The queue is stopped or misconfigured. Ask its administrator, or use another queue.'],
  [/namespace doesn't match/, 'The ClusterQueue does not accept this namespace. Use another queue.'],
  [
    /unavailable in ClusterQueue/,
    'The queue has no quota for a resource that the job requests. Remove that request, or have it added.',
  ],
  [/LimitRange|resources validation failed/, "The job's resource requests are not valid here. Correct them."],
];

const FOR_ONE_FLAVOR: [RegExp, string][] = [
  [
    /maximum capacity|^insufficient quota for .{0,300} in ClusterQueue/,
    'The job is larger than its queue. Request fewer resources, or ask for more quota.',
  ],
  [
    /doesn't match node affinity/,
    "The job selects nodes that its queue does not have. Change the job's nodeSelector or affinity, or use another queue.",
  ],
  [/untolerated taint/, "The job does not tolerate the taints of its queue's nodes. Add the toleration, or use another queue."],
  [
    /(doesn't|does not) support Topology/i,
    'No flavor of the queue supports the topology that the job asks for. Remove that request.',
  ],
  [/does not contain the requested level/, "The queue's topology has no such level. Correct the job's topology annotation."],
  [/supports only Topology/i, "The queue's flavors need a topology. Add the job's topology annotation, or use another queue."],
  [/^flavor \S+ not found/, 'A ResourceFlavor of the queue does not exist. Ask its administrator, or use another queue.'],
];

/** Kueue says these both while other jobs are in the way, and of a job that is too large. */
const UNDECIDED: [RegExp, string][] = [
  [
    /allows? to fit/,
    'No part of the topology has room for it now. Check that one has enough nodes that suit the job, or relax its topology annotation.',
  ],
  [/no topology domains/, 'Check that some Ready nodes have the labels of the flavor and of every level of its topology.'],
  [
    /quota in cohort|borrowing limit/,
    "Compare the job's requests with the queue's quota and what it may borrow. It can start only if they fit within that.",
  ],
];

const adviceIn = (table: [RegExp, string][], text: string): string | undefined =>
  table.find(([pattern]) => pattern.test(text))?.[1];

const NEXT_POD_SET = /; (?=couldn't assign flavors to pod set )/;
const NEXT_REASON = /[,:] (?=insufficient |untolerated taint|flavor |borrowing limit|skipping flavor|(?:no )?topology )/i;

/** The reasons are of every resource and flavor. The wait can end only if some flavor is just in use. */
function outlookOfPodSet(message: string): Outlook | undefined {
  const reasons = message.split(NEXT_REASON);
  const flavorOf = (reason: string): string | undefined => /flavor "?([\w.-]*\w)/i.exec(reason)?.[1];
  const ruledOut = new Set(reasons.filter((reason) => adviceIn(FOR_ONE_FLAVOR, reason)).map(flavorOf));
  const open = reasons.filter((reason) => !ruledOut.has(flavorOf(reason)));
  if (open.some((reason) => reason.includes('insufficient unused quota for')))
    return { canEnd: true, nextStep: 'Wait: other jobs hold the quota.' };
  const undecided = adviceIn(UNDECIDED, open.join());
  if (undecided) return { nextStep: undecided };
  const nextStep = FOR_ONE_FLAVOR.find(([pattern]) => reasons.some((reason) => pattern.test(reason)))?.[1];
  return nextStep ? { canEnd: false, nextStep } : undefined;
}

/** A message has one part for each pod set that does not fit. Waiting helps only if it helps every one. */
export function outlookOf(message: string): Outlook | undefined {
  const general = adviceIn(FOR_ANY_FLAVOR, message);
  if (general) return { canEnd: false, nextStep: general };
  const parts = message.split(NEXT_POD_SET);
  const outlooks = parts.map(outlookOfPodSet);
  const never = outlooks.findIndex((outlook) => outlook?.canEnd === false);
  const podSet = parts.length > 1 && /pod set ([^\s:]+):/.exec(parts[never] ?? '')?.[1];
  if (podSet) return { canEnd: false, nextStep: `Pod set ${podSet} never fits. ${outlooks[never]?.nextStep}` };
  return outlooks.every((outlook) => outlook?.canEnd) ? outlooks[0] : outlooks.find((outlook) => !outlook?.canEnd);
}
