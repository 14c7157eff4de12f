import { expect, test } from 'vitest';
import { idIn } from '@/lib/api/paths';
import { dashboardAddress } from './dashboard-address';
import { readParentMessage } from './embedding';
import { changedSearch, jobViewChange } from './view';

test('a change sets and removes parameters, and leaves a job’s id readable', () => {
  expect(changedSearch('?q=a&state=Failed', { q: 'x & y', state: null, job: 'n/r/j' })).toBe('?q=x+%26+y&job=n/r/j');
  expect(changedSearch('?q=a', { q: '' })).toBe('');
  expect(() => changedSearch('', { ns: 'vision' })).toThrow(/Kubeflow/);
});

test('another job keeps the panel’s tab but not its pod, and closing drops both', () => {
  const search = '?q=a&job=n/r/one&tab=logs&pod=one-0&logSearch=oom&gridBy=node';
  const after = (id) => changedSearch(search, jobViewChange(search, id));
  expect(after('n/r/one')).toBe(search);
  expect(after('n/r/two')).toBe('?q=a&job=n/r/two&tab=logs');
  expect(after(undefined)).toBe('?q=a');
});

test('the Kubeflow dashboard’s address holds our view and its own namespace', () => {
  expect(dashboardAddress('/trainwatch/', '?state=Failed', 'vision')).toBe('/_/trainwatch/?state=Failed&ns=vision');
  expect(dashboardAddress('/trainwatch/', '', 'vision')).toBe('/_/trainwatch/?ns=vision');
});

test.each([null, 'text', { type: 'parent-connected', value: null }, { type: 'namespace-selected', value: 7 }])(
  'the message %j picks no namespace',
  (data) => {
    expect(readParentMessage(data)).toBeUndefined();
  },
);

test.each(['west', 'arn:aws:eks:eu:1:cluster/a,b'])('the id of a job on %s survives the address, also Kubeflow’s', (cluster) => {
  const job = idIn(cluster, 'n/r/j');
  const address = dashboardAddress('/trainwatch/', changedSearch('', { cluster, job }), 'n');
  expect(address).toContain(':n/r/j&');
  expect(Object.fromEntries(new URL(address, 'https://example.com').searchParams)).toEqual({ cluster, job, ns: 'n' });
});
