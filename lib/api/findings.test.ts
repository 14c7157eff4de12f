import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { codesWhere, FINDING_CODES, FINDINGS, severityOf } from './findings';

const read = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const DISAGREEMENTS = codesWhere(({ severity }) => severity === 'disagreement');

function codesOfAlert(name: string): string[] {
  const alert = read('deploy/chart/shared/alerts/alerts.yaml').split(`alert: ${name}\n`)[1];
  return /code=~"(.*?)"/.exec(alert)[1].split('|');
}

test('the table is ordered by severity', () => {
  expect(FINDING_CODES.map(severityOf).join(' ')).toMatch(/^(disagreement )+(notice )+info( info)*$/);
});

test('automatic clean-up answers only findings that rest on the objects', () => {
  expect(codesWhere(({ reclaim, restsOn }) => reclaim && restsOn)).toEqual([]);
});

test('one alert names every disagreement, and the one on operators names only their work', () => {
  expect(codesOfAlert('TrainingJobsDisagree')).toEqual(DISAGREEMENTS);
  expect(codesOfAlert('TrainingOperatorProbablyDown').filter((code) => !FINDINGS[code]?.isOperatorsWork)).toEqual([]);
});
