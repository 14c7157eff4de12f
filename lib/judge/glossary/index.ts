// The findings and causes as a document. The server shows it as /findings.html, and `npm run docs` writes it into the manual.
import { CAUSES } from '@/lib/api/diagnosis';
import { codesWhere, type Severity } from '@/lib/api/findings';
import { joined } from '@/lib/util/words';
import { PROGRAMS } from '../programs';
import { COUNT_WORDS } from '../triage/counts';
import { CAUSE_EXPLANATIONS, FINDING_EXPLANATIONS } from './explanations';

/** `text` is one paragraph, in which backticks mark code. */
export type Block = { kind: 'section' | 'code' | 'paragraph'; text: string };

export const GLOSSARY_TITLE = 'Findings and causes';

const paragraph = (text: string): Block => ({ kind: 'paragraph', text: text.replace(/\s+/g, ' ') });

const section = (title: string, ...texts: string[]): Block[] => [{ kind: 'section', text: title }, ...texts.map(paragraph)];

const entries = <Code extends string>(codes: readonly Code[], explanations: Record<Code, string>): Block[] =>
  codes.flatMap((code) => [{ kind: 'code', text: code }, paragraph(explanations[code])]);

const findings = (wanted: Severity): Block[] =>
  entries(
    codesWhere(({ severity }) => severity === wanted),
    FINDING_EXPLANATIONS,
  );

const wasting = codesWhere(({ wastesGpus }) => wastesGpus).map((code) => `\`${code}\``);

export const GLOSSARY: readonly Block[] = [
  paragraph(`A finding says what is wrong with a job. A cause says why it failed or hangs. Their codes are the same in the page, the API,
    the command line and the metrics. A job is live if it is not finished, finishing, suspended or being deleted.`),
  ...section(
    'Disagreements',
    `The job's status contradicts its pods or its own policy. The page counts it under "${COUNT_WORDS.disagree.label}".
    The severity is \`disagreement\`.`,
  ),
  ...findings('disagreement'),
  ...section('Warnings', 'The status and the pods agree, but the job may need attention. The severity is `notice`.'),
  ...findings('notice'),
  ...section('Information', 'The severity is `info`. No attention is needed.'),
  ...findings('info'),
  ...section(
    'When a finding counts',
    `A finding counts once it has lasted for the grace period, \`--grace\`, because a healthy operator passes through most of these states
    for a moment. A finding that another one explains is left out.`,
    `Its age comes from the objects' own timestamps. A missing pod and a new orphan have none, so a server dates them from when it first
    sees them.`,
    `These findings can count GPUs as wasted: ${joined(wasting)}.`,
  ),
  ...section(
    'Causes',
    `A cause is \`certain\` if Kubernetes states it, \`likely\` if a log line or a signal shows it, and \`possible\` if it is inferred.
    The earliest error wins. A timeout or a closed connection that follows another error is never the cause.`,
    `Trainwatch knows the errors or the progress lines of: ${[...new Set(PROGRAMS.map(({ name }) => name))].join('; ')}.`,
  ),
  ...entries(CAUSES, CAUSE_EXPLANATIONS),
  ...section(
    'What Trainwatch cannot know',
    `It cannot see an operator's version. It uses the pods' labels, and otherwise assumes the newest rules.
    It cannot read an Event that has expired, by default after an hour. A job whose \`managedBy\` names another controller shows only its
    status. A job that is malformed, or whose pods cannot be listed, is shown as not judged, and never as healthy.`,
  ),
];
