import { fields, list, type Fields } from './loose';

export const DEFAULT_ACCELERATORS = [
  '*/gpu',
  'nvidia.com/mig-*',
  'gpu.intel.com/*',
  'google.com/tpu',
  'aws.amazon.com/neuron',
  'habana.ai/gaudi',
  'huawei.com/Ascend*',
];

export function acceleratorPattern(globs: readonly string[]): RegExp {
  const escape = (literal: string): string => literal.replace(/[^\w/-]/g, '\\$&');
  return new RegExp(`^(${globs.map((glob) => glob.split('*').map(escape).join('.*')).join('|')})$`);
}

const SCALES: Partial<Record<string, number>> = { '': 1, m: 1e-3, k: 1e3, M: 1e6, Ki: 1024, Mi: 1024 ** 2 };

function quantity(value: unknown): number {
  if (typeof value !== 'string' && typeof value !== 'number') return 0;
  const [, digits, suffix = ''] = /^([\d.]+(?:e\d+)?)(\w*)$/.exec(String(value)) ?? [];
  const amount = Number(digits) * (SCALES[suffix] ?? 0);
  return Number.isFinite(amount) ? amount : 0;
}

/** A limit with no request is the request. */
function requestsOf(container: Fields): Fields {
  const { limits, requests } = fields(container.resources);
  return { ...fields(limits), ...fields(requests) };
}

/** Counts as the scheduler does: sidecars add to all that start after them, and other init containers run one at a time. */
export function acceleratorsOf(podSpec: Fields, pattern: RegExp): number {
  const main = list(podSpec.containers).map(requestsOf);
  const init = list(podSpec.initContainers).map((container) => ({
    requests: requestsOf(container),
    isSidecar: container.restartPolicy === 'Always',
  }));
  const names = new Set([...main, ...init.map(({ requests }) => requests)].flatMap((requests) => Object.keys(requests)));
  let total = 0;
  for (const name of names) {
    if (!pattern.test(name)) continue;
    let sidecars = 0;
    let initPeak = 0;
    for (const { requests, isSidecar } of init) {
      initPeak = Math.max(initPeak, sidecars + quantity(requests[name]));
      if (isSidecar) sidecars += quantity(requests[name]);
    }
    const running = main.reduce((sum, requests) => sum + quantity(requests[name]), sidecars);
    total += Math.max(initPeak, running) + quantity(fields(podSpec.overhead)[name]);
  }
  return total;
}
