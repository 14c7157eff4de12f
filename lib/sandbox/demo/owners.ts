import type { KubeObject } from '../objects';

/** Each team, its people, and the namespaces in which they run jobs. */
const TEAMS = [
  { team: 'language', people: ['dana', 'omar'], namespaces: ['llm', 'finetune', 'nlp-batch', 'translate-hpc', 'speech'] },
  { team: 'perception', people: ['lee', 'priya'], namespaces: ['vision', 'vision-hpc', 'imaging-hpc', 'video-gen'] },
  { team: 'ranking', people: ['sam'], namespaces: ['recsys', 'ranking-kf', 'ad-bidding'] },
  { team: 'autonomy', people: ['mei'], namespaces: ['robotics'] },
];

/** Labels a job with an owner and a team. Any other object comes back as it is. */
export function withOwner(object: KubeObject): KubeObject {
  const { kind, metadata } = object;
  const { team, people = [] } = TEAMS.find(({ namespaces }) => namespaces.includes(metadata.namespace ?? '')) ?? {};
  // By the first letter, so that the jobs of a series or a sweep have one owner.
  const owner = people[metadata.name.charCodeAt(0) % people.length];
  if (!team || !owner || !kind.endsWith('Job') || metadata.ownerReferences) return object;
  return { ...object, metadata: { ...metadata, labels: { ...metadata.labels, owner, team } } };
}
