import { expect, it } from 'vitest';
import { OUT_OF_MEMORY, workers } from '@/lib/logs/pods.fixture';
import { diagnosisMarkdown } from './diagnosis';
import { finding, job, ms } from './jobs.fixture';

const markdown = (changes) => diagnosisMarkdown(job(changes), { cluster: 'prod-eu', now: ms('11:00:00') });

it('gives the finding with its age, and sums up the pods', () => {
  const text = markdown({ findings: [finding()], pods: workers(256, { 137: OUT_OF_MEMORY }) });
  expect(text).toContain('- Cluster: prod-eu');
  expect(text).toContain('`completion-not-recorded` (disagreement), since 2026-01-01 10:30:00 UTC (30 min)');
  expect(text).toContain('**Next step:** Complete it.');
  expect(text).toContain('| Worker | 256 | 255 Running; 1 Failed: OOMKilled, exit 137 |');
  expect(text).not.toContain('No findings');
});

it('never says "No findings" of a job that was not judged', () => {
  expect(markdown({})).toContain('No findings');
  expect(markdown({ error: 'Its pods cannot be seen.' })).not.toContain('No findings');
});

it('does not date an outdated diagnosis to the present', () => {
  expect(markdown({})).toContain('As of: 2026-01-01 11:00:00 UTC');
  const text = diagnosisMarkdown(job({}), { now: ms('11:00:00'), outdated: true });
  expect(text).toContain('May be out of date');
  expect(text).not.toContain('As of');
});

it.each([
  ['<img src=x>', '\\<img src=x\\>'],
  ['![a](https://example.com)', '!\\[a\\](https\\://example.com)'],
  ['a | b\n# c', 'a \\| b \\# c'],
  ['`x` *y* \\', '\\`x\\` \\*y\\* \\\\'],
  ['1. @team', '1\\. @\u200bteam'],
])('keeps %j as text', (raw, escaped) => {
  const text = markdown({
    findings: [finding({ evidence: [raw] })],
    conditions: [{ type: 'Failed', status: 'True', message: raw }],
  });
  expect(text).toContain(`\n- ${escaped}\n`);
  expect(text).toContain(`| Failed | True |  | ${escaped} |\n`);
});

it('fences a termination message that holds a fence', () => {
  const firstFailure = { pod: 'p', meaning: 'Killed', followers: 0, terminationMessage: 'a\n```\n# b' };
  expect(markdown({ firstFailure })).toContain('\n````text\na\n```\n# b\n````\n');
});
