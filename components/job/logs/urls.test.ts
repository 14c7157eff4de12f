import { expect, it } from 'vitest';
import { job } from '../jobs.fixture';
import { logsDownloadUrl, logUrl } from './urls';

const LOGS = 'api/jobs/ml/pytorchjobs.kubeflow.org/train/logs';

it('names the pods to download', () => {
  expect(logsDownloadUrl(job(), ['a', 'b&c'])).toBe(`${LOGS}?download=true&pod=a&pod=b%26c`);
});

it('asks for the whole job when the names would not fit in a URL', () => {
  expect(logsDownloadUrl(job(), Array(1024).fill('train-worker-1000'))).toBe(`${LOGS}?download=true`);
});

it('reads the orphans’ logs, not those of the live job of that name', () => {
  expect(logUrl(job({ id: `${job().id}/orphans` }), { pod: 'a', follow: false, tail: 0 })).toBe(
    `${LOGS}?pod=a&tail=0&orphans=true`,
  );
});
