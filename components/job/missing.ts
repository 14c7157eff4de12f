import { RequestError } from '@/lib/browser/api';

/** Trainwatch itself found no such thing. A gateway's 404 only says that the request did not reach Trainwatch. */
export function isMissing(error: unknown): error is RequestError {
  return error instanceof RequestError && error.status === 404 && error.code !== 'bad-gateway';
}
