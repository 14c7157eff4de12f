import type { ReactNode } from 'react';
import type { JobDetail } from '@/lib/api/jobs';
import { fillLink, type Link, placeholdersIn } from '@/lib/api/links';
import { useNow } from '@/lib/browser/clock';
import { useSession } from '@/lib/browser/session';
import { useViewParam } from '@/lib/browser/view';

const MINUTE = 60_000;

function linksFrom(templates: Link[], job: JobDetail, chosenPod: string | undefined, now: number): Link[] {
  const pod = job.pods.find(({ name }) => name === (chosenPod ?? job.diagnosis?.pod)) ?? job.pods[0];
  const hasFinished = job.state === 'Succeeded' || job.state === 'Failed';
  const end = hasFinished && job.stateSince && job.gpusHeld === 0 ? Date.parse(job.stateSince) : now;
  const values: Record<string, string | undefined> = {
    cluster: job.cluster,
    namespace: job.namespace,
    job: job.name,
    pod: pod?.name,
    node: pod?.node,
    from: job.createdAt && String(Date.parse(job.createdAt)),
    to: String(end + MINUTE),
    ...Object.fromEntries(Object.entries(job.labels ?? {}).map(([key, value]) => [`label:${key}`, value])),
  };
  return templates.flatMap(({ name, url: template }) => {
    const url = fillLink(template, (placeholder) => values[placeholder]);
    const about = ['pod', 'node'].find((placeholder) => placeholdersIn(template).includes(placeholder));
    return url ? { name: about ? `${name}: ${values[about]}` : name, url } : [];
  });
}

/** A link about a pod or a node is for the chosen pod, else the one at fault, else the first. */
export function JobLinks({ job }: { job: JobDetail }): ReactNode {
  const links = [...linksFrom(useSession()?.links ?? [], job, useViewParam('pod'), useNow(MINUTE)), ...(job.links ?? [])];
  return links.map(({ name, url }, index) => (
    <a key={index} href={url} title={url} target="_blank" rel="noreferrer" className="link py-0.5 wrap-anywhere">
      {name}
    </a>
  ));
}
