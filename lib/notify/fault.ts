// A job's failure or finding as an incident, with what is needed to tell later how it ended.
import * as z from 'zod';
import type { NamedCluster } from '@/lib/api/clusters';
import { FINDINGS } from '@/lib/api/findings';
import { JOB_STATES, type FindingSummary, type JobSummary } from '@/lib/api/jobs';
import type { BoardRow } from '@/lib/fleet/board/transitions';
import { runsOf } from '@/lib/judge/diagnosis/live-logs';
import type { DatedFinding } from '@/lib/judge/findings';
import type { Verdict } from '@/lib/judge/judge';
import type { Ms } from '@/lib/model/objects/types';
import { iso } from '@/lib/model/time';
import { Incident } from './incident';
import type { NotifySettings } from './settings';
import { wordsFor } from './wording';

export const Fault = z.object({
  incident: Incident,
  rowId: z.string(),
  /** The job's when it was seen. */
  state: z.enum(JOB_STATES),
  seenAt: z.number(),
  /** The resources that showed it. */
  restsOn: z.array(z.string()).readonly(),
  /** For a finding from logs or GPU samples: the run of a container that it is about. */
  run: z.string().optional(),
  /** With `run`: all that the job had. */
  runs: z.array(z.string()).optional(),
  /** Another cluster told of its beginning, so it has no end to tell here. */
  isToldElsewhere: z.boolean().optional(),
});
export type Fault = z.infer<typeof Fault>;

export interface Voice extends NamedCluster, Pick<NotifySettings, 'publicUrl' | 'quotes'> {
  /** Another cluster tells of this job's failure. */
  isToldElsewhere?(job: JobSummary): boolean;
}

export const failedAt = ({ stateSince, createdAt }: JobSummary): string => stateSince ?? createdAt ?? iso(0);

/** A finding keeps its identity while it lasts, although its date can move. Each failure of a job is a new one. */
export function incidentId({ uid, id, summary }: BoardRow, finding: FindingSummary | undefined): string {
  return `${uid ?? id}/${finding?.code ?? `failed/${failedAt(summary)}`}`;
}

function linkTo({ uid, id }: BoardRow, publicUrl: string): string {
  return `${publicUrl}?${new URLSearchParams({ job: id, ...(uid && { run: uid }) })}`.replaceAll('%2F', '/');
}

function nodeOf(
  { nodes = [] }: JobSummary,
  { diagnosis, subject }: Verdict,
  finding: DatedFinding | undefined,
): Pick<Incident, 'node' | 'suspectsNode'> {
  // Where all its pods fail alike, a diagnosis names none of them.
  const node = diagnosis?.node ?? (diagnosis && nodes.length === 1 ? nodes[0] : undefined);
  const isOfNode = diagnosis?.blamesNode || ['gpu-fault', 'evicted', 'disk-full'].includes(diagnosis?.cause ?? '');
  if (node && isOfNode) return { node, suspectsNode: true };
  const suspects = finding?.nodes ?? subject.unhealthyNodes?.map(({ name }) => name) ?? [];
  return node ? { node, suspectsNode: suspects.includes(node) } : { node: suspects[0], suspectsNode: suspects.length > 0 };
}

/** Without `shown`, it is the job's failure. */
export function faultOf(row: BoardRow, verdict: Verdict, shown: FindingSummary | undefined, voice: Voice, now: Ms): Fault {
  const { summary: job, uid, restsOn } = row;
  const { diagnosis } = verdict;
  const finding = shown && verdict.findings.find(({ code }) => code === shown.code);
  const [onlyPod] = finding?.pods?.length === 1 ? finding.pods : [];
  const incident: Incident = {
    id: incidentId(row, shown),
    cluster: voice.cluster,
    namespace: job.namespace,
    job: job.name,
    kind: job.kindLabel,
    uid,
    owner: job.owner,
    team: job.team,
    finding: shown?.code,
    cause: shown?.code ?? diagnosis?.cause ?? 'unknown',
    diagnosis: diagnosis?.cause,
    rank: diagnosis?.rank,
    pod: diagnosis?.pod ?? onlyPod?.name,
    ...nodeOf(job, verdict, finding),
    operator: shown && FINDINGS[shown.code].isOperatorsWork ? job.operator : undefined,
    gpusHeld: job.gpusHeld,
    gpusWasted: job.gpusWasted,
    since: shown?.since ?? failedAt(job),
    ...wordsFor(shown && { nextStep: '', ...shown, ...finding }, diagnosis, voice.quotes),
    ...(!shown && job.state !== 'Failed' && { title: job.phase }),
    link: voice.publicUrl && linkTo(row, voice.publicUrl),
  };
  const run = finding?.sample?.runs[0];
  const runs = run === undefined ? undefined : runsOf(verdict.subject.pods);
  return { incident, rowId: job.id, state: job.state, seenAt: now, restsOn, run, runs };
}
