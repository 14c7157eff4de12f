// What only logs or GPU samples can show. A row that lacks them may match without showing it.
import { FINDINGS, type FindingCode } from '@/lib/api/findings';
import type { JobSummary } from '@/lib/api/jobs';
import { named } from '@/lib/util/words';
import { codesNamed, type JobTest } from './fields';
import type { Term } from './parse';

export function findingsNamedBy({ field, values, isNegated }: Term): string[] {
  if (isNegated) return [];
  if (field === 'state') return values.includes('hung') ? ['training-stalled'] : [];
  return field === 'finding' ? values.flatMap((value) => (/^$|\*/.test(value) ? [] : codesNamed(field, value))) : [];
}

function lacksSamplesFor(term: Term): JobTest {
  if (term.field === 'cause') return ({ diagnosis }) => diagnosis?.logsPending === true;
  const sources = findingsNamedBy(term).map((code) => FINDINGS[code as FindingCode].restsOn);
  return ({ state, progress, gpusHeld, gpuUse }) =>
    state === 'Running' &&
    ((sources.includes('logs') && (!progress || progress.cannotTell !== undefined)) ||
      (sources.includes('gpuSamples') && gpusHeld > 0 && !gpuUse));
}

/** For a search that no job matches. */
export function doubtOnSamples(jobs: readonly JobSummary[], terms: readonly (Term & { matches: JobTest })[]): string | undefined {
  const tests = terms.map((term) => [lacksSamplesFor(term), term.matches]);
  const unknown = jobs.filter((job) => tests.every((either) => either.some((test) => test(job))));
  return unknown.length > 0 ? `${named(unknown)} may match: too little is known from logs or GPU samples.` : undefined;
}
