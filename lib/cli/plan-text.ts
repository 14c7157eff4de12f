// Plans and results as text.
import { ACTIONS, savedLogsInWords, type ActionName, type ActionResult, type Plan } from '@/lib/api/actions';
import type { JobRef } from '@/lib/api/jobs';
import { groupBy } from '@/lib/util/collections';
import { whoseJob } from '@/lib/util/format';
import { counted, shellWord } from '@/lib/util/words';
import { paint, plain } from '@/lib/util/terminal';

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', paint('bold', title), ...lines.map((line) => `  ${plain(line)}`)] : [];
}

/** Its first lines, its sections, and its last lines. */
export function planInWords(plan: Plan): { head: string[]; sections: [title: string, lines: string[]][]; end: string[] } {
  const kept = [...groupBy(plan.podsKept, ({ why }) => why)].map(
    ([why, pods]) => `${pods.map(({ name }) => name).join(', ')}: ${why}`,
  );
  const writes = plan.steps.flatMap(({ description, command }, index) => [
    `${index + 1}. ${description}`,
    ...(command ? [`   ${command}`] : []),
  ]);
  const byOperator = ` itself. If it is running, the operator then frees ${counted(plan.gpusFreedByOperator, 'GPU')}`;
  return {
    head: [
      `${ACTIONS[plan.action].label}${plan.override ? ' (override)' : ''}: ${plan.job} on ${plan.cluster}`,
      ...(whoseJob(plan) ? [`Owner: ${whoseJob(plan)}`] : []),
      plan.reason,
    ],
    sections: [
      ['Writes', writes],
      ['The copy', plan.copy?.manifest ? plan.copy.manifest.trimEnd().split('\n') : []],
      ['Pods to delete', plan.pods],
      ['Pods that the operator then deletes', plan.podsRemovedByOperator],
      ['Pods that stay', kept],
      ['Warnings', plan.warnings],
    ],
    end: [
      ...(plan.copy && plan.blamedNode && !plan.avoidNode
        ? [`To keep the copy off it, add --avoid-node ${shellWord(plan.blamedNode)}`]
        : []),
      ...(plan.restart ? [] : [`This frees ${counted(plan.gpusFreed, 'GPU')}${plan.gpusFreedByOperator > 0 ? byOperator : ''}.`]),
    ],
  };
}

export function describePlan(plan: Plan): string {
  const { head, sections, end } = planInWords(plan);
  return [
    ...head.map((line, index) => (index === 0 ? paint('bold', plain(line)) : plain(line))),
    ...sections.flatMap(([title, lines]) => section(title, lines)),
    ...end.flatMap((line) => ['', plain(line)]),
  ].join('\n');
}

/** An action's command, to be pasted. */
export function commandFor(action: ActionName, job: string, namespace: string, flags: string[]): string {
  return ['trainwatch', ACTIONS[action].slug, job, '-n', namespace, ...flags].map(shellWord).join(' ');
}

export function describeResult(
  { steps, message, outcome, audit, logs, next, manifest }: ActionResult,
  { namespace, resource, name }: JobRef,
  where: string[],
): string {
  const cleanUp = commandFor('cleanUp', `${resource}/${name}`, namespace, next?.offered ? where : [...where, '--override']);
  return [
    ...steps.map((step) => plain(`${step.outcome.padEnd(11)} ${step.description}${step.detail ? `: ${step.detail}` : ''}`)),
    paint(outcome === 'done' ? 'green' : 'red', plain(message)),
    ...(logs ? [plain(savedLogsInWords(logs))] : []),
    ...(audit.recorded ? [] : [plain(`No Event was recorded on the job: ${audit.detail}`)]),
    ...section('The copy, for kubectl create -f', manifest?.trimEnd().split('\n') ?? []),
    ...(next
      ? [plain(next.offered ? `To remove its pods: ${cleanUp}` : `${next.reason} To remove them anyway: ${cleanUp}`)]
      : []),
  ].join('\n');
}
