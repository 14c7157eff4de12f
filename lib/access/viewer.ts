// What one person may see and do.
import type { Person } from '@/lib/sources/cluster/reviews';
import { TrainwatchError } from '@/lib/util/errors';
import { resourcesBehind } from '@/lib/model/catalog';
import type { JobKind } from '@/lib/model/job';
import { CLUSTER_QUEUES, CLUSTER_RESOURCES, RESOURCE_CLAIMS } from '@/lib/model/objects/resources';
import { distinctRights, rightName, type Right } from '@/lib/model/steps';
import { POD_LOGS } from '@/lib/judge/signals';
import { joined } from '@/lib/util/words';
import { READ_LOGS } from './needs';
import type { Outcome, Use } from './review-memory';
import type { Reviewer } from './reviewer';
import type { Recalled, Rights, RightsListener } from './rights';

export interface Policy {
  /** Undefined where there is no cluster. */
  reviewer?: Reviewer;
  /** Why nobody may act here, if so. */
  readOnlyBecause?: string;
  /** Whether Trainwatch must not create this for a person, as that would happen under its own account. */
  refusesToCreate?(resource: string): boolean;
  isInstalled(resource: string): boolean;
}

const NOT_CHECKED = 'Your rights could not be checked with the cluster.';

const NOT_AS_SERVER =
  'Trainwatch would create the copy under its own account, so admission rules about you would not apply. Copy the plan as kubectl and run it yourself, or ask an administrator about --run-again-as-server.';

const rightToRead = (resource: string): Right => (resource === POD_LOGS ? READ_LOGS : { verb: 'list', resource });

/** Asked about a namespace, the API server would let a RoleBinding grant what has no namespace. */
const scopeOf = (resource: string, namespace: string | undefined): string | undefined =>
  CLUSTER_RESOURCES.includes(resource) || resource === CLUSTER_QUEUES.resource ? undefined : namespace;

function denialFrom(rights: readonly Right[], theirs: readonly Recalled[], ours: readonly Recalled[]): string | undefined {
  const named = (answers: readonly Recalled[], answer: Recalled): string =>
    joined(rights.filter((_, index) => answers[index] === answer).map(rightName));
  if (theirs.includes('denied')) return `You lack the right to ${named(theirs, 'denied')} in this namespace.`;
  if (ours.includes('denied')) return `Trainwatch's own account lacks the right to ${named(ours, 'denied')}.`;
  if (theirs.includes('postponed'))
    return `No role gives you the right to ${named(theirs, 'postponed')} in this namespace. Open the job to have it checked.`;
  return undefined;
}

export class Viewer {
  private readonly theirs?: Rights;
  /** Those of the credentials that Trainwatch writes with. */
  private readonly ours?: Rights;

  /** Without a person it is the kubeconfig's owner, who may see all that the watches got. */
  constructor(
    private readonly policy: Policy,
    readonly person?: Person,
    private readonly isReviewed = person !== undefined,
  ) {
    this.theirs = isReviewed ? policy.reviewer?.rightsOf(person) : undefined;
    this.ours = policy.readOnlyBecause ? undefined : policy.reviewer?.rightsOf(undefined);
  }

  /** A record may have been written under other credentials, so the kubeconfig's owner is reviewed too. */
  get ofRecords(): Viewer {
    return this.isReviewed || !this.policy.reviewer ? this : new Viewer(this.policy, undefined, true);
  }

  isInstalled(resource: string): boolean {
    return this.policy.isInstalled(resource);
  }

  async mayRead(right: Right, namespace: string | undefined): Promise<Outcome> {
    if (!this.isReviewed) return 'allowed';
    return (await this.theirs?.check(right, scopeOf(right.resource, namespace))) ?? 'failed';
  }

  /** The refusal is the same whether or not anything is there. */
  async require(right: Right, namespace: string): Promise<void> {
    const outcome = await this.mayRead(right, namespace);
    if (outcome === 'allowed') return;
    const message = outcome === 'denied' ? `You lack the right to ${rightName(right)} in this namespace.` : NOT_CHECKED;
    throw new TrainwatchError('forbidden', message, 403);
  }

  /** Of the resources that a verdict on this kind rests on, those that this person may not read. `pods/log`, Nodes and Queues count too. */
  async hiddenFor(kind: JobKind, namespace: string): Promise<string[]> {
    // A claim adds only a number of GPUs to its pod.
    const objects = [...new Set([...resourcesBehind(kind), ...CLUSTER_RESOURCES])].filter(
      (resource) => resource !== RESOURCE_CLAIMS.resource && this.isInstalled(resource),
    );
    const resources = [...objects, POD_LOGS];
    const outcomes = await Promise.all(resources.map((resource) => this.mayRead(rightToRead(resource), namespace)));
    return resources.filter((_, index) => outcomes[index] !== 'allowed');
  }

  /** Why this person cannot run a plan that uses these rights, if they cannot. */
  async denial(rights: readonly Right[], namespace: string, afresh = false): Promise<string | undefined> {
    const wanted = distinctRights(rights);
    const ask = async (whose: Rights | undefined): Promise<Outcome[]> =>
      whose && this.ours ? Promise.all(wanted.map((right) => whose.check(right, namespace, afresh))) : [];
    const [theirs, ours] = await Promise.all([ask(this.theirs), ask(this.ours)]);
    return this.denialOf(wanted, theirs, ours);
  }

  /** As `mayRead`, for a list: it answers from memory. `isNamed`: the person asked for this namespace. */
  recall(resource: string, namespace: string | undefined, use: Use, isNamed: boolean): Recalled {
    if (!this.person) return 'allowed';
    return this.theirs?.recall(rightToRead(resource), scopeOf(resource, namespace), use, isNamed) ?? 'failed';
  }

  /** As `denial`, for a list. */
  recallDenial(rights: readonly Right[], namespace: string, isNamed: boolean): { isAsking: boolean; denied?: string } {
    const recall = (whose: Rights | undefined): Recalled[] =>
      whose && this.ours ? rights.map((right) => whose.recall(right, namespace, 'button', isNamed)) : [];
    const [theirs, ours] = [recall(this.theirs), recall(this.ours)];
    return { isAsking: theirs.includes('asking') || ours.includes('asking'), denied: this.denialOf(rights, theirs, ours) };
  }

  /** Call it when the person opens a list. */
  retryDenials(namespaces: readonly string[]): void {
    this.theirs?.retryDenials(namespaces);
    this.ours?.retryDenials(namespaces);
  }

  /** While anyone listens, what was recalled is kept up to date. */
  subscribe(listener: RightsListener): () => void {
    const ends = [this.theirs, this.ours].map((rights) => rights?.subscribe(listener));
    return () => ends.forEach((end) => end?.());
  }

  private denialOf(rights: readonly Right[], theirs: readonly Recalled[], ours: readonly Recalled[]): string | undefined {
    if (this.policy.readOnlyBecause) return this.policy.readOnlyBecause;
    // With the person's own credentials, the API server checks each request anyway.
    if (!this.person) return denialFrom(rights, ours, []);
    if (rights.some(({ verb, resource }) => verb === 'create' && this.policy.refusesToCreate?.(resource)))
      return denialFrom(rights, theirs, []) ?? NOT_AS_SERVER;
    return denialFrom(rights, theirs, ours) ?? (theirs.includes('failed') ? NOT_CHECKED : undefined);
  }
}
