// An error's further lines can show that it is not what its first line suggests.
import type { Clue } from './clue';
import { signatureOf } from './match';
import { lastErrorOf } from './messages';

const ABOUT_PEERS = /socket|connect|peer|proxy|NET\/|abort|truncated/i;

export function byWholeMessage(clue: Clue): Clue {
  const { more = [], isUnlisted } = clue;
  const lastError = lastErrorOf(clue);
  const ofLastError = lastError === undefined ? undefined : signatureOf(lastError)?.signature;
  if (!isUnlisted && clue.cause !== 'unknown') {
    // NCCL's "system error" usually follows a peer's death, but not always.
    const isLocal = more[0]?.startsWith('ncclSystemError') && lastError && !ofLastError && !ABOUT_PEERS.test(lastError);
    return isLocal ? { ...clue, role: 'root', cause: 'program-error' } : clue;
  }
  if (ofLastError?.role === 'lost-peer' || ofLastError?.role === 'link')
    return { ...clue, role: 'lost-peer', cause: undefined, isUnlisted: false };
  const cause = more.map((line) => signatureOf(line)?.signature.cause).find(Boolean);
  return cause ? { ...clue, cause, isUnlisted: false } : clue;
}
