import { once } from 'node:events';
import { createServer, request, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export const PREFIX = '/trainwatch/';

export interface Gateway {
  origin: string;
  /** Whom the gateway vouches for. Without a user, it turns API calls away in the manner of `whenSignedOut`. */
  user?: string;
  whenSignedOut: 'refuse' | 'redirect';
  openStreams(): number;
  cutStreams(): void;
  close(): Promise<void>;
}

/**
 * A stand-in for the Kubeflow Central Dashboard, version 2.0. It makes the frame by script, loads the app without `ns`, and answers
 * its greeting. At each click in the frame it merges the frame's query with the one that its router read last. Its router reads the
 * address at the start, on Back and on Forward. It loads a deep link again when a namespace is picked, and its menu entry does not
 * move the frame.
 */
const PARENT_PAGE = `<!doctype html><html lang="en"><title>Dashboard stand-in</title>
<body style="margin:0;display:flex">
<nav aria-label="Dashboard" style="width:240px"><label>Profile <select><option>vision<option>speech<option>empty</select></label>
<a href="/_${PREFIX}">Training jobs</a></nav>
<script>
  const picker = document.querySelector('select');
  const frame = Object.assign(document.createElement('iframe'), { title: 'App', style: 'width:1200px;height:836px;border:0' });
  document.body.append(frame);
  let routed;
  const readAddress = () => {
    routed = new URLSearchParams(location.search);
    picker.value = routed.get('ns') ?? 'vision';
    routed.delete('ns');
  };
  const load = () => frame.contentWindow.location.replace(location.pathname.slice(2) + (routed.size ? '?' + routed : ''));
  const tell = (type, value) => frame.contentWindow.postMessage({ type, value }, location.origin);
  const merged = (query) => location.pathname + '?' + [query, 'ns=' + picker.value, routed].filter(String).join('&');
  addEventListener('message', ({ data }) => {
    if (data.type !== 'iframe-connected') return;
    frame.contentDocument.addEventListener('click', () => history.replaceState(null, '', merged(frame.contentWindow.location.search.slice(1))));
    tell('parent-connected', null);
    tell('namespace-selected', picker.value);
  });
  addEventListener('popstate', () => {
    const before = picker.value;
    readAddress();
    if (picker.value !== before) tell('namespace-selected', picker.value);
  });
  picker.onchange = () => {
    history.pushState({}, '', merged(''));
    tell('namespace-selected', picker.value);
    if (routed.size) load();
  };
  document.querySelector('a').onclick = (event) => {
    event.preventDefault();
    routed = new URLSearchParams();
    history.pushState({}, '', merged(''));
  };
  readAddress();
  load();
</script>`;

const SILENT_PARENT_PAGE = `<!doctype html><title>Portal</title><iframe src="${PREFIX}" width="1200" height="800"></iframe>`;

/** A stand-in for Kubeflow's gateway: it strips the prefix and sets the identity header. Anything outside the prefix is not found. */
export async function startGateway(trainwatchUrl: string, user: string): Promise<Gateway> {
  const streams = new Set<ServerResponse>();
  const server = createServer((incoming, outgoing) => {
    const path = incoming.url ?? '';
    const page = path.startsWith('/_/') ? PARENT_PAGE : path === '/portal' ? SILENT_PARENT_PAGE : undefined;
    if (page) return void outgoing.writeHead(200, { 'content-type': 'text/html' }).end(page);
    if (!path.startsWith(PREFIX)) return void outgoing.writeHead(404).end();
    if (!gateway.user)
      return void outgoing.writeHead(gateway.whenSignedOut === 'refuse' ? 401 : 302, { location: '/login' }).end();

    const headers = { ...incoming.headers, 'kubeflow-userid': gateway.user, 'x-forwarded-prefix': PREFIX.slice(0, -1) };
    const upstream = request(trainwatchUrl + path.slice(PREFIX.length), { method: incoming.method, headers }, (answer) => {
      outgoing.writeHead(answer.statusCode ?? 502, answer.headers);
      answer.on('error', () => outgoing.destroy()).pipe(outgoing);
    });
    if (path.startsWith(`${PREFIX}api/stream`)) streams.add(outgoing);
    outgoing.on('close', () => {
      streams.delete(outgoing);
      upstream.destroy();
    });
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  const gateway: Gateway = {
    origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    user,
    whenSignedOut: 'refuse',
    openStreams: () => streams.size,
    cutStreams: () => streams.forEach((stream) => stream.destroy()),
    async close() {
      server.closeAllConnections();
      await once(server.close(), 'close');
    },
  };
  return gateway;
}
