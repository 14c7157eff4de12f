import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Flavours } from '../../lib/sandbox/crds';
import type { KubeObject } from '../../lib/sandbox/objects';

export interface Case {
  title: string;
  now: string;
  operator: string;
  job: { apiVersion: string; kind: string; namespace: string; name: string };
  expect: { state: string; findings: string[]; mayAlso?: string[]; complete?: boolean; cleanUp?: string[] };
  items: KubeObject[];
}

const FOLDER = fileURLToPath(new URL('../../lib/judge/cases/', import.meta.url));

export const FOUNDING_INCIDENTS = [
  'mpijob-succeeded-event-no-status',
  'mpijob-launcher-done-job-running',
  'mpijob-deleted-workers-remain',
  'vcjob-stuck-completing',
  'tfjob-master-exited-job-running',
  'tfjob-exitcode-137-marked-failed',
];

/** Those of jobs. */
export const caseNames = (): string[] =>
  readdirSync(FOLDER, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() && !entry.name.startsWith('other-') ? [entry.name] : [],
  );

export function readCase(name: string): Case {
  const read = (file: string) => JSON.parse(readFileSync(`${FOLDER}${name}/${file}`, 'utf8'));
  return { ...read('case.json'), items: read('objects.json').items };
}

/** The MPIJob CRD that a case needs; undefined if any will do. */
export function mpiFlavourOf(name: string): Flavours['mpi'] {
  const { job, operator } = readCase(name);
  if (job.kind !== 'MPIJob') return undefined;
  if (job.apiVersion.endsWith('v2beta1')) return 'v2beta1';
  return operator.startsWith('training-operator') ? 'training' : 'legacy';
}
