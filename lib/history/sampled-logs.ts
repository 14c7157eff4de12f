// The last lines that the sampler has read of running containers. They are all that is left of a pod that goes at once.
import { promisify } from 'node:util';
import { deflateRaw, inflateRawSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import type { LogTarget } from '@/lib/model/samples';
import type { Ms } from '@/lib/model/objects/types';
import type { RecordedLog } from '@/lib/sources/dumps/record';
import { endOf, recorded } from './tails';

const MAX_BYTES = 64 * 1024 * 1024;

interface Held {
  log: RecordedLog;
  /** Once it is ready: the text, compressed, in a string of one byte a character. A small Buffer would keep zlib's whole chunk alive. */
  packed?: string;
  isTaken?: boolean;
}

/** It runs on another thread. */
const compress = promisify(deflateRaw);

const textOf = ({ log, packed }: Held): string => (packed ? inflateRawSync(Buffer.from(packed, 'latin1')).toString() : log.text);

/** Each line starts with its time, and two reads overlap. */
function joined(older: string, newer: string): string {
  const firstStamp = newer.slice(0, newer.indexOf(' '));
  const before = older.split('\n').filter((line) => line !== '' && line < firstStamp);
  return newer === '' ? older : [...before, newer].join('\n');
}

export class SampledLogs {
  /** By the pod's uid. */
  private readonly held = new LRUCache<string, Held>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ log, packed }) => (packed ?? log.text).length + 500,
  });

  add(target: LogTarget, text: string, readAt: Ms): void {
    const log = recorded(target, '', readAt);
    const old = this.held.get(log.podUid);
    const continues = old?.log.container === log.container && old.log.run === log.run;
    const held: Held = { log: { ...log, text: endOf(continues ? joined(textOf(old), text) : text) } };
    this.held.set(log.podUid, held);
    void compress(held.log.text).then((packed) => {
      if (this.held.peek(log.podUid) === held) this.held.set(log.podUid, { ...held, log, packed: packed.toString('latin1') });
    });
  }

  has({ uid }: { uid: string }): boolean {
    return this.held.has(uid);
  }

  /** Those that were read since they were last taken. */
  take(pods: readonly { uid: string }[]): RecordedLog[] {
    return pods.flatMap(({ uid }) => {
      const held = this.held.peek(uid);
      if (!held || held.isTaken) return [];
      held.isTaken = true;
      return { ...held.log, text: textOf(held) };
    });
  }

  forget(pods: readonly { uid: string }[]): void {
    for (const { uid } of pods) this.held.delete(uid);
  }
}
