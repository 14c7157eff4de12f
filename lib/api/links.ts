// Links to other tools.

export interface Link {
  name: string;
  url: string;
}

const MAX_URL_LENGTH = 4000;

/** Other braces stay as they are, as Grafana's addresses hold JSON. */
const PLACEHOLDER = /\{(cluster|namespace|job|pod|node|from|to|label:[^{}]+)\}/g;

export function isWebAddress(url: string): boolean {
  return url.length <= MAX_URL_LENGTH && /^https?:\/\//i.test(url) && URL.canParse(url);
}

export function placeholdersIn(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map(([, name = '']) => name);
}

/** Undefined if a value is missing, or the result is not a web address. */
export function fillLink(template: string, valueOf: (placeholder: string) => string | undefined): string | undefined {
  if (!placeholdersIn(template).every(valueOf)) return undefined;
  const url = template.replace(PLACEHOLDER, (_, name: string) => encodeURIComponent(valueOf(name) ?? ''));
  return isWebAddress(url) ? url : undefined;
}
