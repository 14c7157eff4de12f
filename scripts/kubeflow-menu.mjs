// Adds Trainwatch to the Central Dashboard's menu. The menu is one JSON string, so an ordinary patch would replace all of it.
// Usage: node scripts/kubeflow-menu.mjs [--remove] [--dry-run] [--kubeconfig FILE] [--context NAME] [-n kubeflow]
import { spawnSync } from 'node:child_process';
import { parseArgs } from 'node:util';
import { fail } from './run.mjs';

const ENTRY = { type: 'item', link: '/trainwatch/', text: 'Training jobs', icon: 'view-list' };
const CONFIG_MAPS = ['dashboard-config', 'centraldashboard-config'];

/** @typedef {{ link?: string; items?: MenuEntry[] }} MenuEntry */
/** @typedef {{ metadata: { name: string; resourceVersion: string }; data?: { links?: string } }} ConfigMap */

/**
 * @template T
 * @param {() => T} attempt
 * @param {string} problem
 * @returns {T}
 */
function orFail(attempt, problem) {
  try {
    return attempt();
  } catch (error) {
    return fail(`${problem}: ${error instanceof Error ? error.message : error}`);
  }
}

const { values: flags } = orFail(
  () =>
    parseArgs({
      options: {
        remove: { type: 'boolean' },
        'dry-run': { type: 'boolean' },
        kubeconfig: { type: 'string' },
        context: { type: 'string' },
        namespace: { type: 'string', short: 'n', default: 'kubeflow' },
      },
    }),
  'Bad flags',
);

/**
 * @param {string[]} args
 * @returns {string}
 */
function kubectl(...args) {
  const names = /** @type {const} */ (['kubeconfig', 'context', 'namespace']);
  const target = names.flatMap((name) => (flags[name] ? [`--${name}=${flags[name]}`] : []));
  const { status, stdout, stderr, error } = spawnSync('kubectl', [...target, ...args], { encoding: 'utf8' });
  return status === 0 ? stdout : fail(`kubectl failed: ${error?.message ?? stderr.trim()}`);
}

/**
 * @param {MenuEntry[]} entries
 * @returns {MenuEntry[]}
 */
function withoutTrainwatch(entries) {
  const others = entries.filter(({ link }) => link !== ENTRY.link);
  return others.map((entry) => (entry.items ? { ...entry, items: withoutTrainwatch(entry.items) } : entry));
}

/** @type {ConfigMap[]} */
const configMaps = JSON.parse(
  kubectl('get', 'configmap', ...CONFIG_MAPS, '--ignore-not-found', '-o', 'json') || '{"items":[]}',
).items;
if (configMaps.length === 0)
  fail(`Namespace ${flags.namespace} has no ConfigMap ${CONFIG_MAPS.join(' or ')}. Is Kubeflow installed there?`);

for (const { metadata, data } of configMaps) {
  /** @type {{ menuLinks?: MenuEntry[] }} */
  const links = orFail(
    () => JSON.parse(data?.links ?? ''),
    `The key "links" of ${metadata.name} is not JSON, so nothing was changed`,
  );
  const entries = links.menuLinks ?? [];
  const others = withoutTrainwatch(entries);
  const isThere = JSON.stringify(others) !== JSON.stringify(entries);
  if (isThere !== Boolean(flags.remove)) {
    console.log(`${metadata.name} ${isThere ? 'already has the' : 'has no'} entry for ${ENTRY.link}.`);
    continue;
  }
  const menu = JSON.stringify({ ...links, menuLinks: flags.remove ? others : [...entries, ENTRY] }, null, 2);
  if (flags['dry-run']) {
    console.log(menu);
    continue;
  }
  // With the resource version, the patch fails if someone changed the menu meanwhile.
  const patch = { metadata: { resourceVersion: metadata.resourceVersion }, data: { links: menu } };
  process.stdout.write(kubectl('patch', 'configmap', metadata.name, '--type=merge', '--patch', JSON.stringify(patch)));
}
