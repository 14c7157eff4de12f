// Kueue's reasons are too coarse to tell whether the wait can end. Its messages do tell.

interface Outlook {
  canEnd: boolean;
  nextStep: string;
}

const FOR_ANY_FLAVOR: [RegExp, string][] = [
  [/Queue .{0,300}(doesn't|does not) exist/, 'The queue does not exist. Correct the queue-name label.'],
  [/Queue .{0,300}is (inactive|stopped)/, 'The queue is stopped or misconfigured. Ask its administrator, or use another queue.'],
  [/namespace doesn't match/, 'The ClusterQueue does not accept this namespace. Use another queue.'],
  [
    /unavailable in ClusterQueue/,
    'The queue has no quota for a resource that the job requests. Remove that request, or have it added.',
  ],
  [/LimitRange|resources validation failed/, "The job's resource requests are not valid here. Correct them."],
];

const FOR_ONE_FLAVOR: [RegExp, string][] = [
  [/maximum capacity/, 'The job is larger than its queue. Request fewer resources, or ask for more quota.'],
  [
    /doesn't match node affinity/,
    "The job selects nodes that its queue does not have. Change the job's nodeSelector or affinity, or use another queue.",
  ],
  [/untolerated taint/, "The job does not tolerate the taints of its queue's nodes. Add the toleration, or use another queue."],
  [
    /(doesn't|does not) support Topology/i,
    'No flavor of the queue supports the topology that the job asks for. Remove that request.',
  ],
];

const adviceIn = (table: [RegExp, string][], text: string): string | undefined =>
  table.find(([pattern]) => pattern.test(text))?.[1];

/** One message joins the reasons of every resource and flavor. The wait can end only if some flavor is just in use. */
export function outlookOf(message: string): Outlook | undefined {
  const general = adviceIn(FOR_ANY_FLAVOR, message);
  if (general) return { canEnd: false, nextStep: general };
  const reasons = message.split(/(?=insufficient |untolerated taint|flavor \S+ does)/i);
  const flavorOf = (reason: string): string | undefined => /flavor "?([\w.-]*\w)/i.exec(reason)?.[1];
  const ruledOut = new Set(reasons.filter((reason) => adviceIn(FOR_ONE_FLAVOR, reason)).map(flavorOf));
  if (reasons.some((reason) => reason.includes('insufficient unused quota') && !ruledOut.has(flavorOf(reason))))
    return { canEnd: true, nextStep: 'Wait: other jobs hold the quota.' };
  const nextStep = adviceIn(FOR_ONE_FLAVOR, message);
  return nextStep ? { canEnd: false, nextStep } : undefined;
}
