// How Next serves the routes. No cluster is needed: the server shows a dump.
import { once } from 'node:events';
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { createGunzip } from 'node:zlib';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startTrainwatch } from '../support/trainwatch';

// Relative, as the server must find it although Next changes the working directory.
const DUMP = 'lib/judge/cases/vcjob-stuck-completing/objects.json';
const JOB = '/api/jobs/vision/jobs.batch.volcano.sh/resnet';
const ACTION = `${JOB}/actions/clean-up`;
const JSON_BODY = { 'content-type': 'application/json' };

let server;
beforeAll(async () => void (server = await startTrainwatch(['serve', '--file', DUMP])));
afterAll(() => server.stop());

/** Sends the path as it is. `fetch` would tidy it first. */
async function open(method, path, headers = {}, { url } = server) {
  const sent = request(url, { method, path, headers, agent: false }).on('error', () => {});
  if (headers['content-length']) sent.flushHeaders();
  else sent.end();
  onTestFinished(() => void sent.destroy());
  return (await once(sent, 'response'))[0];
}

test.each([
  ['GET', '/api/nothing', {}, 404, 'not-found'],
  ['GET', '/nothing/at/all/', {}, 404, 'not-found'],
  ['GET', `${JOB}/nothing`, {}, 404, 'not-found'],
  ['GET', `${JOB}/actions/nothing`, {}, 404, 'not-found'],
  ['GET', '/api/jobs/vision/jobs.batch.volcano.sh/%ff', {}, 400, 'bad-request'],
  ['GET', '/api/jobs/%/jobs.batch.volcano.sh/resnet/actions/clean-up', {}, 400, 'bad-request'],
  ['GET', '/%ff', {}, 400, 'bad-request'],
  ['POST', '/api/jobs', JSON_BODY, 405, 'wrong-method'],
  ['POST', '/', JSON_BODY, 405, 'wrong-method'],
  ['POST', '/healthz', JSON_BODY, 405, 'wrong-method'],
  ['PROPFIND', JOB, {}, 405, 'wrong-method'],
  ['DELETE', JOB, {}, 405, 'wrong-method'],
  ['OPTIONS', '/api/stream', {}, 405, 'wrong-method'],
  ...['PUT', 'PATCH', 'DELETE', 'OPTIONS'].map((method) => [method, ACTION, JSON_BODY, 405, 'wrong-method']),
  ['POST', ACTION, { 'content-type': 'text/plain' }, 415, 'not-json'],
  ['POST', ACTION, JSON_BODY, 403, 'read-only'],
  // The body is never sent, so this passes only if the server does not wait for it.
  ['POST', ACTION, { ...JSON_BODY, 'content-length': '1000000000' }, 413, 'too-large'],
  ['POST', ACTION, { ...JSON_BODY, origin: 'http://other.example' }, 403, 'cross-origin'],
  ...['/', '/icon.svg', '/findings.html', '/_next/static/x.js', '/api/stream', '/metrics', ACTION].map((path) => [
    'GET',
    path,
    { host: 'other.example' },
    403,
    'wrong-host',
  ]),
])('%s %s with %j is a JSON error', async (method, path, headers, status, code) => {
  const response = await open(method, path, headers);
  expect({ status: response.statusCode, body: JSON.parse(await text(response)) }).toEqual({
    status,
    body: { error: { code, message: expect.any(String) } },
  });
  expect(response.headers).toMatchObject({ 'x-content-type-options': 'nosniff' });
});

test.each([
  ['/api/jobs/', {}],
  [`${JOB}/`, {}],
  [`${JOB}/yaml`, {}],
  [ACTION, {}],
  ['/findings.html', {}],
  ['/', { rsc: '1' }],
  ['/healthz', { host: 'other.example' }],
  ['/readyz', { host: 'other.example' }],
])('GET %s with %j is answered, with no redirect and one security policy', async (path, headers) => {
  const response = await open('GET', path, headers);
  expect(response.statusCode).toBe(200);
  expect(response.headersDistinct['content-security-policy']).toEqual([expect.stringContaining("frame-ancestors 'self'")]);
});

test.each([
  ['GET', '/api//jobs', '/api/jobs'],
  ['GET', '//api/jobs', '/api/jobs'],
  ['GET', '/api\\jobs', '/api/jobs'],
  ['GET', '//other.example/', '/other.example/'],
  ['GET', 'http://localhost/api/jobs', 'http://localhost/api/jobs'],
  ['POST', `/${ACTION}`, ACTION],
])('Next redirects %s %s with no data, and the guard stands at its target', async (method, path, location) => {
  const headers = { ...JSON_BODY, host: 'other.example' };
  const response = await open(method, path, headers);
  expect([response.statusCode, response.headers.location, await text(response)]).toEqual([308, location, location]);
  expect((await open(method, new URL(location, server.url).pathname, headers)).statusCode).toBe(403);
});

