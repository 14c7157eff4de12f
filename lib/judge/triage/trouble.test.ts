import { expect, test } from 'vitest';
import { finding, job } from './job.fixture';
import { troubleLines } from './trouble';

const diagnosis = { cause: 'disk-full', message: 'The disk is full.' };
const unknown = { cause: 'unknown', message: 'Nothing shows the cause.' };

test.each([
  ['a failure', { diagnosis }, ['diagnosis']],
  ['a failure that left pods behind', { diagnosis, findings: [finding('pods-kept-by-policy')] }, ['diagnosis', 'finding']],
  ['a hang', { diagnosis, findings: [finding('training-stalled')] }, ['finding', 'diagnosis']],
  ['a failure that is not recorded', { diagnosis, findings: [finding('failure-not-recorded')] }, ['finding', 'diagnosis']],
  ['a failure of unknown cause', { diagnosis: unknown }, ['diagnosis']],
  ['a hang of unknown cause', { diagnosis: unknown, findings: [finding('training-stalled')] }, ['finding']],
  ['a job that was not judged', { diagnosis, error: 'Malformed.' }, ['error', 'diagnosis']],
  ['a healthy job', {}, []],
])('the row of %s', (_, more, sources) => {
  expect(troubleLines(job('a', more)).map(({ source }) => source)).toEqual(sources);
});
