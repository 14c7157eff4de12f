// The limit of jobs an hour, for all replicas and across restarts. Each run first takes the next of a series of numbered Events,
// and the API server gives a number to only one replica. They are in Trainwatch's own namespace, so they outlast the jobs.
import { unless } from '@/lib/sources/cluster/errors';
import type { HttpsClient } from '@/lib/sources/cluster/https-client';
import { listAll, type RawObject } from '@/lib/sources/cluster/list';
import type { Collection } from '@/lib/sources/cluster/paths';
import { globPattern } from '@/lib/util/glob';
import { fields, text, time } from '@/lib/model/objects/loose';
import { EVENTS } from '@/lib/model/objects/resources';
import type { Ms } from '@/lib/model/objects/types';
import { HOUR, latest } from '@/lib/model/time';
import { postEvent } from '../events';
import type { ReclaimSettings } from './settings';

const REASON = 'TrainwatchHourlyLimit';
const NAME_PREFIX = 'trainwatch-hourly-limit-';
const [JOB_UID, JOB_NAMESPACE] = ['trainwatch/job-uid', 'trainwatch/job-namespace'];

interface Job {
  uid: string;
  namespace: string;
}

interface Turn extends Job {
  number: number;
  at: Ms;
}

function turnIn(raw: RawObject): Turn {
  const { name, annotations, creationTimestamp } = fields(raw.metadata);
  return {
    number: Number(text(name)?.slice(NAME_PREFIX.length)) || 0,
    at: time(creationTimestamp) ?? 0,
    uid: text(fields(annotations)[JOB_UID]) ?? '',
    namespace: text(fields(annotations)[JOB_NAMESPACE]) ?? '',
  };
}

export class HourlyLimit {
  /** As last read. Only time removes a turn from the count, so these can show that there is no room. */
  private turns: Turn[] = [];
  private readonly events: Collection;

  constructor(
    private readonly client: HttpsClient,
    ownNamespace: string,
    private readonly settings: Pick<ReclaimSettings, 'namespaces' | 'maxJobsPerHour'>,
  ) {
    this.events = { apiVersion: 'v1', resource: EVENTS.resource, namespace: ownNamespace };
  }

  /** It makes no request. Another install's runs count only if they were in our namespaces. */
  isKnownToExclude(uid: string): boolean {
    const since = this.client.clock.now() - HOUR;
    const ours = globPattern(this.settings.namespaces);
    const jobs = new Set(this.turns.filter(({ at, namespace }) => at > since && ours.test(namespace)).map((turn) => turn.uid));
    return !jobs.has(uid) && jobs.size >= this.settings.maxJobsPerHour;
  }

  /** False if the limit is reached. */
  async take(job: Job): Promise<boolean> {
    for (let refused = 0; ;) {
      this.turns = (await listAll(this.client, this.events, turnIn, { query: { fieldSelector: `reason=${REASON}` } })).items;
      if (this.isKnownToExclude(job.uid)) return false;
      // An Event that is not ours may have the name.
      const number = 1 + (latest([refused, ...this.turns.map((turn) => turn.number)]) ?? 0);
      if (await this.create(number, job)) return true;
      refused = number;
    }
  }

  private async create(number: number, job: Job): Promise<boolean> {
    const { namespace } = this.events;
    const event = {
      metadata: { name: NAME_PREFIX + number, annotations: { [JOB_UID]: job.uid, [JOB_NAMESPACE]: job.namespace } },
      involvedObject: { apiVersion: 'v1', kind: 'Namespace', namespace, name: namespace },
      reason: REASON,
      message: 'Automatic clean-up has counted a job towards its hourly limit.',
    };
    return (await postEvent(this.client, event).catch(unless(409))) !== undefined;
  }
}
