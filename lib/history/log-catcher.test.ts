import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { JobNotes } from './job-notes';
import { LogCatcher } from './log-catcher';

const failed = () => scene('pytorchjob-healthy-running').end('', 1).says('Failed');

test.each([
  ['the sampler is about to read them', failed(), { logsPending: true }, 'leftOver'],
  ['the sampler is done with the job', failed(), {}, 'lastLines'],
  [
    'their pods are going',
    failed().patch('Pod', '', { metadata: { deletionTimestamp: failed().ago(-30) } }),
    { logsPending: true },
    'lastLines',
  ],
])("a job's last lines wait behind other failures only if the sampler will bring them: %s", (_, one, more, priority) => {
  const priorities = [];
  const fleet = { onLogRead: () => {}, logs: { setPriority: (_, given) => priorities.push(given) } };
  const verdict = one.verdict();
  const notes = Object.assign(new JobNotes(verdict), { diagnosis: { ...verdict.diagnosis, ...more } });
  new LogCatcher(fleet).notice(notes, () => verdict);
  expect(priorities[0]).toBe(priority);
});
