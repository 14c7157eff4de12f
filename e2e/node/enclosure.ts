// Runs a command in namespaces where a kubelet may do as it likes. All that it starts or mounts goes when the command ends.
import { mkdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { Workspace } from '../../lib/sandbox/workspace';
import { hierarchies, withCgroups } from './cgroups';
import { HIDDEN } from './needs';

/** A kubelet refuses a loopback address. This one is reserved for examples, and exists only inside. */
export const NODE_ADDRESS = '198.51.100.1';
/** Names the node's folder, and is set only inside. */
export const FOLDER_VARIABLE = 'REAL_NODE_FOLDER';

/** A kubelet would write these to the machine's kernel, which no namespace shields. It is shown files that hold them instead. */
const KERNEL_SETTINGS = {
  'vm/overcommit_memory': 1,
  'vm/panic_on_oom': 0,
  'kernel/panic': 10,
  'kernel/panic_on_oops': 1,
  'kernel/keys/root_maxkeys': 1_000_000,
  'kernel/keys/root_maxbytes': 25_000_000,
};
const NAMESPACES = ['--mount', '--net', '--pid', '--cgroup', '--ipc', '--uts'];

const quoted = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

function preparations(folder: string): string[][] {
  const ownCopyOf = (path: string): string => join(folder, path.replaceAll('/', '_'));
  for (const path of HIDDEN) mkdirSync(ownCopyOf(path));
  for (const [name, value] of Object.entries(KERNEL_SETTINGS)) writeFileSync(ownCopyOf(`/proc/sys/${name}`), `${value}\n`);
  const replaced = [...HIDDEN, ...Object.keys(KERNEL_SETTINGS).map((name) => `/proc/sys/${name}`)];
  return [
    ['mount', '-o', 'bind,ro', '/proc/sys', '/proc/sys'],
    ...replaced.map((path) => ['mount', '--bind', ownCopyOf(path), path]),
    ['mount', '--bind', '/dev/null', '/dev/kmsg'],
    // Mounted afresh, each hierarchy shows the node's cgroup as its root.
    ['umount', '--recursive', '--lazy', '/sys'],
    ['mount', '-t', 'sysfs', '-o', 'ro', 'none', '/sys'],
    ['mount', '-t', 'tmpfs', 'none', '/sys/fs/cgroup'],
    ...hierarchies().map(({ mountPoint, controllers }) => [
      'mount',
      '--mkdir',
      ...(controllers.length > 0 ? ['-t', 'cgroup', '-o', controllers.join(',')] : ['-t', 'cgroup2']),
      'none',
      mountPoint,
    ]),
    ['mount', '--make-rshared', '/'],
    ['ip', 'link', 'set', 'lo', 'up'],
    ['ip', 'address', 'add', NODE_ADDRESS, 'dev', 'lo'],
    ['cd', process.cwd()],
  ];
}

/** Gives the command's exit code. */
export async function runEnclosed(
  command: string,
  args: string[],
  { variables }: { variables: Record<string, string> },
): Promise<number> {
  const workspace = new Workspace(tmpdir(), 'trainwatch-node-');
  const { folder } = workspace;
  try {
    return await withCgroups(basename(folder), async (cgroups) => {
      const enter = cgroups.map((group) => `echo $$ > ${quoted(join(group, 'cgroup.procs'))}`);
      // The shell stays as process 1, which must reap what containerd leaves.
      const inside = [...preparations(folder), [command, ...args], ['exit']].map((words) => words.map(quoted).join(' '));
      const unshare = ['unshare', ...NAMESPACES, '--mount-proc', '--fork', '--kill-child', 'sh', '-ec', inside.join('\n')];
      const program = workspace.run('/bin/sh', ['-ec', [...enter, 'exec "$@"'].join('\n'), 'sh', ...unshare], {
        env: { ...variables, TMPDIR: folder, [FOLDER_VARIABLE]: folder },
        onOutput: (text) => process.stdout.write(text),
      });
      return (await program.exited) ?? 1;
    });
  } finally {
    await workspace.close();
  }
}
