import { expect, it } from 'vitest';
import { OUT_OF_MEMORY, workers } from '@/lib/sources/logs/pods.fixture';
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

const diagnosis = {
  cause: 'gpu-out-of-memory',
  certainty: 'likely',
  message: 'Rank 9 ran out of GPU memory.',
  pod: 'p',
  node: 'gpu-18',
  followers: 3,
  evidence: [{ pod: 'p', line: 'CUDA out of memory' }],
  nextStep: 'Lower the batch size.',
};

it('leads with the diagnosis', () => {
  const text = markdown({ diagnosis, findings: [finding()] });
  expect(text).toMatch(
    /### Rank 9 ran out[^]*- Pod: p\n- Node: gpu-18\n- 3 other replicas followed[^]*p: CUDA out[^]*Lower the[^]*### The master/,
  );
});

it('fences a termination message and a log line that hold a fence', () => {
  const line = 'a\n```\n# b';
  const firstFailure = { pod: 'p', meaning: 'Killed', followers: 0, terminationMessage: line };
  const text = markdown({ firstFailure, diagnosis: { ...diagnosis, evidence: [{ pod: 'p', line }] } });
  expect(text).toContain(`\n\`\`\`\`text\n${line}\n\`\`\`\`\n`);
  expect(text).toContain(`\n\`\`\`\`text\np: ${line}\n\`\`\`\`\n`);
});
