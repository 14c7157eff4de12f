// How much a line that no table knows looks like an error, in any language's words.

const ANY =
  /err(?:or|no)|exception|fatal|critical|panic|fail|abort|assert|cannot|can't|could(?: not|n't)|unable|invalid|illegal|denied|refused|not (?:found|permitted|allowed|supported|enough|set\b|exist|recogni)|no such|unknown|unrecogni|unexpected|unsupported|unbound|undefined|unreachable|missing|mismatch|corrupt|timed out|too (?:many|large|long)|exceed|out of|read-only|required|must |giving up|severe|^\[?[EF]\d{3,4} |^\[[EF] |: [EF] /i;
const QUIET_LEVEL =
  /^\[?[IW]\d{3,4} |^\[[IW] |^.{0,80}\b(?<!=)(?:DEBUG|INFO|NOTICE|WARN|WARNING|[Ww]arning|level.{1,3}(?:debug|info|warn))\b|^.{0,30}: [IW] |Warning: /;
const ERROR_LEVEL =
  /^\[?[EF]\d{3,4} |^\[[EF] |^.{0,30}: [EF] |^.{0,100}\b(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC|level.{1,3}(?:error|fatal))\b|\b(?:[Ee]rror|[Ff]atal|panic)(?: ?:|\])|(?:Error|Exception): |Assertion [`']/;
/** What the C library and the shells say. */
const SYSTEM_ERROR =
  /no such (?:file|device|host)|not found|permission denied|not permitted|input\/output error|read-only file|stale file|cannot (?:allocate|open|execute)|too many open|connection (?:refused|timed out)|no route to|bad file descriptor|is unreachable|already in use|unbound variable|parameter not set|bad substitution/i;
/** A setting, a count or a path. */
const NO_STATEMENT =
  /^\s{0,40}["']?[\w./-]{1,200}["']?(?: ?[:=] ?| \.{3,80} |$)\S{0,200}$|\b(?:0|no|without) (?:errors?|fail)|(?:errors?|failed|failures)[:=] ?0\b/i;
const METRIC = /error(?: rate)?[:= ] ?\d{1,9}\.\d{1,20}(?![\d.])/i;
/** It says that something failed, which is known already. */
const ONLY_THE_END =
  /\b(?:exit(?:ed|ing)?(?: with)?(?: exit| error)? (?:code|status)|(?:job|training|run|command|process|script) (?:has )?failed[.!]?$)|^make.{0,4}: \*\*\*/i;
const STACK_FRAME =
  /^\s{0,20}(?:frame #\d|Exception raised from |at \S{1,300}[(:]|File "|raise |#\d{1,3} |@ |\d{1,3}: (?:0x|[\w<]{1,60}::)|\[ ?\d{1,3}\] \S{0,300}[([]|\/\S{1,300}\.go:\d|\.\.\. \d{1,4} more|goroutine \d|[\^~]{3})|\] {1,9}(?:File "|raise )|^\S{1,300}\((?:0x|\{0x|\.\.\.|\)$)/;

export const isStackFrame = (text: string): boolean => STACK_FRAME.test(text);

export const isPlainSentence = (text: string): boolean =>
  /(?: [a-z']{1,20}){3}/.test(text) && !QUIET_LEVEL.test(text) && !isStackFrame(text);

/** A line only tells of the end, or has a word such as "failed", or an error's level or form, or also says what went wrong. */
export const LIKENESS = { none: 0, ending: 1, hinted: 2, stated: 3, explained: 4 };

export function likenessToError(text: string): number {
  if (!ANY.test(text) || QUIET_LEVEL.test(text) || isStackFrame(text)) return LIKENESS.none;
  const isStated = ERROR_LEVEL.test(text);
  if (text.startsWith('+') || METRIC.test(text) || (!isStated && NO_STATEMENT.test(text))) return LIKENESS.none;
  if (SYSTEM_ERROR.test(text)) return LIKENESS.explained;
  if (ONLY_THE_END.test(text)) return LIKENESS.ending;
  return isStated ? LIKENESS.stated : LIKENESS.hinted;
}

/** The same for two lines that differ only in their times, counts and addresses. */
export const formOf = (text: string): string =>
  text
    .slice(0, 400)
    .replace(/0x[\da-f]+|\d+/g, '')
    .slice(0, 160);
