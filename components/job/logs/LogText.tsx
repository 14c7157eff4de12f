import { type CSSProperties, memo, type ReactNode } from 'react';
import { plural } from '@/lib/util/format';
import { type Hue, PALETTE, PLAIN, type Style } from './ansi';
import type { LogEntry } from './buffer';
import { piecesOf } from './search';

export function paint(hue: Hue | undefined, layer: 'text' | 'background'): string | undefined {
  return hue && `light-dark(${PALETTE[hue][layer].join(', ')})`;
}

function cssOf({ colour, background, bold, dim, italic, underline, inverse }: Style): CSSProperties {
  return {
    color: paint(colour ?? (dim ? 'grey' : undefined), 'text'),
    backgroundColor: paint(inverse ? (colour ?? 'grey') : background, 'background'),
    fontWeight: bold ? 700 : undefined,
    fontStyle: italic ? 'italic' : undefined,
    textDecoration: underline ? 'underline' : undefined,
  };
}

export const LogText = memo(function LogText({ entry, pattern }: { entry: LogEntry; pattern?: RegExp }): ReactNode {
  if (entry.remark) return <span className="font-sans text-warn italic">{entry.text}</span>;
  return (
    <>
      {entry.cut && (
        // Before the text, as the end of such a line is far off the screen.
        <span className="mr-2 rounded border border-warn/30 bg-warn-soft px-1 font-sans text-warn select-none">
          Cut by {plural(entry.cut, 'character')}. The download has the whole line.
        </span>
      )}
      {piecesOf(entry.text, entry.runs, pattern).map(({ text, style, matches }, position) => {
        if (!matches && style === PLAIN) return text;
        return matches ? (
          <mark key={position} className="rounded-xs bg-[#f5d565] text-[#16181d]">
            {text}
          </mark>
        ) : (
          <span key={position} style={cssOf(style)}>
            {text}
          </span>
        );
      })}
    </>
  );
});
