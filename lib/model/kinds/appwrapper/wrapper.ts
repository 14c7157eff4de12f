// An AppWrapper's own fields, and the settings in its annotations.
import * as z from 'zod';
import { resourceType } from '../../objects/resources';
import { conditionList, readPart, type Condition } from '../../objects/schema';
import type { KubeObject } from '../../objects/types';

export const APP_WRAPPERS = resourceType('appwrappers', 'workload.codeflare.dev', 'AppWrapper');
export const WRAPPER_LABEL = 'workload.codeflare.dev/appwrapper';

const wrapperSpec = z.object({ suspend: z.boolean().default(false), managedBy: z.string().optional() });

const component = z.object({
  name: z.string().default(''),
  kind: z.string().default(''),
  podSets: z.array(z.object({ replicas: z.number().default(1) })).default([]),
});

const wrapperStatus = z.object({
  phase: z.string().default(''),
  resettingCount: z.number().default(0),
  conditions: conditionList,
  componentStatus: z.array(component).default([]),
});

export type Component = z.infer<typeof component>;

/** In seconds. These are the controller's defaults; its own configuration, which is not read, can change them. */
const DEFAULT_PERIODS = {
  admissionGracePeriodDuration: 60,
  warmupGracePeriodDuration: 300,
  failureGracePeriodDuration: 60,
  retryPausePeriodDuration: 90,
  forcefulDeletionGracePeriodDuration: 600,
  deletionOnFailureGracePeriodDuration: 0,
  successTTLDuration: 7 * 86_400,
};
const DEFAULT_RETRY_LIMIT = 3;

type Period = keyof typeof DEFAULT_PERIODS;

const annotation = (name: string): string => `workload.codeflare.dev.appwrapper/${name}`;

export const ANNOTATION_KEYS = [...Object.keys(DEFAULT_PERIODS), 'retryLimit'].map(annotation);

const UNIT_SECONDS: Partial<Record<string, number>> = { h: 3600, m: 60, s: 1, ms: 1e-3 };

/** A Go duration, such as `1h30m`. */
function secondsIn(duration: string): number | undefined {
  const parts = [...duration.matchAll(/(\d*\.\d+|\d+)(ms|h|m|s)/gy)];
  if (duration !== '0' && (duration === '' || parts.map(([part]) => part).join('') !== duration)) return undefined;
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (UNIT_SECONDS[unit] ?? 0), 0);
}

export interface Setting {
  value: number;
  isDefault: boolean;
}

export interface Wrapper extends z.infer<typeof wrapperSpec>, z.infer<typeof wrapperStatus> {
  retryLimit: Setting;
  period(name: Period): Setting;
  condition(type: string): Condition | undefined;
}

/** The controller takes its default in place of a malformed annotation. */
const setting = (value: number | undefined, byDefault: number): Setting => ({
  value: value ?? byDefault,
  isDefault: value === undefined,
});

export function readWrapper(job: KubeObject): Wrapper {
  const status = readPart(job, 'status', wrapperStatus);
  const limit = job.labels[annotation('retryLimit')] ?? '';
  return {
    ...readPart(job, 'spec', wrapperSpec),
    ...status,
    retryLimit: setting(/^-?\d+$/.test(limit) ? Math.max(0, Number(limit)) : undefined, DEFAULT_RETRY_LIMIT),
    period: (name) => setting(secondsIn(job.labels[annotation(name)] ?? ''), DEFAULT_PERIODS[name]),
    condition: (type) => status.conditions.find((one) => one.type === type),
  };
}

export function podsWantedBy(components: readonly Component[]): number {
  return components.flatMap(({ podSets }) => podSets).reduce((sum, { replicas }) => sum + replicas, 0);
}
