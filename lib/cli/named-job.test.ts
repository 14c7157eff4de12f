import { expect, test } from 'vitest';
import { boardOn } from '@/lib/fleet/board/board.fixture';
import { scene } from '@/lib/judge/scene.fixture';
import { withGroup } from './named-job';

test('a kind with no group is never guessed where two groups have it', () => {
  const one = scene('other-custom-resource-crash-looping');
  const twin = structuredClone(one.all('Pod', 'legal')[0]);
  Object.assign(twin.metadata, { name: 'twin', uid: 'twin', namespace: 'other' });
  Object.assign(twin.metadata.ownerReferences[0], { apiVersion: 'other.example.com/v1', uid: 'other' });
  one.items.push(twin);
  const { board } = boardOn(one);
  const typed = { resource: 'finetune', name: 'legal' };
  expect(() => withGroup(typed, board)).toThrow('finetunes.other.example.com and finetunes.training.example.com');
  expect(withGroup({ ...typed, namespace: 'other' }, board).resource).toBe('finetunes.other.example.com');
  expect(withGroup({ ...typed, namespace: 'empty' }, board)).toBeUndefined();
});
