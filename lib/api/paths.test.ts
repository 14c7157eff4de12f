import { expect, test } from 'vitest';
import { jobId, jobUrl, parseJobId } from './paths';

const JOB = { namespace: 'ml', resource: 'jobs.batch', name: 'a', orphans: true };

test.each([undefined, 'prod', 'arn:aws:eks:eu:1:cluster/x', 'ana@kind', '50% & more?', '集群'])(
  'an id gives back the cluster %s',
  (cluster) => {
    const ref = parseJobId(jobId({ ...JOB, cluster }));
    expect(ref).toEqual({ ...JOB, cluster });
    expect(new URL(jobUrl(ref), 'http://localhost').searchParams.get('cluster')).toBe(cluster ?? null);
  },
);

test('a colon in the name of a job is no cluster', () => {
  expect(parseJobId('ml/jobs.batch/a:b')).toEqual({ ...JOB, name: 'a:b', orphans: false });
});
