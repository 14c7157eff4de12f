// A step as a kubectl command.
import { kubectl, shellWord } from '../words';
import type { Step } from './steps';

export function commandFor(step: Step, context: string | undefined): string {
  const { namespace, resource, name } = step.target;
  const run = (...words: string[]): string => kubectl(namespace, ...(context ? [`--context=${context}`] : []), ...words);
  if (step.op === 'request' || step.op === 'create') {
    const dryRun = step.op === 'create' && step.isDryRun ? ['--dry-run=server'] : [];
    return step.body ? `printf '%s' ${shellWord(JSON.stringify(step.body))} | ${run('create', ...dryRun, '-f', '-')}` : '';
  }
  if (step.op === 'delete') {
    const manner = step.force ? ['--force', '--grace-period=0'] : [step.isAwaited ? '--cascade=foreground' : '--wait=false'];
    return run('delete', `${resource}/${name}`, ...manner);
  }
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
