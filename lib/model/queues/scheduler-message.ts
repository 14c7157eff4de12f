// Puts a message of kube-scheduler or of Volcano's scheduler into plain words. A part that is not recognised is kept as it is.
import { counted, joined } from '@/lib/util/words';

/** What a reason says of one node, and of several. `$1` stands for the pattern's first group. */
type Wording = readonly [reason: RegExp, ofOne: string, ofMany: string];

const has = (reason: RegExp, what: string): Wording => [reason, `has ${what}`, `have ${what}`];
const is = (reason: RegExp, what: string): Wording => [reason, `is ${what}`, `are ${what}`];
const doesNot = (reason: RegExp, what: string): Wording => [reason, `does not ${what}`, `do not ${what}`];

const WORDINGS: readonly Wording[] = [
  doesNot(/^Insufficient (\S+)$/, 'have enough free $1'),
  doesNot(/^node\(s\) resource fit failed$/, 'have enough free resources'),
  has(/^(?:Too many pods|node\(s\) pod number exceeded)$/, 'too many pods'),
  has(/^node\(s\) had (?:untolerated )?taint \{([^:]+): \}$/, 'the untolerated taint $1'),
  has(/^node\(s\) had (?:untolerated )?taint \{([^:]+): (.+)\}$/, 'the untolerated taint $1=$2'),
  has(/^node\(s\) had (?:untolerated taint\(s\)|taints that the pod didn't tolerate)$/, 'an untolerated taint'),
  is(/^node\(s\) were unschedulable$/, 'cordoned'),
  doesNot(/^node\(s\) didn't match (?:Pod's node affinity(?:\/selector)?|node selector)$/, 'match the node selector or affinity'),
  doesNot(/^node\(s\) didn't match pod (affinity|anti-affinity) rules$/, 'meet the pod $1 rules'),
  doesNot(/^node\(s\) didn't satisfy existing pods anti-affinity rules$/, "meet other pods' anti-affinity rules"),
  doesNot(/^node\(s\) didn't match pod topology spread constraints$/, 'meet the topology spread constraints'),
  doesNot(/^node\(s\) didn't have free ports for the requested pod ports$/, 'have the host ports free'),
  doesNot(
    /^node\(s\) (?:had volume node affinity conflict|didn't match PersistentVolume's node affinity)$/,
    "match a volume's node affinity",
  ),
  has(/^node\(s\) didn't find available persistent volumes to bind$/, 'no PersistentVolume to bind'),
  has(/^node\(s\) exceed max volume count$/, 'too many volumes'),
  [/^cannot allocate all claims$/, 'cannot allocate the ResourceClaims', 'cannot allocate the ResourceClaims'],
];

/** kube-scheduler says "available". Volcano says "unavailable", and its "0/N" also means that no node fits. */
const NO_NODE_FITS = /^(?:0\/(\d+)|all) nodes are (?:un)?available: (.+)$/;
/** The scheduler tried to make room and could not. That does not change why the pod does not fit. */
const NO_ROOM_MADE =
  /(?<!\.)\.+ (?:no new claims to deallocate, )?preemption: (?:0\/\d+ nodes are available: .*|not eligible due to preemptionPolicy=Never\.*$)/;
const GANG_NOT_READY =
  /^(?:-?\d+\/\d+ tasks in gang unschedulable: )?pod group is not ready, (\d+ \w+(?:, \d+ \w+)*)(?:; Pending: \d+ \w+(?:, \d+ \w+)*)?(?:\. Origin reason is ?[^\s:]*: (.+))?$/;
const WAITS_FOR_GANG = /^Pod \S+ can possibly be assigned to (\S+), once minAvailable is satisfied$/;

function aboutNodes(entry: string, total: number | undefined): string | undefined {
  const [, digits, reason = ''] = /^(\d+) (.+)$/.exec(entry) ?? [];
  if (digits === undefined) return undefined;
  const nodes = Number(digits);
  const who = nodes !== total ? counted(nodes, 'node') : nodes === 1 ? 'the only node' : `all ${nodes} nodes`;
  const wording = WORDINGS.find(([pattern]) => pattern.test(reason));
  if (!wording) return `${who} ${nodes === 1 ? 'reports' : 'report'} "${reason.replace(/^node\(s\) /, '')}"`;
  const [pattern, ofOne, ofMany] = wording;
  const words = reason.replace(pattern, nodes === 1 ? ofOne : ofMany);
  // "All 3 nodes do not" could be read as "not all do".
  return nodes === total && nodes > 1 && words.startsWith('do not ')
    ? `none of the ${nodes} nodes ${words.slice('do not '.length)}`
    : `${who} ${words}`;
}

function noNodeFits(message: string): string | undefined {
  const [, digits, rest] = NO_NODE_FITS.exec(message) ?? [];
  if (rest === undefined) return undefined;
  const [reasons = '', ...remarks] = rest
    .replace(NO_ROOM_MADE, '')
    .replaceAll(", that the pod didn't tolerate", '')
    .split(/(?<!\.)\.+ /);
  const total = digits === undefined ? undefined : Number(digits);
  // A node may give several reasons, so the numbers need not add up.
  const entries = reasons.split(/, (?=\d+ )/).sort((a, b) => parseInt(b) - parseInt(a));
  return [joined(entries.map((entry) => aboutNodes(entry, total) ?? entry)), ...remarks].join('; ');
}

function gangNotReady(message: string): string | undefined {
  const [, counts = '', origin] = GANG_NOT_READY.exec(message) ?? [];
  const needed = /\b(\d+) minAvailable/.exec(counts)?.[1];
  if (needed === undefined) return undefined;
  const existing = [...counts.matchAll(/\b(\d+) (?!minAvailable)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
  const shortage = existing > 0 && existing < Number(needed) ? ` and has only ${existing}` : '';
  const gang = `the gang needs ${counted(Number(needed), 'pod')} to be placed at once${shortage}`;
  return origin ? `${gang}, but ${noNodeFits(origin) ?? origin}` : gang;
}

/** Where Volcano has found room for a pod whose gang does not fit. */
export const nodeOfferedIn = (message: string): string | undefined => WAITS_FOR_GANG.exec(message)?.[1];

function waitsForGang(message: string): string | undefined {
  const node = nodeOfferedIn(message);
  return node && `a pod may fit on ${node}, but waits for the rest of its gang`;
}

/** A clause without a full stop. Undefined if the message has none of the known forms. */
export function restateSchedulerMessage(message: string): string | undefined {
  const text = message.trim().replace(/\.{1,2}$/, '');
  return noNodeFits(text) ?? gangNotReady(text) ?? waitsForGang(text);
}
