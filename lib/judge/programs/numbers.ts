const LOSS =
  /(?:^|[^\w/-])(?<!(?:val|valid|validation|eval|test|aux|best|balancing) )(?:(?:train|training|total|running|avg|mean|reduced_train|lm|mlm|sft|policy|act|actor\/pg)[_/])?loss(?:_step|\/train\/total)?['"]?(?:\s{0,3}[:=]\s{0,8}|\s{1,30})['"]?(?:tensor\()?([-+]?(?:nan(?=x{0,3}\b)|inf(?:inity)?\b|\d+(?:\.\d+)?(?:e[-+]?\d+)?))/i;

const NAN_GRADIENT = /grad(?:ient)?[ _]?norm['"]?\s{0,3}[:=]?\s{0,8}['"]?(?:tensor\()?-?nan\b/i;

export function numberOf(text: string | undefined): number | undefined {
  if (!text) return undefined;
  if (/^[-+]?nan$/i.test(text)) return NaN;
  if (/^[-+]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  const number = Number(text.replaceAll(',', ''));
  return Number.isFinite(number) ? number : undefined;
}

export const hasNanGradient = (line: string): true | undefined => NAN_GRADIENT.test(line) || undefined;

/** The training loss in a line. A validation loss and a loss scale are not it. */
export function lossIn(line: string): number | undefined {
  // verl has no total loss, and its actor's stays finite for a while.
  if (line.includes('critic/vf_loss:nan')) return NaN;
  const loss = numberOf(LOSS.exec(line)?.[1]);
  // The Hugging Face Trainer leaves NaN losses out of the mean that it logs, which leaves 0.
  return loss === 0 && hasNanGradient(line) ? NaN : loss;
}

/** Reads `18:50` and `2:23:45`. */
export function secondsOf(clock: string | undefined): number | undefined {
  return clock?.split(':').reduce((sum, part) => sum * 60 + Number(part), 0);
}
