// Debian's real Alertmanager, alone and on loopback, with a receiver that keeps what it is sent.
import { cpSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { freePort } from '../../lib/sandbox/control-plane';
import { waitFor } from '../../lib/sandbox/waiting';
import { Workspace, type Program } from '../../lib/sandbox/workspace';
import { ALERTMANAGER, findDebianProgram } from './debian';
import { startReceiver, type Receiver } from './receiver';

export interface Alert {
  labels: Record<string, string>;
  annotations: Record<string, string>;
  startsAt: string;
  endsAt: string;
  generatorURL: string;
}

/** As a webhook of Alertmanager's gets it. */
export type ReceivedAlert = Alert & { status: 'firing' | 'resolved'; at: number };

type Body = { alerts?: (Alert & Pick<ReceivedAlert, 'status'>)[] };

export interface Alertmanager {
  /** For `--alertmanager-url`. */
  url: string;
  receiver: Receiver<Body>;
  /** What its receiver has got so far, of the alerts that have these labels. */
  received(labels?: Record<string, string>): ReceivedAlert[];
  /** Waits until its receiver has got such an alert. */
  waitForAlert(labels: Record<string, string>, status?: ReceivedAlert['status']): Promise<ReceivedAlert>;
  /** The alerts that it holds as firing. */
  firing(): Promise<Alert[]>;
  /** It forgets its alerts. `start` brings it back at the same address. */
  kill(): Promise<void>;
  start(): Promise<void>;
  stop(): Promise<void>;
}

/** Each alert is passed on by itself, and at once. */
const eachAtOnce = (url: string): string =>
  JSON.stringify({
    route: { receiver: 'test', group_by: ['...'], group_wait: '0s', group_interval: '1s', repeat_interval: '4h' },
    receivers: [{ name: 'test', webhook_configs: [{ url }] }],
  });

/** `configFor` gets the receiver's address, and gives the text of the configuration. */
export async function startAlertmanager(configFor = eachAtOnce): Promise<Alertmanager> {
  const path = await findDebianProgram(ALERTMANAGER);
  const receiver = await startReceiver<Body>();
  const workspace = new Workspace(tmpdir(), 'trainwatch-alertmanager-');
  for (const name of readdirSync(dirname(path)).filter((one) => one.endsWith('.tmpl')))
    cpSync(join(dirname(path), name), join(workspace.folder, name));
  writeFileSync(join(workspace.folder, 'config.yml'), configFor(receiver.url));
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const flags = [
    '--config.file=config.yml',
    '--storage.path=data',
    '--cluster.listen-address=',
    `--web.listen-address=${address}`,
  ];
  let program: Program | undefined;

  async function start(): Promise<void> {
    const started = (program = workspace.run(path, flags));
    await waitFor('Alertmanager to be ready', async () => {
      if (!started.isAlive()) throw new Error(`Alertmanager exited:\n${started.lastOutput()}`);
      return (await fetch(`${url}/-/ready`).catch(() => undefined))?.ok;
    });
  }
  async function stop(): Promise<void> {
    await workspace.close();
    receiver.stop();
  }
  const received: Alertmanager['received'] = (labels = {}) =>
    receiver.posts
      .flatMap(({ body: { alerts = [] }, at }) => alerts.map((alert) => ({ ...alert, at })))
      .filter((alert) => Object.entries(labels).every(([name, value]) => alert.labels[name] === value));

  await start().catch((error: unknown) => stop().then(() => Promise.reject(error)));
  return {
    url,
    receiver,
    received,
    waitForAlert: (labels, status = 'firing') =>
      waitFor(`a ${status} alert with ${JSON.stringify(labels)}`, () => received(labels).find((one) => one.status === status)),
    firing: async () => (await fetch(`${url}/api/v2/alerts`)).json() as Promise<Alert[]>,
    kill: async () => program?.kill(),
    start,
    stop,
  };
}
