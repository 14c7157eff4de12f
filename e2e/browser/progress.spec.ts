// What the list and the job's view say of recorded runs whose logs show only a part of their progress.
import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { row, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

const RUNS = [
  { run: 'gpu-healthy-hf-slow-steps', says: [/Step not known · loss 6\.682/], never: /Step 0|left/ },
  { run: 'gpu-healthy-lightning', says: [/Past epoch 1/], never: /40 of 40/ },
  { run: 'cpu-accelerate-healthy', says: [/At least step 303 of 5,000/], never: /left/ },
  { run: 'gpu-hf-hang-bar-only', says: [/A hang may not show/, /TQDM_POSITION=-1/], never: /Step 0/ },
  { run: 'gpu-lightning-hang-rich', says: [/Progress not known/, /process_position=1/], never: /advanced/ },
  { run: 'gpu-hf-hang', now: '2027-01-02T08:18:50Z', says: [/No step for 2 min, usually 10 s/], never: /stopped advancing/ },
  { run: 'cpu-hf-in-save-15-minutes', says: [/Saving a checkpoint: no step for 15 min/], never: /stopped advancing/ },
];

for (const { run, now, says, never } of RUNS) {
  test(run, async ({ page }) => {
    const folder = `lib/judge/diagnosis/runs/${run}`;
    const labelled = JSON.parse(readFileSync(`${folder}/run.json`, 'utf8'));
    const server = await startTrainwatch(['serve', '--file', `${folder}/dump`, '--now', now ?? labelled.now]);
    try {
      await page.goto(server.url);
      const listed = row(page, 'research/train');
      for (const words of says) await expect(listed).toContainText(words);
      await expect(listed).not.toContainText(never);
      await listed.getByRole('link').click();
      const training = page.getByRole('article', { name: 'Training', exact: true });
      for (const words of says) await expect(training).toContainText(words);
      await expectAccessible(page);
    } finally {
      await server.stop();
    }
  });
}
