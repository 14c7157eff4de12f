import { type ReactNode, use } from 'react';
import { ClusterContext } from '@/lib/browser/clock';
import { Command } from '../../ui/Command';
import { CopyButton } from '../../ui/CopyButton';
import { Fact, withCode } from './Facts';

export function NextStep({ step, command }: { step: string; command?: string }): ReactNode {
  const cluster = use(ClusterContext);
  return (
    <Fact name="Next step">
      <span className="font-medium">{withCode(step)}</span>
      {command && (
        <div className="mt-1.5 flex items-start rounded-md border bg-subtle">
          <Command text={command} className="min-w-0 flex-1 px-2 py-1.5" />
          <CopyButton text={command} label="Copy the command" size="icon" variant="ghost" />
        </div>
      )}
      {cluster && !command && step.includes('kubectl') && (
        <p className="mt-1 text-xs text-muted">Use the context of the cluster {cluster}.</p>
      )}
    </Fact>
  );
}
