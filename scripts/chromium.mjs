import { existsSync, readFileSync } from 'node:fs';
import { fail, run } from './run.mjs';
import { importSource } from './setup.mjs';

/** Installs Chromium, unless the browser tests already find one. */
export async function ensureChromium() {
  const { findChromium } = /** @type {typeof import('../e2e/support/browser')} */ (await importSource('e2e/support/browser.ts'));
  const isRoot = process.getuid?.() === 0;
  // Ubuntu's package of that name only points to a snap.
  const isDebian = existsSync('/etc/os-release') && /^ID=debian$/m.test(readFileSync('/etc/os-release', 'utf8'));

  if (!findChromium() && isRoot && isDebian) {
    console.error("Installing Debian's Chromium…");
    const options = { variables: { DEBIAN_FRONTEND: 'noninteractive' } };
    await run('apt-get', ['update', '-qq'], options);
    await run('apt-get', ['install', '-qq', '-y', '--no-install-recommends', 'chromium', 'fonts-dejavu-core'], options);
  }
  if (!findChromium()) {
    console.error("Downloading Playwright's Chromium…");
    const systemLibraries = isRoot ? ['--with-deps'] : [];
    await run(process.execPath, [
      'node_modules/@playwright/test/cli.js',
      'install',
      '--no-shell',
      ...systemLibraries,
      'chromium',
    ]);
  }
  if (!findChromium()) {
    fail(
      'Chromium could not be installed. Install it (on Debian: sudo apt-get install chromium), or name one in TRAINWATCH_CHROMIUM.',
    );
  }
}
