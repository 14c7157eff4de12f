import { expect, test } from 'vitest';
import { attemptOfError } from './actions';
import { ApiError } from './api';

const body = { error: { code: 'x', message: 'why' } };

test.each([
  ['a changed plan', new ApiError('why', 409, 'plan-changed', { ...body, plan: { id: 'new' } }), 'replanned'],
  ['someone else acting', new ApiError('why', 409, 'in-progress', body), 'refused'],
  ['a missing right', new ApiError('why', 403, 'forbidden', body), 'refused'],
  ['no fresh read', new ApiError('why', 503, 'stale', body), 'refused'],
  ['a crash midway', new ApiError('why', 500, 'internal', body), 'unknown'],
  ['a gateway’s own 503', new ApiError('why', 503, 'bad-gateway'), 'unknown'],
  ['a cut connection', new ApiError('why', 0, 'unreachable'), 'unknown'],
])('%s is told as what it is', (_, error, kind) => {
  expect(attemptOfError(error).kind).toBe(kind);
});
