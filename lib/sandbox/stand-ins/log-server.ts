import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ContainerState, Pod } from '../objects';
import { type LogChunk, type Run, trainingLog } from './training-log';
import type { World } from './world';

export interface LogTarget {
  namespace: string;
  pod: string;
  /** By default, every container of the pod that has no text of its own. */
  container?: string;
  previous?: boolean;
}

const FOLLOW_MS = 100;

const keyOf = ({ namespace, pod, container = '', previous = false }: LogTarget): string =>
  [namespace, pod, container, previous].join('/');

function stateOf({ status }: Pod, container: string, previous: boolean): ContainerState | undefined {
  const found = [...(status?.containerStatuses ?? []), ...(status?.initContainerStatuses ?? [])].find(
    ({ name }) => name === container,
  );
  // While a container waits to be restarted, the kubelet gives its last run for both.
  return previous || (found?.state.waiting && found.lastState?.terminated) ? found?.lastState : found?.state;
}

function runOf(pod: Pod, state: ContainerState | undefined): Run | undefined {
  const run = state?.running ?? state?.terminated;
  return run && { pod, startedAt: Date.parse(run.startedAt ?? pod.metadata.creationTimestamp ?? ''), end: state?.terminated };
}

const piecesOf = (chunks: LogChunk[]): LogChunk[] =>
  chunks.flatMap(({ at, text }) => text.split(/(?<=\n)/).map((piece) => ({ at, text: piece })));

function lastLines(pieces: LogChunk[], count: number): LogChunk[] {
  const starts = pieces.flatMap((_, index) => (index === 0 || pieces[index - 1]?.text.endsWith('\n') ? [index] : []));
  return count === 0 ? [] : pieces.slice(starts.at(-count) ?? 0);
}

/** The kubelet's `containerLogs` endpoint, to which the real API server passes `pods/log`. */
export class LogServer {
  /** How many logs are being read right now. */
  openStreams = 0;
  isLost: (node: string | undefined) => boolean = () => false;
  private readonly texts = new Map<string, LogChunk[]>();
  private readonly server: Server;

  constructor(
    private readonly world: World,
    tls: { cert: Buffer; key: Buffer },
  ) {
    this.server = createServer(tls, (request, response) => {
      this.openStreams++;
      response.on('close', () => this.openStreams--);
      this.answer(request, response).catch(() => response.destroy());
    });
  }

  async listen(): Promise<number> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return (this.server.address() as AddressInfo).port;
  }

  close(): void {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** Replaces the made-up training log. */
  set(target: LogTarget, log: string | LogChunk[]): void {
    this.texts.set(keyOf(target), []);
    this.append(target, log);
  }

  append(target: LogTarget, log: string | LogChunk[]): void {
    const chunks = this.texts.get(keyOf(target)) ?? [];
    for (const chunk of typeof log === 'string' ? [{ at: Date.now(), text: log }] : log) if (chunk.text) chunks.push(chunk);
    this.texts.set(keyOf(target), chunks);
  }

  private async answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { pathname, searchParams: query } = new URL(request.url ?? '/', 'https://kubelet');
    const refuse = (status: number, message: string): void =>
      void response.writeHead(status, { 'content-type': 'text/plain' }).end(message);
    const [, namespace, name, container] = /^\/containerLogs\/([\w.-]+)\/([\w.-]+)\/([\w.-]+)$/.exec(pathname) ?? [];
    if (!namespace || !name || !container) return refuse(404, 'The stand-in kubelet serves only logs.');
    const pod = await this.world.admin.get<Pod>('pods', namespace, name);
    if (!pod) return refuse(404, `pod "${name}" does not exist`);
    if (this.isLost(pod.spec.nodeName)) return void response.destroy();

    const previous = query.get('previous') === 'true';
    const state = stateOf(pod, container, previous);
    const run = runOf(pod, state);
    const where = `container "${container}" in pod "${name}"`;
    if (!run && previous) return refuse(400, `previous terminated ${where} not found`);
    if (!run) return refuse(400, `${where} is waiting to start: ${state?.waiting?.reason ?? 'ContainerCreating'}`);
    await this.stream({ namespace, pod: name, container, previous }, run, query, response);
  }

  private async stream(target: Required<LogTarget>, first: Run, query: URLSearchParams, response: ServerResponse): Promise<void> {
    const write = writerFor(query, response);
    const read = this.readerFor(target);
    const since = query.has('sinceSeconds')
      ? Date.now() - Number(query.get('sinceSeconds')) * 1000
      : Date.parse(query.get('sinceTime') ?? '');
    const backlog = read(first).filter(({ at }) => !(at < since));
    response.writeHead(200, { 'content-type': 'text/plain' }).flushHeaders();
    write(query.has('tailLines') ? lastLines(backlog, Number(query.get('tailLines'))) : backlog);

    let run: Run | undefined = first;
    let wasMirrored = false;
    while (query.get('follow') === 'true' && run && !run.end && !response.closed && !response.writableEnded) {
      await sleep(FOLLOW_MS);
      const pod = this.world.pods.get(first.pod.metadata.uid);
      // The mirror may lag behind the pod that was read.
      if (!wasMirrored && Number(pod?.metadata.resourceVersion ?? 0) < Number(first.pod.metadata.resourceVersion)) continue;
      wasMirrored = true;
      run = pod && runOf(pod, stateOf(pod, target.container, false));
      if (pod && run?.startedAt !== first.startedAt) run = runOf(pod, stateOf(pod, target.container, true));
      if (run) write(read(run));
    }
    response.end();
  }

  /** Each call gives what was written since the last. */
  private readerFor(target: LogTarget): (run: Run) => LogChunk[] {
    let source: LogChunk[] | undefined;
    let chunksRead = 0;
    let readUntil = 0;
    return (run) => {
      const text = this.texts.get(keyOf(target)) ?? this.texts.get(keyOf({ ...target, container: undefined }));
      const now = Date.now();
      const fresh = text ? text.slice(text === source ? chunksRead : 0) : trainingLog(run, readUntil, now);
      [source, chunksRead, readUntil] = [text, text?.length ?? 0, now];
      return piecesOf(fresh);
    };
  }
}

function writerFor(query: URLSearchParams, response: ServerResponse): (pieces: LogChunk[]) => void {
  const stamped = query.get('timestamps') === 'true';
  let bytesLeft = Number(query.get('limitBytes') ?? Infinity);
  let atLineStart = true;
  return (pieces) => {
    const texts = pieces.map(({ at, text }) => {
      const stamp = stamped && atLineStart ? new Date(at).toISOString().replace('Z', '000000Z ') : '';
      atLineStart = text.endsWith('\n');
      return stamp + text;
    });
    const bytes = Buffer.from(texts.join('')).subarray(0, bytesLeft);
    bytesLeft -= bytes.length;
    if (bytes.length > 0) response.write(bytes);
    if (bytesLeft === 0) response.end();
  };
}
