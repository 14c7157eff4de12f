import type { ReactNode } from 'react';
import { CopyButton } from '../../ui/CopyButton';
import { Fact, withCode } from './Facts';

export function NextStep({ step, command }: { step: string; command?: string }): ReactNode {
  return (
    <Fact name="Next step">
      <span className="font-medium">{withCode(step)}</span>
      {command && (
        <div className="mt-1.5 flex items-start rounded-md border bg-subtle">
          <code className="min-w-0 flex-1 px-2 py-1.5 font-mono text-xs whitespace-pre-wrap">{command}</code>
          <CopyButton text={command} label="Copy the command" size="icon" variant="ghost" />
        </div>
      )}
    </Fact>
  );
}
