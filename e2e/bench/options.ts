import { parseArgs } from 'node:util';

/** In the order of the table. */
export const MEASURES = [
  'features',
  'start',
  'protobuf',
  'page',
  'change',
  'churn',
  'flood',
  'upstream',
  'browser',
  'unrelated',
  'scale',
  'largest',
  'idle',
  'team',
  'reviews',
  'admins',
  'open-job',
  'one-node',
  'evicted',
  'clean-up-one',
  'clean-up-all',
  'namespaces',
  'refused',
  'clusters',
  'capacity',
  'diagnosis',
  'log-cost',
  'mass-failure',
  'long-lines',
  'log-size',
  'dump-log',
  'notify',
  'history',
  'report',
] as const;

export const SMALL_JOBS = 80;
const USUAL = { jobs: 2000, repeats: 3, idleSeconds: 60, churnSeconds: 30, heapSeconds: 120 };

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
                     10 × as many records, and a largest fleet of 7.5 × the size.
  --repeats N        Runs to take each median of (3).
  --viewers N        Viewers under churn (100).
  --people N         Different people under churn (500).
  --idle-seconds N   Length of each count while nothing changes (60). The measure "idle" counts 4 × as long.
  --rate N           Pod changes a second (200, less for a fleet too small to tell them apart). "flood" has 5 × as many.
  --churn-seconds N  Length of each run under churn (30).
  --heap-seconds N   Length of the browser's run (120).
  --hold             Measure nothing: fill the cluster, print its kubeconfig and wait for Ctrl-C. Enter turns churn on and off.`;

/** At most how many times longer than usual the flags make a measure. */
export function slownessOf(options: Options): number {
  const names = Object.keys(USUAL) as (keyof typeof USUAL)[];
  return names.reduce((product, name) => product * Math.max(1, options[name] / USUAL[name]), 1);
}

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
  const jobs = count('jobs', USUAL.jobs, SMALL_JOBS, 15_000);
  return {
    measures: MEASURES.filter((measure) => positionals.length === 0 || positionals.includes(measure)),
    jobs,
    repeats: count('repeats', USUAL.repeats),
    viewers: count('viewers', 100),
    people: count('people', 500),
    idleSeconds: count('idle-seconds', USUAL.idleSeconds),
    rate: count('rate', Math.min(200, Math.floor(jobs / 4))),
    churnSeconds: count('churn-seconds', USUAL.churnSeconds),
    heapSeconds: count('heap-seconds', USUAL.heapSeconds),
    hold: values.hold ?? false,
  };
}
