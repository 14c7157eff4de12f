// Which of a Node's conditions report a problem. Anyone may add a type, and True is good for some and bad for others.
import { text, type Fields } from './loose';

/** The kubelet's `Ready`, and monitoring agents' such as `AcceleratedHardwareReady`. */
const GOOD_WHEN_TRUE = /(?<!Not)(Ready|Healthy)$/;

/** The kubelet's pressures, and the words in the types of node-problem-detector and of GPU health checks. */
const BAD_WHEN_TRUE =
  /Pressure|Problem|Unavailable|Unhealthy|Not(Ready|Healthy)|Deadlock|Read[Oo]nly|Corrupt|Frequent|Error|Fail|Fault|Missing|Xid|XID/;

/** Some types, such as `NeuronHealth`, do not say whether True is good or bad. The reason does. */
const BAD_REASON = /Unhealthy|NotHealthy|HasError/;

/** A type that says neither is left out: many only inform, and a guess would be a false alarm on every job. */
export function reportsProblem(condition: Fields): boolean {
  const type = text(condition.type) ?? '';
  if (type === 'Ready') return condition.status !== 'True';
  if (GOOD_WHEN_TRUE.test(type)) return condition.status === 'False';
  return condition.status === 'True' && (BAD_WHEN_TRUE.test(type) || BAD_REASON.test(text(condition.reason) ?? ''));
}
