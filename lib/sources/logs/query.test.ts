import { expect, it } from 'vitest';
import { downloadName } from './download';
import { worker, workers } from './pods.fixture';
import { parseLogQuery } from './query';

const pods = [worker(0, { name: 'train-master-0', type: 'Master' }), ...workers(2)];
const parse = (search) => parseLogQuery(new URLSearchParams(search), pods);

it.each([
  ['', ['train-master-0', 'train-worker-0', 'train-worker-1']],
  ['type=Worker', ['train-worker-0', 'train-worker-1']],
  ['pod=train-worker-1&pod=train-worker-1&pod=of-another-job', ['train-worker-1']],
])('"%s" picks only pods of the job', (search, names) => {
  expect(parse(search).pods.map(({ name }) => name)).toEqual(names);
});

it.each([
  ['pod=of-another-job', 404, 'no pod named of-another-job'],
  ['pod=', 404, 'no pod named'],
  ['type=PS', 404, 'no pods of type PS'],
  ['container=nope', 404, 'no container named nope'],
  ['pod=train-worker-0&type=Worker', 400, 'not both'],
  ['tail=-1', 400, 'whole number'],
  ['tail=10001', 400, 'whole number'],
  ['follow=yes', 400, 'true or false'],
  ['follow=true&download=true', 400, 'never end'],
])('"%s" is refused', (search, status, message) => {
  expect(() => parse(search)).toThrow(expect.objectContaining({ status, message: expect.stringContaining(message) }));
});

it.each([
  ['train', '', 'train.log'],
  ['train', 'type=Worker', 'train-Worker.log'],
  ['train', 'pod=train-worker-1&container=main&previous=true', 'train-worker-1-main-previous.log'],
  ['../a"\r\nb', '', '_a_b.log'],
])('names the download of %j with "%s"', (job, search, name) => {
  expect(downloadName(job, parse(search))).toBe(name);
});