test.each([
  ['TRACE', JOB, 500, 'Internal Server Error'],
  ['TRACE', ACTION, 500, 'Internal Server Error'],
  ['PROPFIND', ACTION, 400, ''],
])('Next refuses %s %s itself, with no data', async (method, path, status, body) => {
  const response = await open(method, path, JSON_BODY);
  expect([response.statusCode, await text(response)]).toEqual([status, body]);
});

test.each([
  ['GET', '/api/jobs'],
  ['GET', ACTION],
  ['POST', ACTION],
])(
  'Next does not answer %s %s with an offer to change the protocol, closes the socket, and goes on serving',
  async (method, path) => {
    const { hostname, port } = new URL(server.url);
    let received = '';
    const socket = connect(Number(port), hostname).on('data', (chunk) => (received += chunk));
    onTestFinished(() => void socket.destroy());
    socket.write(`${method} ${path} HTTP/1.1\r\nHost: other.example\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n`);
    await once(socket, 'close');
    expect([received, (await open('GET', '/api/jobs')).statusCode]).toEqual(['', 200]);
  },
);

test("each of the page's scripts has the nonce of the policy, which is new for each request", async () => {
  const nonceOf = ({ headers }) => /'nonce-([^']+)'/.exec(headers['content-security-policy'])[1];
  const [page, other] = [await open('GET', '/', { 'x-nonce': 'mine' }), await open('GET', '/')];
  const scripts = (await text(page)).match(/<script[^>]*>/g);
  expect(scripts.length).toBeGreaterThan(2);
  expect(scripts.filter((script) => !script.includes(`nonce="${nonceOf(page)}"`))).toEqual([]);
  expect(nonceOf(other)).not.toBe(nonceOf(page));
});

test('Next compresses the stream, and each event arrives while the stream is open', async () => {
  const response = await open('GET', '/api/stream', { 'accept-encoding': 'gzip' });
  expect(response.headers).toMatchObject({ 'content-encoding': 'gzip', 'content-type': 'text/event-stream' });
  let events = '';
  response.on('error', () => {}).pipe(createGunzip().on('data', (chunk) => (events += chunk)));
  await expect.poll(() => events, { timeout: 30_000 }).toMatch(/^event: session\n[^]*event: jobs\n.*"resnet".*\n\n/);
});

test('the stream comes from its route file: a build with that file replaced answers with the replacement', async () => {
  const copy = mkdtempSync(join(tmpdir(), 'trainwatch-build-'));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const path of ['bin', 'dist', 'package.json']) cpSync(path, join(copy, path), { recursive: true });
  const built = (route) => join(copy, 'dist/.next/server/app', route, 'route.js');
  writeFileSync(built('api/stream'), `module.exports = require(${JSON.stringify(built('healthz'))});`);

  const changed = await startTrainwatch(['serve', '--file', DUMP], {}, join(copy, 'bin/trainwatch.js'));
  onTestFinished(() => changed.stop());
  const response = await open('GET', '/api/stream', {}, changed);
  expect(response.headers['content-type']).toMatch(/^text\/plain/);
  expect(await text(response)).toBe('ok\n');
});

test("no source file reaches into Next's private modules", () => {
  const inFolders = ['app', 'bin', 'components', 'e2e', 'lib', 'scripts'].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((name) => join(folder, name)),
  );
  const sources = [...inFolders, 'instrumentation.ts', 'proxy.ts', 'next.config.mjs'].filter((name) =>
    /\.(m?js|tsx?)$/.test(name),
  );
  expect(sources).toContain('app/api/stream/route.ts');
  expect(sources.filter((name) => /next\/dist|__NEXT[_]PRIVATE/.test(readFileSync(name, 'utf8')))).toEqual([]);
});

test('standard output holds JSON lines only, standard error holds our messages only, and SIGTERM exits with 0', async () => {
  const own = await startTrainwatch(['serve', '--file', DUMP]);
  await open('GET', '/api/stream', {}, own);
  await expect.poll(() => own.logs, { timeout: 30_000 }).toContainEqual(expect.objectContaining({ event: 'sync' }));
  expect(await own.stop()).toBe(0);
  expect(own.stdout().replace(/^\{.*\}\n/gm, '')).toBe('');
  expect(own.stderr()).toMatch(/^Showing the dump objects.json.*\nTrainwatch is at \S+\n/);
});
