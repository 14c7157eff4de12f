import type { ReactNode } from 'react';
import { Callout } from '@/components/ui/states';
import type { RunReply } from '@/lib/browser/actions';

interface Props {
  reply: Exclude<RunReply, { kind: 'ran' }>;
  /** An earlier request got no answer. */
  mayHaveRun: boolean;
}

function wordsFor({ reply, mayHaveRun }: Props): [lead: string, rest: string] {
  const written = mayHaveRun ? 'Nothing more was written, but your earlier confirmation may have run.' : 'Nothing was written.';
  switch (reply.kind) {
    case 'unknown':
      return [
        'It is not known whether the plan ran.',
        `${reply.message} Confirm again to get the result: it will not run twice.`,
      ];
    case 'denied':
      return ['You cannot run this now.', `${reply.message} ${written}`];
    case 'refused':
      return [written, reply.message];
    case 'replanned':
      return mayHaveRun
        ? ['The job has changed.', `${written} This is the new plan.`]
        : ['The job changed, so nothing was written.', 'This is the new plan.'];
  }
}

/** Why a confirmation gave no result. */
export function Setback(props: Props): ReactNode {
  const { kind } = props.reply;
  const [lead, rest] = wordsFor(props);
  return (
    <Callout tone={kind === 'replanned' ? 'warn' : 'danger'} icon={kind === 'denied' ? 'lock' : undefined} role="alert">
      <b className="font-semibold">{lead}</b> {rest}
    </Callout>
  );
}
