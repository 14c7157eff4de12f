// What a copy takes over from the job that Run Again made it from.
import { ANNOTATIONS } from '@/lib/api/annotations';
import type { Subject } from '@/lib/model/subject';
import type { Origin, Run } from '@/lib/sources/dumps/recorded-run';
import { storyOf } from './periods';

/** Anyone can write the annotation. */
const NAME = /^[a-z0-9][a-z0-9.-]{0,252}$/;

export function originNamedBy({ job }: Subject): Origin | undefined {
  const name = job?.labels[ANNOTATIONS.copyOf];
  return name !== undefined && name !== job?.name && NAME.test(name) ? { name } : undefined;
}

/** The copy of a job that ended well is another run, and repeats nothing. */
export function originIn(run: Run | undefined, name: string, uid: string): Origin {
  const { endings = [], incidents = [], reached } = run ? storyOf(run) : {};
  const { fault } = endings.at(-1) ?? {};
  const open = fault && incidents.findLast(({ at, recoveredAt }) => at <= fault.at && recoveredAt === undefined);
  if (!open) return { name, uid };
  const { at, cause, finding, pod, node, blamesNode, fromLogs, of } = open;
  return { name, uid, fault: { at, cause, finding, pod, node, blamesNode, fromLogs }, faultOf: of, reached };
}
