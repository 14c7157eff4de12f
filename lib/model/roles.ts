import type { Role } from './job';

const USUAL_NAMES: [Role, RegExp][] = [
  ['launcher', /launcher|submitter|^mpi-?master$/i],
  ['leader', /^(master|chief|head|leader|driver|coordinator)$/i],
  ['support', /^(ps|evaluator|scheduler|server|tuner(tracker|server))$|initializer$/i],
];

/** For replica types that the user names, and for pods whose job is not there to say. */
export function roleByName(type: string): Role {
  return USUAL_NAMES.find(([, pattern]) => pattern.test(type))?.[0] ?? 'worker';
}
