#!/usr/bin/env node
import { existsSync } from 'node:fs';

const main = new URL('../dist/cli/main.js', import.meta.url);

if (existsSync(main)) {
  await import(main.href);
} else {
  console.error('trainwatch: it has not been built. Run "npm ci" and "npm run build" in its folder.');
  process.exit(2);
}
