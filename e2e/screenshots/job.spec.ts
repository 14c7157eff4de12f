import { expect, test } from '@playwright/test';
import { startTrainwatch } from '../support/trainwatch';

const PRETRAIN = 'llm/pytorchjobs.kubeflow.org/pretrain-13b';

/** The file, the view, the window's height, and text that shows when the view is ready. */
const PICTURES = [
  ['diagnosis', 'vision/pytorchjobs.kubeflow.org/segment-xl', 760, 'CUDA out of memory'],
  ['hung', 'llm/pytorchjobs.kubeflow.org/sft-70b', 960, 'gpu-53;'],
  ['replicas', `${PRETRAIN}&tab=replicas&pod=pretrain-13b-worker-137`, 680, '243 Running'],
] as const;

let server;

test.beforeAll(async () => {
  server = await startTrainwatch(['sandbox', '--log-rate', '50']);
});

test.afterAll(() => server?.stop());

for (const [name, view, height, ready] of PICTURES) {
  test(`a job: ${name}`, async ({ page }) => {
    await page.setViewportSize({ width: 1360, height });
    await page.goto(`${server.url}?job=${view}`);
    const panel = page.getByRole('region', { name: 'Job', exact: true });
    await expect(panel).toContainText(ready);
    await panel.screenshot({ path: `docs/images/job-${name}.png`, animations: 'disabled' });
  });
}
