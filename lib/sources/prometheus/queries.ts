// The queries for the metrics of NVIDIA's DCGM exporter. Each is for the whole fleet, and labels a series with `of_namespace`, `of_pod` and `measure`.
import { IDLE_FOR } from '@/lib/model/samples';
import { SECOND } from '@/lib/model/time';
import { CLUSTER_LABELS, HOST_LABELS } from './origins';
import { matchersIn } from './selector';

/** In the idle window: one every two minutes. With fewer, work could have gone unseen. */
const LEAST_SAMPLES = 15;
const LONGEST_SCRAPE_INTERVAL = '2m';
const IDLE_WINDOW = `${IDLE_FOR / SECOND}s`;

interface Metric {
  name: string;
  matchers?: string[];
  /** DCGM reports a missing value as a huge number. */
  valid: string;
  /** What the value is divided by. */
  unit: number;
}

/** Where a measure has two metrics, a site may export either. */
const METRICS = {
  use: [
    { name: 'DCGM_FI_DEV_GPU_UTIL', valid: '<= 100', unit: 100 },
    { name: 'DCGM_FI_PROF_GR_ENGINE_ACTIVE', valid: '<= 1', unit: 1 },
  ],
  // A MIG instance is given the power of its whole card, and a time slice its SM activity too.
  power: [{ name: 'DCGM_FI_DEV_POWER_USAGE', matchers: ['GPU_I_ID=""', 'vgpu=""'], valid: '> 0 < 10000', unit: 1 }],
  smActivity: [{ name: 'DCGM_FI_PROF_SM_ACTIVE', matchers: ['vgpu=""'], valid: '<= 1', unit: 1 }],
} satisfies Record<string, Metric[]>;
type Measure = keyof typeof METRICS;

const WORK_MEASURES = ['power', 'smActivity'] as const;
const MEASURES = ['use', ...WORK_MEASURES] as const;

/** No query puts two clusters' series together. */
const POD_LABELS = ['of_namespace', 'of_pod', ...CLUSTER_LABELS];
const POD = POD_LABELS.join();
const GPU = `${POD},UUID,gpu,GPU_I_ID`;

/** Without honorLabels, `pod` and `namespace` are the exporter's own. */
const withOwner = (series: string): string =>
  ['namespace', 'pod', 'exported_namespace', 'exported_pod'].reduce(
    (inner, label) => `label_replace(${inner},"of_${label.replace('exported_', '')}","$1","${label}","(.+)")`,
    series,
  );

const anyOf = (queries: readonly string[]): string => queries.map((query) => `(${query})`).join(' or ');
const labelled = (measure: string, query: string): string => `label_replace(${query},"measure","${measure}","","")`;

/** A new exporter pod starts new series, and the old ones linger for five minutes. */
const newestTimes = (selector: string): string => `topk by (${GPU}) (1, ${withOwner(`timestamp(${selector})`)})`;

export interface Queries {
  presentValues: string;
  /** Those of the use are for each GPU, with its host. */
  sampleTimes: string;
  peakUse: string;
  peaksPer(stepMs: number): string;
}

/** `clusterSelector` has the labels of one cluster's series. */
export function queriesFor(clusterSelector?: string): Queries {
  const ofCluster = matchersIn(clusterSelector);
  const selectorOf = ({ name, matchers = [] }: Metric): string => `${name}{${[...matchers, ...ofCluster].join()}}`;
  const ofEach = (measures: readonly Measure[], query: (selector: string, metric: Metric) => string): string =>
    anyOf(measures.map((measure) => labelled(measure, anyOf(METRICS[measure].map((one) => query(selectorOf(one), one))))));
  return {
    presentValues: ofEach(
      MEASURES,
      (selector, { valid, unit }) =>
        `max by (${GPU}) (${withOwner(`(${selector} ${valid})`)} and ${newestTimes(selector)}) / ${unit}`,
    ),
    sampleTimes: anyOf([
      ofEach(['use'], (selector) => `min by (${GPU},modelName,${HOST_LABELS.join()}) (${newestTimes(selector)})`),
      ofEach(WORK_MEASURES, (selector) => `min by (${POD}) (${newestTimes(selector)})`),
    ]),
    // The peak is over all of a pod's series, whichever exporter pod they came from. A missing value makes it too high to be idle.
    peakUse: ofEach(['use'], (selector, { unit }) =>
      [
        `max by (${POD}) (${withOwner(`max_over_time(${selector}[${IDLE_WINDOW}])`)}) / ${unit}`,
        `count by (${POD}) (${withOwner(`${selector} offset ${IDLE_WINDOW}`)})`,
        `min by (${POD}) (sum by (${GPU}) (${withOwner(`count_over_time(${selector}[${IDLE_WINDOW}])`)})) >= ${LEAST_SAMPLES}`,
      ].join(' and '),
    ),
    // A span that falls between two scrapes gets the earlier one.
    peaksPer: (stepMs) =>
      ofEach(WORK_MEASURES, (selector, { valid }) =>
        anyOf(
          [`max_over_time(${selector}[${stepMs / SECOND}s])`, `last_over_time(${selector}[${LONGEST_SCRAPE_INTERVAL}])`].map(
            (samples) => `max by (${POD}) (${withOwner(`(${samples} ${valid})`)})`,
          ),
        ),
      ),
  };
}

/** Tells the series of one measure of one pod from all others. */
export const keyOf = (labels: Record<string, string>): string =>
  [...POD_LABELS, 'measure'].map((label) => labels[label] ?? '').join('/');
