import { defineConfig } from '@playwright/test';
import { launchOptions } from './e2e/support/browser';

export default defineConfig({
  testDir: 'e2e/browser',
  // Each file starts a control plane of its own. Much of their time is waiting, so two fit on two cores.
  workers: 2,
  timeout: 180_000,
  expect: { timeout: 30_000 },
  forbidOnly: Boolean(process.env.CI),
  reporter: 'list',
  use: {
    launchOptions: launchOptions(),
    viewport: { width: 1440, height: 900 },
    actionTimeout: 30_000,
    screenshot: 'only-on-failure',
  },
});
