// The page's scripts, styles and font, from memory. Next would read and compress each anew for every viewer.
import { readdirSync, readFileSync } from 'node:fs';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { extname, join, sep } from 'node:path';
import { gzipSync } from 'node:zlib';
import { acceptsGzip } from './requests';

const TYPES: Partial<Record<string, string>> = {
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.woff2': 'font/woff2',
};

interface Asset {
  file: string;
  type: string;
  plain?: Buffer;
  gzipped?: Buffer;
}

/** Gives a function that answers a request for one of the build's files, and returns false for any other. */
export function assetsOf(build: string): (request: IncomingMessage, response: ServerResponse) => boolean {
  const folder = join(build, '.next/static');
  // By whole address, so that no request names a path on disk.
  const assets = new Map<string, Asset>();
  for (const name of readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
    const type = TYPES[extname(name)];
    if (type) assets.set(`/_next/static/${name.replaceAll(sep, '/')}`, { file: join(folder, name), type });
  }

  return ({ url = '', headers }, response) => {
    const asset = assets.get(url);
    if (!asset) return false;
    asset.plain ??= readFileSync(asset.file);
    const wantsGzip = asset.type.startsWith('text/') && acceptsGzip(headers['accept-encoding']);
    const body = wantsGzip ? (asset.gzipped ??= gzipSync(asset.plain)) : asset.plain;
    response.writeHead(200, {
      'Content-Type': asset.type,
      'Content-Length': body.length,
      // Each name holds a hash of its content.
      'Cache-Control': 'public, max-age=31536000, immutable',
      Vary: 'Accept-Encoding',
      ...(wantsGzip && { 'Content-Encoding': 'gzip' }),
    });
    response.end(body);
    return true;
  };
}
