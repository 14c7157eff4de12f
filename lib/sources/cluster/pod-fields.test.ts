// For the fields that the tests' API server is too old to serve.
import protobuf from 'protobufjs/minimal.js';
import { expect, test } from 'vitest';
import { readPod } from './pod-fields';

const field = (number, bytes) =>
  protobuf.Writer.create()
    .uint32((number << 3) | 2)
    .bytes(bytes)
    .finish();
const podWith = (specField) => readPod(protobuf.Reader.create(protobuf.Writer.create().bytes(field(2, specField)).finish()));

test("a pod's gang is read in the forms of Kubernetes 1.35 and 1.36", () => {
  const [run, ring] = [Buffer.from('run'), Buffer.from('ring')];
  expect(podWith(field(43, field(1, ring)))).toEqual({ spec: { schedulingGroup: { podGroupName: 'ring' } } });
  expect(podWith(field(42, Buffer.concat([field(1, run), field(2, ring)])))).toEqual({
    spec: { workloadRef: { name: 'run', podGroup: 'ring' } },
  });
});
