// `--fail-on`, for `check` and `wait`.
import { codesWhere, FINDING_CODES, type FindingCode } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import type { SignalSettings } from '@/lib/fleet/samples/settings';
import { usageError } from './flags';

export type JobTest = (job: JobSummary) => boolean;

const TESTS = new Map<string, JobTest>([
  ['disagreement', ({ disagrees }) => disagrees],
  ['notice', ({ findings }) => findings.some(({ severity }) => severity !== 'info')],
  ['failed', ({ state }) => state === 'Failed'],
  ...FINDING_CODES.map((code): [string, JobTest] => [code, ({ findings }) => findings.some((finding) => finding.code === code)]),
]);

export const failOnFlag = (fallback: string): { value: string; repeats: boolean; help: string } => ({
  value: 'WHAT',
  repeats: true,
  help: `Exit with 1 on: disagreement, notice (a warning or worse), failed, or a finding's code. Default: ${fallback}.`,
});

export const valuesOf = (given: readonly string[]): string[] =>
  given.flatMap((value) => value.split(',')).map((one) => one.trim());

const namedThatRestsOn = (source: 'logs' | 'gpuSamples', given: readonly string[]): FindingCode | undefined =>
  codesWhere(({ restsOn }) => restsOn === source).find((code) => valuesOf(given).includes(code));

const namesLogFinding = (given: readonly string[]): boolean => namedThatRestsOn('logs', given) !== undefined;

export const needsLogs = (given: readonly string[]): boolean => namesLogFinding(given) || valuesOf(given).includes('notice');

/** Whether a finding that was asked for by its code could not be looked for. */
export const namesUnreadSource = (given: readonly string[], failed: { gpus: boolean; logs: boolean }): boolean =>
  (failed.logs && namesLogFinding(given)) || (failed.gpus && namedThatRestsOn('gpuSamples', given) !== undefined);

/** A finding that can never be made would let every job pass. */
export function refuseUnseenFindings(given: readonly string[], { logRequestsPerSecond, prometheus }: SignalSettings): void {
  if (namesLogFinding(given) && !logRequestsPerSecond)
    throw usageError('--fail-on names a finding that comes from logs, so it cannot be used with --logs off.');
  const fromGpus = namedThatRestsOn('gpuSamples', given);
  if (fromGpus && !prometheus) throw usageError(`--fail-on ${fromGpus} needs --prometheus-url and a live cluster.`);
}

export function failOn(given: readonly string[], fallback: string): JobTest {
  const tests = (given.length > 0 ? valuesOf(given) : [fallback]).map((value) => {
    const test = TESTS.get(value);
    if (!test) throw usageError(`--fail-on must be disagreement, notice, failed or a finding's code, not "${value}".`);
    return test;
  });
  return (job) => tests.some((test) => test(job));
}
