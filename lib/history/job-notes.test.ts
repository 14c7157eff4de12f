import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scene } from '@/lib/judge/scene.fixture';
import { JobNotes } from './job-notes';

const verdict = scene('pytorchjob-healthy-running').verdict();
const [POD] = verdict.subject.pods;
const withPods = (pods) => ({ ...verdict, subject: { ...verdict.subject, pods } });
const { summary } = new JobNotes(verdict);
const see = (notes, pods) => notes.see(withPods(pods), summary, [], 0);

test('when a pod of a large job changes or comes, the others are not looked at', () => {
  const looked = new Set();
  const pods = Array.from(
    { length: 5000 },
    (_, index) => new Proxy({ ...POD, uid: `${index}` }, { get: (pod, key) => (looked.add(index), pod[key]) }),
  );
  const notes = new JobNotes(withPods(pods), summary, []);
  const changed = pods.with(7, { ...POD, uid: '7' }).toSpliced(4000, 0, { ...POD, uid: 'new' });
  expect(see(notes, changed)).toEqual({ isNews: false, hasEndings: false });
  expect([...looked]).toEqual([7, 4000]);
});

test('in any order of changes, each pod that goes is noted once, as it was before its deletion began', () => {
  const uids = [...'abcdef'];
  const step = fc.record({ order: fc.shuffledSubarray(uids), isSorted: fc.boolean(), terminating: fc.subarray(uids) });
  const property = fc.property(fc.array(step, { maxLength: 8 }), (steps) => {
    const notes = new JobNotes(withPods([]), summary, []);
    const [present, gone] = [new Map(), []];
    for (const { order, isSorted, terminating } of steps) {
      const lost = [...present.keys()].filter((uid) => !order.includes(uid));
      for (const uid of lost) present.delete(uid);
      gone.push(...lost);
      const pods = (isSorted ? order.toSorted() : order).map((uid) => {
        const old = present.get(uid);
        present.set(uid, old && terminating.includes(uid) ? { ...old, deletionAt: 1 } : (old ?? { ...POD, uid }));
        return present.get(uid);
      });
      expect(see(notes, pods).isNews).toBe(lost.length > 0);
    }
    expect(notes.gone.map(({ member }) => member.uid).sort()).toEqual(gone.sort());
    expect(notes.gone.filter(({ member }) => member.deletionAt)).toEqual([]);
  });
  fc.assert(property, { seed: 19, numRuns: 300 });
});
