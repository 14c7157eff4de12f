import { parseArgs } from 'node:util';

/** These share one fleet. */
export const FLEET_MEASURES = [
  'start',
  'protobuf',
  'page',
  'change',
  'churn',
  'flood',
  'upstream',
  'browser',
  'unrelated',
] as const;

/** Each of the others fills a control plane of its own. */
export const MEASURES = [
  ...FLEET_MEASURES,
  'scale',
  'largest',
  'idle',
  'clusters',
  'capacity',
  'team',
  'reviews',
  'admins',
  'open-job',
  'clean-up',
  'namespaces',
  'refused',
  'one-node',
  'evicted',
  'history',
  'report',
  'diagnosis',
  'mass-failure',
  'notify',
  'long-lines',
  'log-size',
  'dump-log',
] as const;

export type Measure = (typeof MEASURES)[number];

export interface Options {
  measures: Measure[];
  jobs: number;
  repeats: number;
  viewers: number;
  people: number;
  idleSeconds: number;
  /** Changes a second. */
  rate: number;
  churnSeconds: number;
  heapSeconds: number;
  hold: boolean;
}

const USAGE = `Usage: npm run bench -- [MEASURE…] [flags]

Measures, by default all: ${MEASURES.join(', ')}.

  --jobs N           Jobs of 10 pods (2000). The other sizes follow: 25 × as many unrelated pods and Events, fleets
                     of 1/4 and 2.5 × the size, one job of 2.5 × as many pods, 5 × as many finished jobs,
                     and a largest fleet of 7.5 × the size.
  --repeats N        Runs to take each median of (3).
  --viewers N        Viewers under churn (100).
  --people N         Different people under churn (500).
  --idle-seconds N   Length of each count while nothing changes (60). The measure "idle" counts 4 × as long.
  --rate N           Pod changes a second (200, less for a fleet too small to tell them apart). "flood" has 5 × as many.
  --churn-seconds N  Length of each run under churn (30).
  --heap-seconds N   Length of the browser's run (600).
  --hold             Measure nothing: fill the cluster, print its kubeconfig and wait for Ctrl-C. Enter turns churn on and off.`;

export function readOptions(args: string[]): Options {
  const text = { type: 'string' } as const;
  const flag = { type: 'boolean' } as const;
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      jobs: text,
      repeats: text,
      viewers: text,
      people: text,
      'idle-seconds': text,
      rate: text,
      'churn-seconds': text,
      'heap-seconds': text,
      hold: flag,
      help: flag,
    },
  });
  if (values.help) {
    console.log(USAGE);
    process.exit(0);
  }
  const unknown = positionals.find((name) => !MEASURES.some((measure) => measure === name));
  if (unknown) throw new Error(`There is no measure "${unknown}".\n\n${USAGE}`);

  const count = (name: keyof typeof values, fallback: number, least = 1, most = 3600): number => {
    const value = Number(values[name] ?? fallback);
    if (!Number.isInteger(value) || value < least || value > most)
      throw new Error(`--${name} takes a whole number from ${least} to ${most}.`);
    return value;
  };
  const jobs = count('jobs', 2000, 80, 15_000);
  return {
    measures: MEASURES.filter((measure) => positionals.length === 0 || positionals.includes(measure)),
    jobs,
    repeats: count('repeats', 3),
    viewers: count('viewers', 100),
    people: count('people', 500),
    idleSeconds: count('idle-seconds', 60),
    rate: count('rate', Math.min(200, Math.floor(jobs / 4))),
    churnSeconds: count('churn-seconds', 30),
    heapSeconds: count('heap-seconds', 600),
    hold: values.hold ?? false,
  };
}
