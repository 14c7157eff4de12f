// A step as a kubectl command.
import { kubectl, shellWord } from '@/lib/util/words';
import type { Step } from '@/lib/model/steps';

export function commandFor(step: Step, context: string | undefined): string {
  const { namespace, resource, name } = step.target;
  const run = (...words: string[]): string => kubectl(namespace, ...(context ? [`--context=${context}`] : []), ...words);
  if (step.op === 'request' || step.op === 'create') {
    const dryRun = step.op === 'create' && step.isDryRun ? ['--dry-run=server'] : [];
    // Not `delete --cascade=foreground`: Trainer creates a JobSet again while its TrainJob is being deleted.
    const wait =
      step.op === 'create' && step.onceGone ? `${run('wait', '--for=delete', '--timeout=1h', ...step.onceGone)} && ` : '';
    return step.body ? `${wait}printf '%s' ${shellWord(JSON.stringify(step.body))} | ${run('create', ...dryRun, '-f', '-')}` : '';
  }
  if (step.op === 'delete')
    return run('delete', `${resource}/${name}`, ...(step.force ? ['--force', '--grace-period=0'] : ['--wait=false']));
  const subresource = step.subresource ? [`--subresource=${step.subresource}`] : [];
  return run(
    'patch',
    `${resource}/${name}`,
    ...subresource,
    `--type=${Array.isArray(step.patch) ? 'json' : 'merge'}`,
    '-p',
    JSON.stringify(step.patch),
  );
}
