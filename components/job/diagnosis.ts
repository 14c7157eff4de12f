import type { Diagnosis } from '@/lib/api/diagnosis';
import type { Finding, JobDetail } from '@/lib/api/jobs';
import { formatDuration, formatExact, plural } from '@/lib/util/format';
import { groupAlike } from '@/lib/api/log-choice';
import { describeGpuUse, describeProgress } from '@/lib/judge/triage/progress';
import { describeCause } from './causes';
import { describeExit, describeSort, replicaTypes } from './pods';

/** Text from a cluster, on one line, where it can make no markup, link, mention or table cell. */
function text(raw: string): string {
  return raw
    .replace(/[\s\x00-\x1f\x7f]+/g, ' ')
    .trim()
    .replace(/[\\`*_[\]<>|~#&$]|:(?=\/\/)|(?<=www)\.|^[-+=]|[.)](?<=^\d+.)/gi, '\\$&')
    .replace(/@/g, '@\u200b');
}

function fenced(code: string, language: string): string {
  const longestRun = (code.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 2);
  const fence = '`'.repeat(longestRun + 1);
  return `${fence}${language}\n${code.trimEnd()}\n${fence}`;
}

const bullets = (items: (string | false | undefined)[]): string =>
  items
    .filter(Boolean)
    .map((item) => `- ${item}`)
    .join('\n');

function table(head: string[], rows: string[][]): string {
  return [head, head.map(() => '---'), ...rows.map((row) => row.map(text))].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

function findingBlocks(finding: Finding, now: number): string[] {
  const { severity, code, message, since, unconfirmed, evidence, rule, nextStep, command, upstream } = finding;
  return [
    `### ${text(message)}`,
    `\`${code}\` (${severity}${unconfirmed ? ', unconfirmed' : ''}), since ${text(formatExact(since))} (${formatDuration(now - Date.parse(since))})`,
    bullets(evidence.map(text)),
    `**Rule:** ${text(rule)}`,
    `**Next step:** ${text(nextStep)}`,
    command ? fenced(command, 'sh') : '',
    upstream
      ? `**Upstream:** [${text(upstream.title)}](${upstream.url})${upstream.fixedIn ? `, fixed in ${text(upstream.fixedIn)}` : ''}`
      : '',
  ];
}

function diagnosisBlocks({ firstFailure, logsUnread }: JobDetail, diagnosis: Diagnosis): string[] {
  const { message, pod, node, at, followers, evidence, nextStep, command } = diagnosis;
  const { name, grounds } = describeCause(diagnosis);
  const exit = firstFailure?.pod === pod ? firstFailure : undefined;
  const quoted = evidence.flatMap((one) => [[one.at, `${one.pod}:`, one.line].join(' ').trim(), ...(one.more ?? [])]);
  return [
    `### ${text(message)}`,
    bullets([
      `Cause: ${name}. ${grounds}`,
      pod && `Pod: ${text(pod)}`,
      node && `Node: ${text(node)}`,
      exit && text(describeExit(exit.exitCode, exit.meaning)),
      at && `At: ${text(formatExact(at))}`,
      followers > 0 && `${plural(followers, 'other replica')} followed`,
      logsUnread && text(logsUnread),
    ]),
    exit?.terminationMessage ? fenced(exit.terminationMessage, 'text') : '',
    quoted.length > 0 ? fenced(quoted.join('\n'), 'text') : '',
    nextStep ? `**Next step:** ${text(nextStep)}` : '',
    command ? fenced(command, 'sh') : '',
  ];
}

function progressLine(job: JobDetail, now: number): string | undefined {
  const { at, checkedAt } = job.progress ?? {};
  const words = describeProgress(job, now);
  const times = [at && `advanced at ${formatExact(at)}`, checkedAt && `checked at ${formatExact(checkedAt)}`];
  return words && `Progress: ${text([words, ...times].filter(Boolean).join('; '))}`;
}

function podRows(job: JobDetail): string[][] {
  return replicaTypes(job).map(({ type, wanted, pods }) => {
    const sorts = groupAlike(pods).map((group) => `${group.length} ${group[0] && describeSort(group[0])}`);
    return [type, String(wanted), job.hidden.includes('pods') ? 'hidden' : sorts.reverse().join('; ') || 'none'];
  });
}

/** The job's diagnosis, for a ticket. Its times are absolute, as it will be read later. */
export function diagnosisMarkdown(
  job: JobDetail,
  { cluster, now, outdated }: { cluster?: string; now: number; outdated?: boolean },
): string {
  const conditions = job.conditions.map(({ type, status, since, reason, message }) => [
    type,
    status,
    since ? formatExact(since) : '',
    message ?? reason ?? '',
  ]);
  const blocks = [
    `## ${text(`${job.kindLabel} ${job.namespace}/${job.name}`)}`,
    bullets([
      cluster && `Cluster: ${text(cluster)}`,
      outdated
        ? `**May be out of date:** copied at ${formatExact(now)}, when the page was not live`
        : `As of: ${formatExact(now)}`,
      `${job.knownByPods ? 'Its pods show' : 'Job says'}: ${text(job.phase ?? job.state)}${job.stateSince ? `, since ${text(formatExact(job.stateSince))}` : ''}`,
      `GPUs held: ${job.gpusHeld}${job.gpusWasted > 0 ? `, ${job.gpusWasted} of them wasted` : ''}`,
      job.gpuUse && `GPUs at ${text(formatExact(job.gpuUse.checkedAt))}: ${describeGpuUse(job.gpuUse)}`,
      progressLine(job, now),
      job.note && text(job.note),
      job.error && `**Not judged:** ${text(job.error)}`,
      job.hidden.length > 0 && `Could not be read: ${text(job.hidden.join(', '))}`,
      !job.error && !job.diagnosis && job.findings.length === 0 && 'No findings',
    ]),
    ...(job.diagnosis ? diagnosisBlocks(job, job.diagnosis) : []),
    ...job.findings.flatMap((finding) => findingBlocks(finding, now)),
    '### Pods',
    table(['Type', 'Wanted', 'Pods show'], podRows(job)),
    ...(conditions.length > 0 ? ['### Conditions', table(['Type', 'Status', 'Since', 'Message'], conditions)] : []),
    ...(job.policy.length > 0
      ? [
          '### Policy',
          bullets(job.policy.map((line) => `${text(line.topic)}: ${text(line.text)}${line.isDefault ? ' (default)' : ''}`)),
        ]
      : []),
  ];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
