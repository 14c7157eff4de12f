import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort } from '../../lib/sandbox/control-plane';

export interface TcpProxy {
  port: number;
  /** Resets every connection, and each new one until `restore()`. */
  cut(): void;
  /** Keeps connections open and passes nothing until `restore()`. */
  stall(): void;
  restore(): void;
  /** Sends new connections to another loopback port. */
  retarget(port: number): void;
  close(): Promise<void>;
}

/** A link to a loopback port that a test can break. For the API server: `cluster.kubeconfigFor({ port: proxy.port })`. */
export async function startTcpProxy(targetPort: number): Promise<TcpProxy> {
  let state: 'open' | 'cut' | 'stalled' = 'open';
  const peers = new Map<Socket, Socket>();
  const flow = (): void =>
    peers.forEach((to, from) => (state === 'stalled' || to.writableNeedDrain ? from.pause() : from.resume()));

  const server = createServer({ noDelay: true }, (client) => {
    if (state === 'cut') return void client.on('error', () => {}).resetAndDestroy();
    const upstream = connect({ host: '127.0.0.1', port: targetPort, noDelay: true });
    peers.set(client, upstream).set(upstream, client);
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      from.on('data', (bytes) => to.write(bytes) || from.pause());
      from.on('drain', flow).on('error', () => to.destroy());
      from.on('close', () => {
        peers.delete(from);
        to.end();
      });
    }
    flow();
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');

  const enter = (next: typeof state): void => {
    state = next;
    if (next !== 'cut') return flow();
    for (const socket of peers.keys()) {
      if (socket.connecting || socket.writableEnded) socket.destroy();
      else socket.resetAndDestroy();
    }
  };
  return {
    port,
    cut: () => enter('cut'),
    stall: () => enter('stalled'),
    restore: () => enter('open'),
    retarget: (next) => void (targetPort = next),
    close: async () => {
      enter('cut');
      await once(server.close(), 'close');
    },
  };
}
