// The chart's sign-in: a real oauth2-proxy with the arguments that Helm renders, and a stand-in OIDC provider.
import { tmpdir } from 'node:os';
import { expect } from '@playwright/test';
import { freePort } from '../../lib/sandbox/control-plane';
import { Workspace } from '../../lib/sandbox/workspace';
import { startCluster, waitFor } from '../support/cluster';
import { button, freshness, row, rowNames, rows, test } from '../support/dashboard';
import { installChart, renderChart, startContainer } from '../support/deploy';
import { CLIENT, OidcProvider } from '../support/oidc-provider';
import { findTools } from '../support/tools';

const EVERYTHING = { apiGroups: ['*'], resources: ['*'], verbs: ['*'] };
let cluster, provider, workspace, server, sidecar, url, values;

async function startSidecar(loginLifetime) {
  await sidecar?.kill();
  const { template } = await renderChart(cluster, { ...values, signIn: { ...values.signIn, loginLifetime } });
  const { args, env: variables } = template.spec.containers[1];
  const secret = { 'client-secret': CLIENT.secret, 'cookie-secret': 'a test secret of 32 bytes length' };
  const env = Object.fromEntries(variables.map(({ name, valueFrom }) => [name, secret[valueFrom.secretKeyRef.key]]));
  const onLoopback = args.map((arg) =>
    arg.replace('0.0.0.0:4180', new URL(url).host).replace('http://127.0.0.1:3000/', server.url),
  );
  sidecar = workspace.run((await findTools())['oauth2-proxy'], onLoopback, { env });
  await waitFor('oauth2-proxy', () => {
    if (!sidecar.isAlive()) throw new Error(sidecar.lastOutput());
    return fetch(`${url}ping`).catch(() => false);
  });
}

async function signIn(page, email, groups = '') {
  await page.getByLabel('Email').fill(email);
  await page.getByLabel('Groups').fill(groups);
  await button(page, 'Sign in').click();
  await expect(freshness(page)).toHaveText('Live');
}

test.beforeAll(async () => {
  workspace = new Workspace(tmpdir(), 'trainwatch-sign-in-');
  provider = await OidcProvider.start();
  cluster = await startCluster({ crds: ['pytorchjobs'], controllers: false });
  for (const [namespace, name] of Object.entries({ vision: 'resnet', speech: 'wav', secret: 'hidden' }))
    await cluster.addPyTorchJob({ namespace, name });
  url = `http://127.0.0.1:${await freePort()}/`;
  const claims = { groupsClaim: 'groups', userPrefix: 'oidc:', groupsPrefix: 'oidc:' };
  const signIn = { enabled: true, issuerUrl: provider.issuer, clientId: CLIENT.id, existingSecret: 'sign-in', ...claims };
  values = { url, signIn, actions: { enabled: true } };
  const chart = await installChart(cluster, values);
  await cluster.kubectl([
    '-n',
    'speech',
    'create',
    'rolebinding',
    'team',
    '--clusterrole=trainwatch-view',
    '--group=oidc:speech',
  ]);
  await cluster.grant('oidc:ana@example.com', [EVERYTHING], 'vision');
  await cluster.grant('oidc:boss@example.com', [EVERYTHING]);
  server = await startContainer(cluster, chart);
  await startSidecar('8h');
});

test.afterAll(async () => {
  await workspace?.close();
  await server?.stop();
  await cluster?.stop();
  provider?.close();
});

test('a person signs in, sees their own jobs live, and acts under their name', async ({ page }) => {
  const claimed = { 'x-forwarded-email': 'boss@example.com', 'x-forwarded-groups': 'speech' };
  expect((await fetch(`${url}api/jobs`, { headers: claimed })).status).toBe(401);
  await page.setExtraHTTPHeaders(claimed);
  await page.goto(url);
  await signIn(page, 'ana@example.com');
  await expect.poll(() => rowNames(page)).toEqual(['vision/resnet']);

  await cluster.endPod('vision', 'resnet-master-0', { at: Date.now() - 300_000 });
  await button(row(page, 'vision/resnet'), 'Complete').click();
  await button(page.getByRole('dialog'), /^Complete/)
    .first()
    .click();
  await expect.poll(async () => JSON.stringify(await cluster.list('events', 'vision'))).toContain('oidc:ana@example.com');
});

test('a group gives rights, and a login that has expired hides the jobs until the next one', async ({ page }) => {
  await page.goto(`${url}?namespace=speech`);
  await signIn(page, 'ben@example.com', 'other,speech');
  await expect.poll(() => rowNames(page)).toEqual(['speech/wav']);

  // A shorter lifetime ages the login without a race against the page's load.
  await startSidecar('1s');
  await expect(page.getByText('You are signed out')).toBeVisible({ timeout: 60_000 });
  await expect(rows(page)).toHaveCount(0);

  await page.context().clearCookies();
  await startSidecar('8h');
  await button(page, 'Sign in').click();
  await signIn(page, 'ben@example.com', 'speech');
  await expect.poll(() => rowNames(page)).toEqual(['speech/wav']);
  expect(page.url()).toBe(`${url}?namespace=speech`);
});
