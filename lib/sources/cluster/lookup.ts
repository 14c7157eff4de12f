// The system's resolver runs on two threads for the whole process. A cluster whose name gets no answer must not fill them with its many watches.
import { promises as dns, type LookupAddress } from 'node:dns';
import type { LookupFunction } from 'node:net';
import { JoinedWork } from '@/lib/util/joined-work';

const lookups = new JoinedWork<LookupAddress[]>();

export const joinedLookup: LookupFunction = (host, { all, family, hints }, done) =>
  void lookups
    .run(`${host} ${family} ${hints}`, () => dns.lookup(host, { family, hints, all: true }))
    .then(
      (found) => (all ? done(null, found) : done(null, found[0]?.address ?? '', found[0]?.family)),
      (error: NodeJS.ErrnoException) => done(error, ''),
    );
