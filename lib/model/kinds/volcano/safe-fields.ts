import { fields, list, type Fields } from '../../objects/loose';
import type { SafeFields } from '../../objects/safe-fields';

/** Of each plugin's arguments, those that name a task, as in `--master=head`. */
function plugins(spec: Fields): Fields {
  const namesTask = (argument: unknown): boolean =>
    list(spec.tasks).some(({ name }) => name === /^--\w+=(.*)$/.exec(String(argument))?.[1]);
  return Object.fromEntries(
    Object.entries(fields(spec.plugins)).map(([name, given]) => [name, Array.isArray(given) ? given.filter(namesTask) : []]),
  );
}

export const SAFE_FIELDS: SafeFields = {
  parts: 'tasks policies dependsOn',
  values: 'minAvailable minSuccess maxRetry action event events exitCode timeout iteration',
  cuts: { plugins },
};
