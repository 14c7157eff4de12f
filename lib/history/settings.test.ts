import { createHash } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findCluster } from '@/lib/sources/cluster/kubeconfig';
import { folderFor } from './settings';

test.each(['https://example.test/', 'https://example.test/k8s/c-1', 'https://example.test/k8s/c-1/'])(
  'the records of %s stay in the folder that is named after that very address',
  (server) => {
    const folder = mkdtempSync(join(tmpdir(), 'trainwatch-test-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const kubeconfig = join(folder, 'config');
    const contexts = [{ name: 'one', context: { cluster: 'one' } }];
    writeFileSync(
      kubeconfig,
      JSON.stringify({ clusters: [{ name: 'one', cluster: { server } }], contexts, 'current-context': 'one' }),
    );
    const identity = createHash('sha256').update(`${server}\n`).digest('hex').slice(0, 12);
    expect(basename(folderFor(undefined, findCluster({ kubeconfig })))).toBe(`example.test-${identity}`);
  },
);
