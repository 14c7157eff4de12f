import { defineConfig } from '@playwright/test';
import base from '../../playwright.config';

export default defineConfig(base, {
  testDir: '.',
  outputDir: '../../test-results/screenshots',
  use: { viewport: { width: 1360, height: 850 }, deviceScaleFactor: 1.5 },
});
