import type { PrometheusSettings } from '@/lib/sources/prometheus/client';

export interface SignalSettings {
  /** The budget for reading logs in the background. Undefined is `--logs off`. */
  logRequestsPerSecond?: number;
  prometheus?: PrometheusSettings;
}
