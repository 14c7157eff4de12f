import { readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Crd, nameOf, pluralOf } from '../../lib/sandbox/crds';

/** The operator's own definition, from a file `GROUP_PLURAL.yaml` anywhere under TRAINWATCH_TEST_CRDS, if that is set. */
export function realManifest(crd: Crd): string | undefined {
  const folder = process.env.TRAINWATCH_TEST_CRDS;
  if (!folder || crd.historic) return undefined;
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (file) => basename(file) === `${crd.group}_${pluralOf(crd)}.yaml`,
  );
  const version = new RegExp(`^ {2}[ -] name: ${Object.keys(crd.versions).at(-1)}$`, 'm');
  return files.map((file) => readFileSync(join(folder, file), 'utf8')).find((manifest) => version.test(manifest));
}

export function describeCrds(crds: Crd[]): string {
  const own = crds.filter((crd) => !realManifest(crd)).map(nameOf);
  if (own.length === crds.length) return "CRDs: the project's schemaless ones";
  return `CRDs: the operators' own, from ${process.env.TRAINWATCH_TEST_CRDS}${own.length > 0 ? `; schemaless: ${own.join(', ')}` : ''}`;
}
