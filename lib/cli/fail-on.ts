// `--fail-on`, for `check` and `wait`.
import { codesWhere, FINDING_CODES } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import type { ClusterChoice } from '@/lib/server/settings';
import { usageError, type Flags } from './flags';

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

export interface FailOn {
  values: string[];
  matches: JobTest;
  /** Whether it names, by its code, a finding that needs this source. */
  names: { logs: boolean; gpus: boolean };
}

export function failOnOf(
  flags: Flags<'fail-on'>,
  fallback: string,
  logRequestsPerSecond: number | undefined,
  clusters: readonly ClusterChoice[],
  /** The findings that --search names. They need their sources as much. */
  searched: readonly string[] = [],
): FailOn {
  const given = flags.words('fail-on').map((value) => value.trim());
  const values = given.length > 0 ? given : [fallback];
  const tests = values.map((value) => {
    const test = TESTS.get(value);
    if (!test) throw usageError(`--fail-on must be disagreement, notice, failed or a finding's code, not "${value}".`);
    return test;
  });
  const [fromLogs, fromGpus] = (['logs', 'gpuSamples'] as const).map((source) =>
    codesWhere(({ restsOn }) => restsOn === source).find((code) => [...values, ...searched].includes(code)),
  );
  const flagWith = (code: string): string => (values.includes(code) ? '--fail-on' : '--search');
  // A finding that can never be made would let every job pass.
  if (fromLogs && !logRequestsPerSecond)
    throw usageError(`${flagWith(fromLogs)} names a finding that comes from logs, so it cannot be used with --logs off.`);
  const blind = fromGpus && clusters.find(({ prometheus }) => !prometheus);
  if (blind)
    throw usageError(
      `${flagWith(fromGpus)} ${fromGpus} needs --prometheus-url ${clusters.length > 1 ? `for ${blind.name}` : 'and a live cluster'}.`,
    );
  return {
    values,
    matches: (job) => tests.some((test) => test(job)),
    names: { logs: Boolean(fromLogs), gpus: Boolean(fromGpus) },
  };
}
