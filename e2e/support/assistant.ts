// An assistant, as the official SDK's client plays it.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, type ClientOptions } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { BIN, isolatedEnv } from './trainwatch';

export interface Assistant {
  client: Client;
  pid: number;
  call(tool: string, args?: Record<string, unknown>): Promise<{ text: string; isError: boolean }>;
  /** What the client could not take for a message of the protocol. */
  errors: Error[];
  stderr(): string;
  close(): Promise<void>;
}

interface Options extends ClientOptions {
  /** By default the checkout's `trainwatch`. */
  command?: string[];
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** Starts `trainwatch mcp` with these flags. */
export async function connectAssistant(flags: string[], options: Options = {}): Promise<Assistant> {
  const { command: [command = '', ...args] = [process.execPath, BIN], cwd, env, ...clientOptions } = options;
  const state = mkdtempSync(join(tmpdir(), 'trainwatch-state-'));
  const transport = new StdioClientTransport({
    command,
    args: [...args, 'mcp', ...flags],
    cwd,
    env: isolatedEnv(state, env) as Record<string, string>,
    stderr: 'pipe',
  });
  let stderr = '';
  transport.stderr?.on('data', (text) => (stderr += text));
  const client = new Client({ name: 'test', version: '1' }, clientOptions);
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  return {
    client,
    pid: transport.pid ?? 0,
    errors,
    stderr: () => stderr,
    async call(name, toolArgs = {}) {
      const { content, isError = false } = await client.callTool({ name, arguments: toolArgs }, { timeout: 170_000 });
      return { text: content.map((part) => (part.type === 'text' ? part.text : '')).join('\n'), isError };
    },
    close: () => client.close().finally(() => rmSync(state, { recursive: true, force: true })),
  };
}
