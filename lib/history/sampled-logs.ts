// The last lines that the sampler has read of running containers. They are all that is left of a pod that goes at once.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import type { LogTarget } from '@/lib/model/samples';
import type { Ms } from '@/lib/model/objects/types';
import type { RecordedLog } from '@/lib/sources/dumps/record';
import { endOf, recorded } from './tails';

const MAX_BYTES = 64 * 1024 * 1024;

interface Held {
  log: RecordedLog;
  /** The text, compressed, in a string of one byte a character. A small Buffer would keep zlib's whole chunk alive. */
  packed: string;
  isTaken?: boolean;
}

const unpacked = ({ packed }: Held): string => inflateRawSync(Buffer.from(packed, 'latin1')).toString();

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
    sizeCalculation: ({ packed }) => packed.length + 500,
  });

  add(target: LogTarget, text: string, readAt: Ms): void {
    const log = recorded(target, '', readAt);
    const old = this.held.get(log.podUid);
    const continues = old?.log.container === log.container && old.log.run === log.run;
    const packed = deflateRawSync(endOf(continues ? joined(unpacked(old), text) : text)).toString('latin1');
    this.held.set(log.podUid, { log, packed });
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
      return { ...held.log, text: unpacked(held) };
    });
  }

  forget(pods: readonly { uid: string }[]): void {
    for (const { uid } of pods) this.held.delete(uid);
  }
}
