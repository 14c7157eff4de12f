import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import { chromium, expect, type LaunchOptions, type Page } from '@playwright/test';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** TRAINWATCH_CHROMIUM, else one on PATH, else Playwright's own. */
export function findChromium(): string | undefined {
  const chosen = process.env.TRAINWATCH_CHROMIUM;
  if (chosen) {
    if (!isExecutable(chosen)) throw new Error(`TRAINWATCH_CHROMIUM names ${chosen}, which is not an executable file.`);
    return chosen;
  }
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return [...NAMES.flatMap((name) => folders.map((folder) => join(folder, name))), chromium.executablePath()].find(isExecutable);
}

export function launchOptions(): LaunchOptions {
  const executablePath = findChromium();
  if (!executablePath) {
    throw new Error('No Chromium found. Put one on PATH, set TRAINWATCH_CHROMIUM, or run `npx playwright install chromium`.');
  }
  return { executablePath, args: ['--disable-gpu', '--disable-quic', '--font-render-hinting=none'] };
}

/** Runs axe on what the page shows now, in both themes. */
export async function expectAccessible(page: Page): Promise<void> {
  for (const colorScheme of ['dark', 'light'] as const) {
    await page.emulateMedia({ colorScheme });
    // Legacy mode opens no second tab for each run. It reaches frames of our own origin only, and we have no others.
    const { violations } = await new AxeBuilder({ page }).setLegacyMode().analyze();
    const found = violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    expect(found, `axe, ${colorScheme} theme`).toEqual([]);
  }
}

/** Collects uncaught errors and Content-Security-Policy violations. Expect it to be empty at the end of a test. */
export function watchForErrors(page: Page): string[] {
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => {
    if (/Content.Security.Policy/i.test(message.text())) errors.push(message.text());
  });
  return errors;
}
