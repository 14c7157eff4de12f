import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';
import { TrainwatchError } from '@/lib/util/errors';
import type { Address } from './settings';

/** Returns the address, with the port that was chosen for port 0. `flag` is named in errors. */
export async function listen(server: Server, { host, port }: Address, flag: string): Promise<Address> {
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    const causes: Partial<Record<string, string>> = {
      EADDRINUSE: `Port ${port} is already in use. Stop what uses it, or choose another with ${flag}.`,
      EACCES: `You may not listen on port ${port}. Choose one above 1023 with ${flag}.`,
    };
    const otherwise = `Cannot listen on ${host}:${port}: ${error.message}. Check --host.`;
    throw new TrainwatchError('cannot-listen', causes[error.code ?? ''] ?? otherwise);
  });
  return { host, port: (server.address() as AddressInfo).port };
}

export function urlOf({ host, port }: Address): string {
  const reachable = host === '0.0.0.0' || host === '::' ? '127.0.0.1' : host;
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}/`;
}
