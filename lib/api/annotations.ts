/** What a job's owner may set on the job. */
export const ANNOTATIONS = {
  /** A duration, or `never`. */
  stallAfter: 'trainwatch/stall-after',
  /** A regular expression for the job's progress lines. */
  progressPattern: 'trainwatch/progress-pattern',
  /** `"true"` keeps automatic clean-up away from the job. */
  keep: 'trainwatch/keep',
  /** Set by Stop Keeping: when it ran. Automatic clean-up counts from then. */
  keepEndedAt: 'trainwatch/keep-ended-at',
  /** With a name after it: a web address to link to from the job. */
  linkPrefix: 'trainwatch/link.',
  /** Set by Run Again: the name of the job that this one is a copy of. */
  copyOf: 'trainwatch/copy-of',
  /** Set by Restart while it holds the job suspended: when it began, and the generation that it wrote. */
  restarting: 'trainwatch/restarting',
  /** Set by Restart: when it let the job start again. */
  restartedAt: 'trainwatch/restarted-at',
} as const;
