import { mkdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import { expectAccessible } from '../support/browser';
import { button, freshness, row, test } from '../support/dashboard';
import { startTrainwatch } from '../support/trainwatch';

test('with no cluster and no sandbox, the page says that it is a recording, and why', async ({ page }, testInfo) => {
  const empty = testInfo.outputPath('empty');
  mkdirSync(empty, { recursive: true });
  const noPrograms = { PATH: empty, HOME: empty, XDG_CACHE_HOME: empty, KUBEBUILDER_ASSETS: '', MAMBA_EXE: '', CONDA_EXE: '' };
  const server = await startTrainwatch(['start'], noPrograms);
  try {
    await page.goto(server.url);
    await expect(freshness(page)).toHaveText('Snapshot');
    await expect(page.getByTestId('cluster')).toContainText(/Recording.*Read-only/);
    await expect(page.getByTestId('banner')).toContainText(
      /Example jobs, not a cluster\..*some are made up\. No cluster was found/,
    );
    await expect(button(row(page, 'vision/resnet'), 'Clean Up')).toBeDisabled();
    await expectAccessible(page);
    await row(page, 'vision/resnet').getByRole('link').click();
    await button(page.getByRole('group', { name: 'Actions' }), 'Clean Up').click();
    await expect(page.getByRole('dialog')).toContainText('Pods to delete');

    const { jobs } = await (await fetch(`${server.url}api/jobs`)).json();
    expect(jobs.filter(({ disagrees }) => disagrees).length).toBeGreaterThanOrEqual(6);
    const atFault = (job) => jobs.find(({ name }) => name === job).diagnosis?.pod;
    expect(['sft-70b', 'segment-xl'].map(atFault)).toEqual(['sft-70b-worker-2', 'segment-xl-worker-1']);
    await page.goto(`${server.url}?job=vision/pytorchjobs.kubeflow.org/segment-xl&tab=logs&pod=segment-xl-worker-1`);
    await expect(page.getByRole('log')).toContainText('CUDA out of memory');
  } finally {
    await server.stop();
  }
});
