const LOSS =
  /(?:^|[^\w/-])(?<!(?:val|valid|validation|eval|test|aux|best|balancing) )(?:(?:train|training|total|running|avg|mean|reduced_train)[_/])?loss(?:_step)?['"]?(?:\s{0,3}[:=]\s{0,8}|\s{1,8})['"]?(?:tensor\()?([-+]?(?:nan\b|inf(?:inity)?\b|\d+(?:\.\d+)?(?:e[-+]?\d+)?))/i;

export function numberOf(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^[-+]?nan$/i.test(text)) return NaN;
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const number = Number(text.replaceAll(',', ''));
  return Number.isFinite(number) ? number : undefined;
}

/** The training loss in a line. A validation loss and a loss scale are not it. */
export function lossIn(line: string): number | undefined {
  return numberOf(LOSS.exec(line)?.[1]);
}

/** Reads `18:50` and `2:23:45`. */
export function secondsOf(clock: string | undefined): number | undefined {
  return clock?.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
}
