// The queries for the metrics of NVIDIA's DCGM exporter. Each is for the whole fleet, and labels a series with `of_namespace`, `of_pod` and `measure`.
import { IDLE_FOR } from '@/lib/model/samples';
import { SECOND } from '@/lib/model/time';

/** In the idle window: one every two minutes. With fewer, work could have gone unseen. */
const LEAST_SAMPLES = 15;
const LONGEST_SCRAPE_INTERVAL = '2m';
const IDLE_WINDOW = `${IDLE_FOR / SECOND}s`;

interface Metric {
  selector: string;
  /** DCGM reports a missing value as a huge number. */
  valid: string;
  /** What the value is divided by. */
  unit: number;
}

/** Where a measure has two metrics, a site may export either. */
const METRICS = {
  use: [
    { selector: 'DCGM_FI_DEV_GPU_UTIL', valid: '<= 100', unit: 100 },
    { selector: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE', valid: '<= 1', unit: 1 },
  ],
  // A MIG instance is given the power of its whole card, and a time slice its SM activity too.
  power: [{ selector: 'DCGM_FI_DEV_POWER_USAGE{GPU_I_ID="",vgpu=""}', valid: '> 0 < 10000', unit: 1 }],
  smActivity: [{ selector: 'DCGM_FI_PROF_SM_ACTIVE{vgpu=""}', valid: '<= 1', unit: 1 }],
} satisfies Record<string, Metric[]>;
type Measure = keyof typeof METRICS;

const WORK_MEASURES = ['power', 'smActivity'] as const;
const MEASURES = ['use', ...WORK_MEASURES] as const;

const POD = 'of_namespace, of_pod';
const GPU = `${POD}, UUID, gpu, GPU_I_ID`;

/** Without honorLabels, `pod` and `namespace` are the exporter's own. */
const withOwner = (series: string): string =>
  ['namespace', 'pod', 'exported_namespace', 'exported_pod'].reduce(
    (inner, label) => `label_replace(${inner},"of_${label.replace('exported_', '')}","$1","${label}","(.+)")`,
    series,
  );

const anyOf = (queries: readonly string[]): string => queries.map((query) => `(${query})`).join(' or ');
const ofEither = (measure: Measure, query: (metric: Metric) => string): string => anyOf(METRICS[measure].map(query));
const labelled = (measure: string, query: string): string => `label_replace(${query},"measure","${measure}","","")`;
const ofEach = (measures: readonly Measure[], query: (metric: Metric) => string): string =>
  anyOf(measures.map((measure) => labelled(measure, ofEither(measure, query))));

/** A new exporter pod starts new series, and the old ones linger for five minutes. */
const newestTimes = ({ selector }: Metric): string => `topk by (${GPU}) (1, ${withOwner(`timestamp(${selector})`)})`;

export const PRESENT_VALUES = ofEach(
  MEASURES,
  (metric) =>
    `max by (${GPU}) (${withOwner(`(${metric.selector} ${metric.valid})`)} and ${newestTimes(metric)}) / ${metric.unit}`,
);

export const SAMPLE_TIMES = ofEach(MEASURES, (metric) => `min by (${POD}, modelName) (${newestTimes(metric)})`);

/** The peak is over all of a pod's series, whichever exporter pod they came from. A missing value makes it too high to be idle. */
export const PEAK_USE = ofEach(['use'], ({ selector, unit }) =>
  [
    `max by (${POD}) (${withOwner(`max_over_time(${selector}[${IDLE_WINDOW}])`)}) / ${unit}`,
    `count by (${POD}) (${withOwner(`${selector} offset ${IDLE_WINDOW}`)})`,
    `min by (${POD}) (sum by (${GPU}) (${withOwner(`count_over_time(${selector}[${IDLE_WINDOW}])`)})) >= ${LEAST_SAMPLES}`,
  ].join(' and '),
);

/** A span that falls between two scrapes gets the earlier one. */
export const peaksPer = (stepMs: number): string =>
  ofEach(WORK_MEASURES, ({ selector, valid }) =>
    anyOf(
      [`max_over_time(${selector}[${stepMs / SECOND}s])`, `last_over_time(${selector}[${LONGEST_SCRAPE_INTERVAL}])`].map(
        (samples) => `max by (${POD}) (${withOwner(`(${samples} ${valid})`)})`,
      ),
    ),
  );

/** Tells the series of one measure of one pod from all others. */
export const keyOf = ({ of_namespace, of_pod, measure }: Record<string, string>): string =>
  `${of_namespace}/${of_pod}/${measure}`;
