// Apart from the project's own, so that a plain `vitest` does not run what needs root.
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';

const root = join(import.meta.dirname, '../..');

export default defineConfig({
  root,
  resolve: { alias: { '@': root } },
  test: { include: ['e2e/node/*.test.ts'], testTimeout: 240_000, hookTimeout: 360_000 },
});
