// The net under the tables: what a replica said last that looks like an error, and that its healthy peers did not say.
import { earliest, SECOND } from '@/lib/model/time';
import { LIKENESS } from './log/error-words';
import type { Quote } from './log/lines';
import { failureOf, type Member } from './members';
import { attributed, first, gap, type Scene } from './roots';
import { EXIT_WITHIN, isFollower, type Statement } from './statements';
import type { Suspect } from './suspect';

/** Errors this close to the last one are probably about the same thing. */
const ONE_BURST = 15 * SECOND;
/** Exits are dated in whole seconds. */
const AT_ONCE = 2 * SECOND;
const MAX_LINES = 3;
/** Each is compared with all the others, and thousands can have a termination message. */
const MAX_ASKED = 64;
const FAILED_BUILD = /Error building extension|Error compiling objects|torch_extensions\/\S{1,200}: cannot open shared/;
const OF_COMPILER = /[\d)]: (?:fatal )?error: |\bld: |nvcc fatal /;

/** Of errors that follow line upon line, the first is the cause. Gives each the number of that line. */
function startsOfCascades(lines: readonly Statement[]): Map<Statement, number> {
  const starts = new Map<Statement, number>();
  lines
    .toSorted((a, b) => a.lineNumber - b.lineNumber)
    .forEach((one, place, all) => {
      const before = all[place - 1];
      const follows = before && one.lineNumber - before.lineNumber <= 1 && gap(before, one) <= AT_ONCE;
      starts.set(one, (follows && starts.get(before)) || one.lineNumber);
    });
  return starts;
}

/** What the member said just before it ended, the likeliest line first. For a launcher, that includes what it relayed. */
function lastWordsOf(member: Member, { members, statements }: Scene): Statement[] {
  const own = statements.filter(({ source, about }) => source === member || about === member);
  const exit = own.find(({ role }) => role === 'exit');
  // What a process says after it has lost a peer is a result of that.
  const limit = own.find(({ role, facts }) => (role !== 'root' && role !== 'remark') || facts.code);
  const end = limit ?? failureOf(member);
  if (!end) return [];
  const following = new Set(statements.filter(isFollower).map(({ about }) => about));
  const healthy = members.filter((one) => one !== member && (!failureOf(one) || (following.has(one) && !following.has(member))));
  const usual = new Set(healthy.flatMap(({ log, role }) => (role === 'launcher' ? [] : (log?.errorForms ?? []))));
  const isAtTheEnd = (one: Statement): boolean =>
    (one.source === limit?.source ? one.lineNumber < limit.lineNumber : gap(one, end) >= -AT_ONCE) &&
    (gap(one, end) <= EXIT_WITHIN || one.quote.text === one.source.log?.lastLine?.text);
  const said = own.filter((one) => one.remark && !usual.has(one.remark.form) && isAtTheEnd(one)).reverse();
  const burst = said.filter((one) => gap(one, said[0] ?? end) <= ONE_BURST);
  // A launcher says which rank ended first.
  const worthOf = ({ remark, about }: Statement): number => 2 * (remark?.likeness ?? 0) + Number(exit?.about === about);
  const starts = startsOfCascades(burst);
  const startOf = (one: Statement): number => starts.get(one) ?? 0;
  burst.sort((a, b) => worthOf(b) - worthOf(a) || startOf(b) - startOf(a) || a.lineNumber - b.lineNumber);
  const forms = burst.map(({ remark }) => remark?.form);
  return burst.filter(({ remark }, place) => forms.indexOf(remark?.form) === place).slice(0, MAX_LINES);
}

function suspectOf(member: Member, scene: Scene): Suspect[] {
  // A Python program that started another one says which one failed.
  const failedChild = scene.statements.filter(
    ({ source, role, isException }) => source === member && role === 'exit' && isException,
  );
  const shownBy = [...lastWordsOf(member, scene), ...failedChild.slice(0, 1)];
  const [line] = shownBy;
  return line ? [{ cause: 'program-error', certainty: 'possible', ...attributed(line, scene), at: line.at, shownBy }] : [];
}

/** Of `member`, else of the first replica to fail and all that ended with the same words. */
export function byLastWords(scene: Scene, member: Member | undefined): Suspect | undefined {
  if (member) return suspectOf(member, scene)[0];
  const following = new Set(scene.statements.filter(isFollower).map(({ about }) => about));
  const failed = scene.members.filter((one) => failureOf(one) && !following.has(one));
  const firstEnd = { at: earliest(failed.map((one) => failureOf(one)?.at)) };
  const speakers = new Set(scene.statements.flatMap(({ source, remark, isException }) => (remark || isException ? source : [])));
  const asked = failed.filter((one) => speakers.has(one)).sort((a, b) => gap(failureOf(b) ?? {}, failureOf(a) ?? {}));
  const suspects = new Map(asked.slice(0, MAX_ASKED).map((one) => [one, suspectOf(one, scene)]));
  const ofFirst = [...suspects].flatMap(([one, own]) => (gap(firstEnd, failureOf(one) ?? {}) <= AT_ONCE ? own : []));
  const best = first(ofFirst, scene);
  const form = best?.shownBy[0]?.remark?.form;
  return first(
    [...suspects.values()].flat().filter(({ shownBy }) => shownBy[0]?.remark?.form === form),
    scene,
  );
}

/** Adds them to a suspect whose own lines give no reason: a command that was not found, an abort, a failed start of the ranks. */
export function withLastWords(suspect: Suspect, scene: Scene): Suspect {
  const { cause, signal, shownBy, member, alike } = suspect;
  const [line] = shownBy;
  const isOnlyCode = line?.role === 'root' && line.facts.code !== undefined;
  const speaker = isOnlyCode ? line.about : (line?.source ?? member ?? alike?.[0]);
  const lacksReason = cause === 'rendezvous' || signal === 'SIGABRT' || (cause === 'program-error' && !line);
  if (speaker && line?.isException && line.isUnlisted) {
    // A compiler or another child gives its reason before the exception that reports its failure.
    const earlier = lastWordsOf(speaker, scene).filter((one) => one.lineNumber < line.lineNumber);
    const origin = FAILED_BUILD.test(line.quote.text) && earlier.find(({ quote }) => OF_COMPILER.test(quote.text))?.quote;
    if (origin) return { ...suspect, shownBy: [{ ...line, origin }, ...shownBy.slice(1)] };
    const explained = earlier.filter(({ remark }) => remark?.likeness === LIKENESS.explained);
    return { ...suspect, shownBy: [...shownBy, ...explained.slice(0, 1)] };
  }
  if (!speaker || !(isOnlyCode || (lacksReason && line?.role !== 'root'))) return suspect;
  const words = lastWordsOf(speaker, scene).filter(({ remark }) => remark?.likeness !== LIKENESS.ending);
  // An abort after an error is how native code reports it.
  const isError = signal && (words[0]?.remark?.likeness ?? 0) >= LIKENESS.stated;
  const asError = isError && ({ cause: 'program-error', certainty: 'possible', signal: undefined } as const);
  return { ...suspect, ...asError, shownBy: [...words, ...shownBy] };
}

/** Its own last line, error or not: before its launcher's report of the exit, which ends in a row of dashes. */
export function lastLineOf(member: Member | undefined, { statements }: Scene): Quote | undefined {
  const exit = statements.find(({ source, role }) => source === member && role === 'exit');
  const line = exit ? exit.before : member?.log?.lastLine;
  return line && /\w/.test(line.text) ? line : undefined;
}
