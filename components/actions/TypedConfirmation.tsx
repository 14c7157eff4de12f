import { type ReactNode, useId } from 'react';
import { SHORT_SCREEN, useMediaQuery } from '@/components/ui/useMediaQuery';

interface Props {
  /** What must be typed. */
  text: string | undefined;
  /** Comes before the request to type. */
  lead?: string;
  value: string;
  readOnly?: boolean;
  onChange(value: string): void;
}

export function TypedConfirmation({ text, lead, value, readOnly, onChange }: Props): ReactNode {
  const fieldId = useId();
  // There, the focus would scroll past the plan's warnings.
  const isShort = useMediaQuery(SHORT_SCREEN);
  return (
    <div className="flex flex-col gap-1.5 border-t px-5 py-3">
      <label htmlFor={fieldId} className="wrap-anywhere">
        {lead && `${lead} `}Type <b className="font-mono font-semibold">{text}</b> to confirm
      </label>
      <input
        id={fieldId}
        autoFocus={!isShort}
        autoComplete="off"
        autoCapitalize="none"
        spellCheck={false}
        readOnly={readOnly}
        value={value}
        onChange={(event) => onChange(event.target.value)}
        className="field h-8 font-mono max-sm:text-[1rem]"
      />
    </div>
  );
}
