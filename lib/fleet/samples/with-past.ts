import type { Track } from '@/lib/judge/diagnosis/log/track';

/** A new read of a log's end, with what only the reads before it have seen. */
export function withPast(read: Track, known: Track | undefined): Track {
  // With no new advance, the reads before it have seen all that it has, and more.
  if (known?.all.count && known.all.count >= read.all.count && known.all.at === read.all.at)
    return { ...known, sideWork: read.sideWork ?? known.sideWork, lastSave: read.lastSave ?? known.lastSave };
  const track = structuredClone(read);
  if (!known) return track;
  for (const rhythm of ['all', 'lines'] as const)
    for (const figure of ['count', 'longestPause'] as const)
      track[rhythm][figure] = Math.max(track[rhythm][figure], known[rhythm][figure]);
  if (track.lines.lastPauses.length < known.lines.lastPauses.length) track.lines.lastPauses = known.lines.lastPauses;
  for (const kind of ['steps', 'reports'] as const)
    if (known.paces[kind].slow && !track.paces[kind].slow) track.paces[kind] = { ...known.paces[kind], from: undefined };
  if (track.notFinite && known.notFinite && !track.lastGood) track.notFinite = known.notFinite;
  const { lastGood = known.lastGood, drawnBy = known.drawnBy, lastSave = known.lastSave } = track;
  return { ...track, lastGood, drawnBy, lastSave };
}
