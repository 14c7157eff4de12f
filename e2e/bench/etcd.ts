import { once } from 'node:events';
import { Agent, type IncomingMessage, request } from 'node:http';
import { text } from 'node:stream/consumers';

/** A key and its value, one character a byte. */
export type Entry = [key: string, value: string];

/** etcd takes at most 128 operations and 1.5 MB at once. */
const BATCH = 100;

const encode = (bytes: string): string => Buffer.from(bytes, 'latin1').toString('base64');

/** The API server's store. Writing there leaves both cores to what is being measured, and the server serves it all the same. */
export class Etcd {
  /** Writes that pile up on a busy machine must not use up the file descriptors. */
  private readonly agent = new Agent({ keepAlive: true, maxSockets: 128 });

  constructor(private readonly url: string) {}

  async get(key: string): Promise<Entry> {
    const { kvs } = (await this.call('range', { key: encode(key) })) as { kvs?: { value: string }[] };
    if (!kvs?.[0]) throw new Error(`etcd has no ${key}.`);
    return [key, Buffer.from(kvs[0].value, 'base64').toString('latin1')];
  }

  async put(entries: Iterable<Entry>): Promise<void> {
    // A transaction would give its objects one resource version, which the API server's own writes never do.
    const queue = entries[Symbol.iterator]();
    const drain = async (): Promise<void> => {
      for (let next = queue.next(); !next.done; next = queue.next())
        await this.call('put', { key: encode(next.value[0]), value: encode(next.value[1]) });
    };
    await Promise.all(Array.from({ length: 8 }, drain));
  }

  /** Several times faster than `put`, for objects that no watch under test will see arrive. */
  async load(entries: Iterable<Entry>): Promise<void> {
    let success: object[] = [];
    for (const [key, value] of entries) {
      if (success.push({ request_put: { key: encode(key), value: encode(value) } }) < BATCH) continue;
      await this.call('txn', { success });
      success = [];
    }
    if (success.length > 0) await this.call('txn', { success });
  }

  async deleteUnder(prefix: string): Promise<void> {
    await this.call('deleterange', { key: encode(prefix), range_end: encode(`${prefix}\xff`) });
  }

  private async call(method: string, body: object): Promise<unknown> {
    // With fetch, the load alone took a third of a core from what is being measured.
    const outgoing = request(`${this.url}/v3/kv/${method}`, { method: 'POST', agent: this.agent }).end(JSON.stringify(body));
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    const reply = await text(response);
    if (response.statusCode !== 200) throw new Error(`etcd refused a ${method}: ${reply}`);
    return JSON.parse(reply);
  }
}
