// One bounded request for the end of a log.
import type { KubeClient } from '../cluster/client';
import { isStatus } from '../cluster/errors';
import { PIECE_BYTES, type LogTarget } from '@/lib/model/samples';
import { MINUTE, SECOND } from '@/lib/model/time';

const TIMEOUT_MS = 10 * SECOND;
/** A refusal holds for a whole namespace, and each one is an entry in the cluster's audit log. */
const REFUSED_FOR = 5 * MINUTE;
/** A kubelet sends these with status 200. */
const KUBELET_ERROR =
  /^(?:unable to retrieve container logs|failed to (?:try resolving symlinks|open log file|get parse function))/;

export interface Range {
  /** The kubelet counts each piece of a long line as a line. */
  lines: number;
  bytes: number;
  since?: string;
}

export interface LogText {
  text: string;
  lines: number;
  /** The limit on bytes cut off its end, so it does not reach the present. */
  isCut: boolean;
}

export type ReadLog = (target: LogTarget, range: Range) => Promise<LogText>;

/** A range whose end fits, after one that was cut. Undefined if even whole pieces did not fit. */
export function narrower(range: Range, { lines }: LogText): Range | undefined {
  const sure = Math.floor(range.bytes / (PIECE_BYTES + 64));
  return range.lines > sure ? { ...range, lines: Math.max(sure, Math.floor(Math.min(lines, range.lines) / 2)) } : undefined;
}

export function logReader(client: KubeClient): ReadLog {
  const refusals = new Map<string, { error: Error; until: number }>();
  return async ({ pod, container, previous }, { lines, bytes, since }) => {
    const refusal = refusals.get(pod.namespace);
    if (refusal && Date.now() < refusal.until) throw refusal.error;
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const chunks: Buffer[] = [];
    let size = 0;
    try {
      const body = await client.stream({
        path: `/api/v1/namespaces/${encodeURIComponent(pod.namespace)}/pods/${encodeURIComponent(pod.name)}/log`,
        query: {
          container,
          previous: previous ? 'true' : undefined,
          timestamps: 'true',
          tailLines: String(lines),
          limitBytes: String(bytes),
          sinceTime: since,
        },
        signal,
      });
      for await (const chunk of body as AsyncIterable<Buffer>) {
        chunks.push(chunk);
        if ((size += chunk.length) >= bytes) break;
      }
    } catch (error) {
      if (isStatus(error, 403)) {
        const refused = new Error(`Trainwatch's account may not get pods/log in ${pod.namespace}`);
        refusals.set(pod.namespace, { error: refused, until: Date.now() + REFUSED_FOR });
        throw refused;
      }
      throw signal.aborted ? new Error(`no answer in ${TIMEOUT_MS / SECOND} s`) : error;
    }
    const text = Buffer.concat(chunks).toString();
    if (KUBELET_ERROR.test(text)) throw new Error('its node no longer has it');
    return { text, lines: text.split('\n').length - 1, isCut: size >= bytes };
  };
}
