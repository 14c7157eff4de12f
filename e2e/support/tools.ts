// The real programs that the tests use beside the control plane.
import { messageOf } from '../../lib/util/errors';
import { ensureInstalled, findProgram, pathIn, type ProgramSet, type Progress } from '../../lib/sandbox/conda';
import { ALERTMANAGER, findDebianProgram, PROMTOOL } from './debian';

const PACKAGES = { 'kubernetes-helm': '4.2.0', 'oauth2-proxy': '7.15.1', prometheus: '2.34.0' };
const PROGRAMS = ['helm', 'oauth2-proxy', 'prometheus'] as const;
const TOOLS: ProgramSet = {
  title: 'Helm, oauth2-proxy and Prometheus',
  folder: `tools-${Object.values(PACKAGES).join('-')}`,
  packages: PACKAGES,
  programs: [...PROGRAMS],
};

export type Tools = Record<(typeof PROGRAMS)[number] | 'promtool' | 'alertmanager', string>;

/** Gives each program's path. They are installed once from conda-forge; where that fails, those on PATH are used. */
export async function findTools(progress: Progress = () => {}): Promise<Tools> {
  const folders = await ensureInstalled(TOOLS, progress, process.env).then(
    (folder) => [folder],
    (error: unknown) => {
      const missing = PROGRAMS.filter((name) => !findProgram(name, pathIn(process.env)));
      if (missing.length > 0) throw new Error(`The tests need ${missing.join(', ')} on PATH. ${messageOf(error)}`);
      return pathIn(process.env);
    },
  );
  const paths = Object.fromEntries(PROGRAMS.map((name) => [name, findProgram(name, folders)]));
  const promtool = await findDebianProgram(PROMTOOL, progress);
  return { ...paths, promtool, alertmanager: await findDebianProgram(ALERTMANAGER, progress) } as Tools;
}
