import type { BenchCluster } from './cluster';
import { healthRow, watchHealth } from './health';
import type { Options } from './options';
import { findK9s, rawDownload, runK9s, runKubectl } from './peers';
import { untilQuiet } from './quiet';
import { figure, headline, LONG_RUN_SECONDS, median, ratioRow, repeat, type Result, say } from './report';
import { withServer } from './server';

export interface Start {
  seconds: number;
  peakMb: number;
  heldMb: number;
}

/** One start of the server, with the page served once, so that its memory includes the web framework's. */
export function startOnce(fleet: BenchCluster): Promise<Start> {
  return withServer(fleet, async (server) => {
    await (await fetch(server.url)).arrayBuffer();
    return { seconds: server.secondsToJudged, peakMb: server.peakMb(), heldMb: await server.heldMb() };
  });
}

export async function medianStart(fleet: BenchCluster, repeats: number): Promise<Start> {
  const runs = await repeat(
    repeats,
    () => startOnce(fleet),
    ({ seconds }) => seconds > LONG_RUN_SECONDS,
  );
  const of = (key: keyof Start): number => median(runs.map((run) => run[key]));
  return { seconds: of('seconds'), peakMb: of('peakMb'), heldMb: of('heldMb') };
}

export async function measureStart(
  fleet: BenchCluster,
  kubectlPath: string,
  { repeats }: Options,
): Promise<{ rows: Result[]; kubectlSeconds: number }> {
  const k9s = await untilQuiet().then(() => runK9s(findK9s(), fleet));
  // In turns, so that a slow stretch of the machine falls on all three.
  const rounds = await repeat(repeats, async () => {
    const round = {
      raw: await untilQuiet().then(() => rawDownload(fleet)),
      ours: await untilQuiet().then(() => startOnce(fleet)),
      kubectl: await untilQuiet().then(() => runKubectl(kubectlPath, fleet)),
    };
    const told = Object.entries(round).map(
      ([name, run]) => `${name} ${figure(run.seconds, 's')}${'peakMb' in run ? ` ${figure(run.peakMb, 'MB')}` : ''}`,
    );
    say(told.join(', '));
    return round;
  });
  const seconds = (who: keyof (typeof rounds)[number]): number => median(rounds.map((round) => round[who].seconds));
  const peakMb = (who: 'ours' | 'kubectl'): number => median(rounds.map((round) => round[who].peakMb));
  let stopProbing = async (): Promise<number> => NaN;
  const healthMs = await withServer(fleet, () => stopProbing(), { onFirstAnswer: (url) => (stopProbing = watchHealth(url)) });
  const measure = 'Process start to every job judged';
  const rows = [
    ratioRow(measure, 's', seconds('ours'), ['raw download', seconds('raw')], 1.75),
    headline(ratioRow(measure, 's', seconds('ours'), ['kubectl', seconds('kubectl')], 0.4)),
    ratioRow(measure, 's', seconds('ours'), [`k9s (peak ${figure(k9s.peakMb, 'MB')})`, k9s.seconds], 0.6),
    headline(ratioRow('Peak server memory', 'MB', peakMb('ours'), ['kubectl', peakMb('kubectl')], 0.2)),
    healthRow('during the start', healthMs),
  ];
  return { rows, kubectlSeconds: seconds('kubectl') };
}
