import { expect, test } from 'vitest';
import { podTemplate } from '../kubeflow-jobs';
import { GpuRoom } from './gpu-room';

const NODES = [
  { name: 'cordoned', model: 'large', gpus: 8, isCordoned: true },
  { name: 'empty', model: 'large', gpus: 8 },
  { name: 'half', model: 'large', gpus: 8 },
  { name: 'other', model: 'small', gpus: 4 },
];

function pod(uid: string, gpus: number, { nodeName = undefined, model = undefined } = {}) {
  return { metadata: { name: uid, uid }, spec: { ...podTemplate('main', 'image', gpus, undefined, model).spec, nodeName } };
}

test('pods fill the fullest node first, and count before the copy of the pods shows them bound', () => {
  const waiting = ['a', 'b', 'c', 'd', 'e'].map((uid) => pod(uid, 4));
  const room = new GpuRoom(NODES, () => [pod('old', 4, { nodeName: 'half' }), ...waiting]);
  expect(waiting.map((one) => room.take(one, () => true))).toEqual(['half', 'empty', 'empty', 'other', undefined]);
});

test('a pod gets only the model that it asks for, and an ended pod holds nothing', () => {
  const [old, next] = [pod('old', 4, { nodeName: 'other' }), pod('next', 4, { model: 'small' })];
  const room = new GpuRoom(NODES, () => [old, next]);
  expect(room.take(next, () => true)).toBeUndefined();
  old.status = { phase: 'Succeeded' };
  expect(room.take(next, () => true)).toBe('other');
});
