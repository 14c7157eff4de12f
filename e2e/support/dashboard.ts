import { type Locator, type Page, test as base, expect } from '@playwright/test';
import { watchForErrors } from './browser';

/** Every test also fails on an uncaught error or a Content-Security-Policy violation. */
export const test = base.extend({
  page: async ({ page }, run) => {
    const errors = watchForErrors(page);
    await run(page);
    expect(errors).toEqual([]);
  },
});

type Scope = Pick<Page, 'locator' | 'getByRole' | 'getByTestId'>;

export const freshness = (scope: Scope): Locator => scope.getByTestId('freshness');

export const rows = (scope: Scope): Locator => scope.locator('[data-job]');

/** `fullName` is `NAMESPACE/NAME`. */
export const row = (scope: Scope, fullName: string): Locator => scope.locator(`[data-job]:has(a[title="${fullName}"])`);

/** The rows' `NAMESPACE/NAME`, from the top. */
export const rowNames = (scope: Scope): Promise<(string | null)[]> =>
  scope.locator('[data-job-link]').evaluateAll((links) => links.map((link) => link.getAttribute('title')));

export const button = (scope: Pick<Page, 'getByRole'>, name: string | RegExp): Locator =>
  scope.getByRole('button', { name, exact: true });

export const actionsOf = (scope: Pick<Page, 'getByRole'>): Locator => scope.getByRole('group', { name: 'Actions' });

export const menuItem = (scope: Pick<Page, 'getByRole'>, name: string): Locator =>
  scope.getByRole('menuitem', { name, exact: true });

/** Plans an action of the open job: by its button if it has one, and else from the menu. */
export async function jobAction(scope: Pick<Page, 'getByRole'>, name: string): Promise<void> {
  const menu = button(actionsOf(scope), 'Actions');
  const own = button(actionsOf(scope), name);
  await menu.waitFor();
  // As the job changes, an action moves between the two.
  await expect(async () => {
    if (await scope.getByRole('menu').isVisible()) await scope.getByRole('menu').press('Escape');
    if (await own.isVisible()) return own.click({ timeout: 3000 });
    await menu.click();
    await menuItem(scope, name).click({ timeout: 3000 });
  }).toPass({ timeout: 30_000 });
}

export async function openLive(page: Page, url: string): Promise<void> {
  await page.goto(url);
  await expect(freshness(page)).toHaveText('Live');
}

/** Headless tabs are all visible, so a test must say which are not. */
export function setHidden(page: Page, hidden: boolean): Promise<void> {
  return page.evaluate(
    (state) => {
      Object.defineProperty(document, 'visibilityState', { value: state, configurable: true });
      Object.defineProperty(document, 'hidden', { value: state === 'hidden', configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    },
    hidden ? 'hidden' : 'visible',
  );
}
