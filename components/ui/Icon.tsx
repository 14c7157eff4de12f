import type { ReactNode } from 'react';
import { cx } from './cx';

const solid = { fill: 'currentColor', stroke: 'none' };
const ring = <circle cx="8" cy="8" r="6" />;

const SHAPES = {
  dot: <circle cx="8" cy="8" r="4.5" {...solid} />,
  ring: <circle cx="8" cy="8" r="3.9" />,
  dashedRing: <circle cx="8" cy="8" r="4.5" strokeDasharray="1.2 2.85" />,
  half: (
    <>
      <circle cx="8" cy="8" r="4.2" />
      <path d="M8 3.8a4.2 4.2 0 0 1 0 8.4z" {...solid} />
    </>
  ),
  check: <path d="m3.5 8.5 3 3 6-7" strokeWidth="1.9" />,
  cross: <path d="m4.5 4.5 7 7m0-7-7 7" strokeWidth="2" />,
  question: <path d="M5.5 5.8a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2.9-1.2 1.7M8 12.5v.1" strokeWidth="1.8" />,
  pause: <path d="M5.75 4v8m4.5-8v8" strokeWidth="2" />,
  restart: <path d="M12.5 8a4.5 4.5 0 1 1-1.5-3.35M11.75 2.25v3h-3" />,
  gone: (
    <>
      <circle cx="8" cy="8" r="4.5" />
      <path d="m5 11 6-6" />
    </>
  ),
  triangle: <path d="M8 2.5 14 13H2z" fill="currentColor" strokeWidth="1" />,
  diamond: <path d="M8 2.75 13.25 8 8 13.25 2.75 8z" fill="currentColor" strokeWidth="1" />,
  info: (
    <>
      {ring}
      <path d="M8 7.5V11m0-6v.1" />
    </>
  ),
  alert: (
    <>
      {ring}
      <path d="M8 4.75V8.5M8 11v.1" />
    </>
  ),
  clock: (
    <>
      {ring}
      <path d="M8 4.75V8l2.25 1.5" />
    </>
  ),
  spinner: <path d="M14 8a6 6 0 1 1-6-6" />,
  close: <path d="m4 4 8 8m0-8-8 8" />,
  minus: <path d="M4 8h8" />,
  search: <path d="M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0Zm-1.2 3.3 3.2 3.2" />,
  copy: <path d="M6 6h7.5v7.5H6zM10 3.5v-1H2.5V10h1" />,
  download: <path d="M8 2.5v8m-3.25-3L8 10.75l3.25-3.25M3 13.5h10" />,
  link: <path d="m6.5 9.5 3-3M7.5 4.5l1-1a2.83 2.83 0 0 1 4 4l-1 1m-3 3-1 1a2.83 2.83 0 0 1-4-4l1-1" />,
  chevronRight: <path d="m6 4 4 4-4 4" />,
  chevronDown: <path d="m4 6 4 4 4-4" />,
  chevronLeft: <path d="m10 4-4 4 4 4" />,
  lock: <path d="M3.5 7.25h9v6.25h-9zm2 0V5a2.5 2.5 0 0 1 5 0v2.25" />,
  unplugged: <path d="m2.5 2.5 11 11M2 6.5a9 9 0 0 1 1.8-1.3M7.5 4A9 9 0 0 1 14 6.5M4.5 9.25a5 5 0 0 1 2-1.2M8 12.25v.1" />,
  file: <path d="M4 2h5l3.5 3.5V14H4zm4.75 0v3.75h3.75" />,
  inbox: <path d="m2 9 1.75-5.5h8.5L14 9v3.5H2zm0 0h3.5l1 1.5h3l1-1.5H14" />,
  bell: <path d="M4 11V7a4 4 0 0 1 8 0v4l1 1H3zm2.75 3h2.5" />,
  filter: <path d="M2.5 4.5h11M4.5 8h7m-5 3.5h3" />,
  gauge: <path d="M3.2 12.5a6 6 0 1 1 9.6 0M8 9l2.5-3" />,
  chart: <path d="M3.5 13V8.5M8 13V3m4.5 10V6" strokeWidth="2" />,
  sun: (
    <path d="M10.5 8a2.5 2.5 0 1 1-5 0 2.5 2.5 0 0 1 5 0ZM8 1.5v1m0 11v1M1.5 8h1m11 0h1M3.4 3.4l.7.7m7.8 7.8.7.7m0-9.2-.7.7m-7.8 7.8-.7.7" />
  ),
  moon: <path d="M13.5 9.5a5.75 5.75 0 1 1-7-7 4.95 4.95 0 0 0 7 7Z" />,
  monitor: <path d="M2 3h12v8H2zm3.5 10.75h5" />,
} satisfies Record<string, ReactNode>;

export type IconName = keyof typeof SHAPES;

/** Decoration, unless it has a label. */
export function Icon({
  name,
  label,
  size = 14,
  className,
}: {
  name: IconName;
  label?: string;
  size?: number;
  className?: string;
}): ReactNode {
  return (
    <svg
      viewBox="0 0 16 16"
      width={size}
      height={size}
      className={cx('icon', name === 'spinner' && 'motion-safe:animate-spin', className)}
      {...(label ? { role: 'img', 'aria-label': label } : { 'aria-hidden': true })}
    >
      {SHAPES[name]}
    </svg>
  );
}
