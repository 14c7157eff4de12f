// A stand-in for a container engine. Each stage is a folder, and its base image is conda-forge's Node.js of that version.
import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { basename, delimiter, join, matchesGlob, posix, relative } from 'node:path';
import { promisify } from 'node:util';
import { ensureInstalled } from '../../lib/sandbox/conda';
import { ENV_FOR_NPM } from './checkout';

export interface Stage {
  /** The folder that stands for `/`. */
  root: string;
  /** The folder of the base image's programs. */
  bin: string;
  workdir: string;
  user?: string;
  entrypoint: string[];
  cmd: string[];
}

const linesOf = (path: string): string[] =>
  readFileSync(path, 'utf8')
    .split('\n')
    .filter((line) => line && !line.startsWith('#'));

function nodeOf(image: string): Promise<string> {
  const version = /^node:(\d+)-slim$/.exec(image)?.[1];
  if (!version) throw new Error(`No stand-in for the base image ${image}.`);
  const node = { title: `Node.js ${version}`, folder: `node-${version}`, packages: { nodejs: `${version}.*` } };
  return ensureInstalled({ ...node, programs: ['node', 'npm'], needsLibraries: true }, console.error, process.env);
}

/** Runs every instruction of the context's Dockerfile under `folder`, and gives its stages. It throws for one that it does not know. */
export async function runDockerfile(context: string, folder: string): Promise<Stage[]> {
  const ignored = linesOf(join(context, '.dockerignore'));
  const stages = new Map<string, Stage>();
  let stage: Stage;
  const inStage = (path: string): string => join(stage.root, posix.resolve(stage.workdir, path));

  const instructions: Record<string, (rest: string, flags: Record<string, string>) => unknown> = {
    async FROM(rest) {
      const [image = '', name = String(stages.size)] = rest.split(' AS ');
      stage = { root: join(folder, name), bin: await nodeOf(image), workdir: '/', entrypoint: [], cmd: [] };
      stages.set(name, stage);
    },
    WORKDIR(path) {
      stage.workdir = path;
      mkdirSync(inStage('.'), { recursive: true });
    },
    COPY(rest, { from }) {
      const source = from ? (stages.get(from) as Stage).root : context;
      const paths = rest.split(' ');
      const to = paths.pop() ?? '';
      const filter = (path: string): boolean =>
        Boolean(from) || !ignored.some((glob) => matchesGlob(relative(context, path), glob));
      for (const path of paths.map((one) => join(source, one))) {
        const target = to.endsWith('/') && statSync(path).isFile() ? to + basename(path) : to;
        cpSync(path, inStage(target), { recursive: true, verbatimSymlinks: true, filter });
      }
    },
    RUN(command) {
      const env = { ...ENV_FOR_NPM, PATH: [stage.bin, '/usr/bin', '/bin'].join(delimiter), npm_config_prefer_offline: 'true' };
      return promisify(execFile)('/bin/sh', ['-c', command], { cwd: inStage('.'), env, maxBuffer: 2 ** 26 });
    },
    USER: (user) => (stage.user = user),
    ENTRYPOINT: (json) => (stage.entrypoint = JSON.parse(json)),
    CMD: (json) => (stage.cmd = JSON.parse(json)),
  };

  for (const line of linesOf(join(context, 'Dockerfile'))) {
    const [, name = '', flag = '', value = '', rest = ''] = /^(\w+) (?:--(from|platform)=(\S+) )?([^-].*)$/.exec(line) ?? [];
    if (!instructions[name]) throw new Error(`No test runs this step: ${line}`);
    await instructions[name](rest, { [flag]: value });
  }
  return [...stages.values()];
}
