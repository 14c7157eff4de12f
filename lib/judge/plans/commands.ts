// A step as a kubectl command.
import { kubectl, shellWord } from '@/lib/util/words';
import type { Step } from '@/lib/model/steps';

export function commandFor(step: Step, context: string | undefined): string {
  const { namespace, resource, name } = step.target;
  const run = (...words: string[]): string => kubectl(namespace, ...(context ? [`--context=${context}`] : []), ...words);
  const awaited = step.op === 'create' || step.op === 'patch' ? step.onceGone : undefined;
  // Not `delete --cascade=foreground`: Trainer creates a JobSet again while its TrainJob is being deleted.
  const wait = awaited?.length ? `${run('wait', '--for=delete', '--timeout=1h', ...awaited)} && ` : '';
  if (step.op === 'request' || step.op === 'create') {
    const dryRun = step.op === 'create' && step.isDryRun ? ['--dry-run=server'] : [];
    return step.body ? `${wait}printf '%s' ${shellWord(JSON.stringify(step.body))} | ${run('create', ...dryRun, '-f', '-')}` : '';
  }
  if (step.op === 'delete')
    return run('delete', `${resource}/${name}`, ...(step.force ? ['--force', '--grace-period=0'] : ['--wait=false']));
  const subresource = step.subresource ? [`--subresource=${step.subresource}`] : [];
  return (
    wait +
    run(
      'patch',
      `${resource}/${name}`,
      ...subresource,
      `--type=${Array.isArray(step.patch) ? 'json' : 'merge'}`,
      '-p',
      JSON.stringify(step.patch),
    )
  );
}
