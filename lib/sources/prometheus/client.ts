// Prometheus's query API.
import { readFile } from 'node:fs/promises';
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import * as z from 'zod';
import { SECOND } from '@/lib/model/time';
import { jsonIn, readAtMost } from '@/lib/util/input';

const TIMEOUT_MS = 15 * SECOND;
const MAX_REPLY_BYTES = 64 * 1024 * 1024;

export interface PrometheusSettings {
  url: string;
  /** The labels of this cluster's series, in a Prometheus that holds several. */
  selector?: string;
  /** Read for each query, as a projected token is replaced. */
  tokenFile?: string;
  caFile?: string;
}

/** Seconds since 1970, and the value. */
const Point = z.tuple([z.number(), z.string()]);
const Series = z.object({ metric: z.record(z.string(), z.string()), value: Point.optional(), values: z.array(Point).optional() });
const Reply = z.object({ data: z.object({ result: z.array(Series) }) });
export type Series = z.infer<typeof Series>;

/** In seconds. Both ends count. */
export type TimeRange = Record<'start' | 'end' | 'step', number>;

/** Throws with the end of a sentence, which holds no credential. */
export type Ask = (query: string, range?: TimeRange) => Promise<Series[]>;

function seriesIn(body: Buffer | undefined): Series[] {
  if (!body) throw new Error('its reply is larger than 64 MB');
  const reply = Reply.safeParse(jsonIn(body.toString())).data;
  if (!reply) throw new Error("its reply is not that of Prometheus's query API");
  return reply.data.result;
}

export function prometheusAt({ url, tokenFile, caFile }: PrometheusSettings): Ask {
  return async (query, range) => {
    const target = new URL(url);
    target.pathname = `${target.pathname.replace(/\/$/, '')}/api/v1/${range ? 'query_range' : 'query'}`;
    for (const [name, value] of Object.entries({ query, ...range })) target.searchParams.set(name, String(value));
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const headers = tokenFile ? { Authorization: `Bearer ${(await readFile(tokenFile, 'utf8')).trim()}` } : {};
    const options = { signal, headers, agent: false, ca: caFile ? await readFile(caFile) : undefined };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        (target.protocol === 'https:' ? https : http).get(target, options, resolve).on('error', reject);
      });
      if (response.statusCode === 200) return seriesIn(await readAtMost(response, MAX_REPLY_BYTES));
      response.destroy();
      throw new Error(`it answered ${response.statusCode} ${response.statusMessage}`);
    } catch (error) {
      throw signal.aborted ? new Error(`no answer in ${TIMEOUT_MS / SECOND} s`) : error;
    }
  };
}
