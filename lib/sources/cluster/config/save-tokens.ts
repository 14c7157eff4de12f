// The only write to a kubeconfig. Without it, kubectl would be left with a refresh token that is already used.
import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { isScalar, parseDocument, visit, type Range } from 'yaml';
import { readDocument, readText } from './files';

export interface OidcTokens {
  'id-token': string;
  'refresh-token': string;
}

/** Changes the two values beside the refresh token that was used, and no other byte. */
function withTokens(source: string, usedToken: string, tokens: OidcTokens): string {
  const edits: { range: Range; text: string }[] = [];
  visit(parseDocument(source, { uniqueKeys: false }), {
    Map(_, map) {
      const [refresh, id] = ['refresh-token', 'id-token'].map((name) =>
        map.items.find(({ key }) => isScalar(key) && key.value === name),
      );
      if (!isScalar(refresh?.value) || refresh.value.source !== usedToken || !refresh.value.range) return;
      const quoted = (name: keyof OidcTokens): string => JSON.stringify(tokens[name]);
      edits.push({ range: refresh.value.range, text: quoted('refresh-token') });
      if (isScalar(id?.value) && id.value.range) edits.push({ range: id.value.range, text: quoted('id-token') });
      const start = !id && isScalar(refresh.key) ? refresh.key.range?.[0] : undefined;
      if (start === undefined) return;
      const indent = /\r?\n[ \t]*$/.exec(source.slice(0, start))?.[0];
      edits.push({
        range: [start, start, start],
        text: `"id-token": ${quoted('id-token')}${map.flow ? ',' : ''}${indent ?? ' '}`,
      });
    },
  });
  if (edits.length === 0) throw new Error('another program has changed this login');
  return edits
    .sort((a, b) => b.range[0] - a.range[0])
    .reduce((text, { range: [start, end], text: value }) => {
      // A value that is empty lacks its space, and a block of text includes its line break.
      const [before, after] = [text[start - 1] === ':' ? ' ' : '', /\s*$/.exec(text.slice(start, end))?.[0]];
      return text.slice(0, start) + before + value + after + text.slice(end);
    }, source);
}

/** A full disk or a kill leaves the old file whole. */
function replaceFile(target: string, change: (text: string) => string): void {
  const { mode, uid, gid, nlink } = fs.statSync(target);
  if (nlink > 1) throw new Error('it has a hard link, which would keep the old content');
  const before = readText(target);
  const draft = `${target}.trainwatch-${randomBytes(8).toString('hex')}`;
  try {
    fs.writeFileSync(draft, change(before), { flag: 'wx', mode: 0o600, flush: true });
    if (fs.statSync(draft).uid !== uid || fs.statSync(draft).gid !== gid) fs.chownSync(draft, uid, gid);
    fs.chmodSync(draft, mode);
    // It throws unless the result is still a kubeconfig.
    readDocument(draft);
    // Most tools that write a kubeconfig take no lock.
    if (readText(target) !== before) throw new Error('another program is writing it');
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

export function saveTokens(file: string, usedToken: string, tokens: OidcTokens): void {
  const target = fs.realpathSync(file);
  fs.accessSync(target, fs.constants.W_OK);
  const held: string[] = [];
  try {
    // kubectl takes the same lock, beside the path that it was given.
    for (const path of fs.lstatSync(file).isSymbolicLink() ? [file, target] : [file]) {
      fs.writeFileSync(`${path}.lock`, '', { flag: 'wx' });
      held.push(`${path}.lock`);
    }
    replaceFile(target, (text) => withTokens(text, usedToken, tokens));
  } finally {
    for (const lock of held) fs.rmSync(lock, { force: true });
  }
}
