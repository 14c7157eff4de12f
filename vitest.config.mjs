import { defineConfig } from 'vitest/config';
import { ISOLATED as env } from './scripts/isolated.mjs';

const resolve = { alias: { '@': import.meta.dirname } };

export default defineConfig({
  test: {
    projects: [
      {
        resolve,
        test: {
          name: 'unit',
          env,
          include: ['{lib,components,scripts}/**/*.test.{ts,tsx}'],
          testTimeout: 60_000,
          maxWorkers: '100%',
        },
      },
      {
        resolve,
        test: {
          name: 'cluster',
          env,
          include: ['e2e/cluster/**/*.test.ts'],
          testTimeout: 180_000,
          hookTimeout: 240_000,
          // Vitest gives up after a second, which a busy machine may need for one request.
          expect: { poll: { timeout: 45_000 } },
          // Most of their time is waiting, so two files at once fit on two cores.
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
    ],
  },
});
