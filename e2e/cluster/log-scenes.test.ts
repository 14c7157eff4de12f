// The scenes on the stand-in kubelet. `npm test -- node` plays them on a real one.
import { runningJob } from '../../lib/sandbox/kubeflow-jobs';
import { endedStatus } from '../../lib/sandbox/pod-status';
import type { LogChunk } from '../../lib/sandbox/stand-ins/log-file';
import { traceback } from '../../lib/sandbox/stand-ins/training-log';
import { startCluster } from '../support/cluster';
import { MAX_LOG_BYTES, type Scene, testLogScenes } from '../support/log-scenes';

const AGE_MS = 40_000;
const TICK_MS = 1000 / 16;
const NOISE = `NCCL INFO ${'.'.repeat(1400)}\n`;

const clock = (ms: number) => new Date(ms).toISOString().slice(14, 19);
const stepLine = (tick: number) => (tick % 16 === 0 ? `step ${tick / 16 + 1}/90000 loss=2.0\n` : '');
const draw = (step: number, tick: number, rate: string) =>
  `\rEpoch 1:   0%|          | ${step}/90000 [${clock(tick * TICK_MS)}<1:33:20, ${rate}it/s]`;

/** What each prints in one sixteenth of a second. `cue` is the tick of the cue. */
const PROGRAMS: Record<Scene, (tick: number, cue: number) => string> = {
  crashes: (tick) =>
    tick <= 450
      ? draw(tick, tick, '16.00')
      : tick === 451
        ? `\n${traceback('RuntimeError: CUDA out of memory.').join('\n')}\n`
        : '',
  slows: (tick, cue) =>
    tick <= cue ? draw(tick, tick, '16.00') : (tick - cue) % 16 ? '' : draw(cue + (tick - cue) / 16, tick, ' 1.00'),
  hangs: (tick, cue) => (tick < cue ? stepLine(tick) : tick === cue ? NOISE.repeat(200) : ''),
  noisy: (tick, cue) => (tick < cue ? stepLine(tick) : (tick % (25 * 16) ? '' : stepLine(tick)) + NOISE.repeat(2)),
  evicted: stepLine,
};

testLogScenes({
  startCluster: () => startCluster({ crds: ['pytorchjobs'], controllers: false, standIns: ['kubelet'] }),
  async play(cluster, outlines) {
    const startedAt = Date.now() - AGE_MS;
    const tickAt = (time: number) => Math.floor((time - startedAt) / TICK_MS);
    let cue = Infinity;
    cluster.logs.maxFileBytes = MAX_LOG_BYTES;
    for (const outline of outlines) {
      const { namespace, name } = outline;
      cluster.logs.set({ namespace, pod: `${name}-master-0` }, (_, after, until) => {
        const chunks: LogChunk[] = [];
        for (let tick = Math.max(0, tickAt(after) + 1); tick <= tickAt(until); tick++)
          chunks.push({ at: startedAt + tick * TICK_MS, text: PROGRAMS[name](tick, cue) });
        return chunks;
      });
      const { job, pods } = runningJob(outline, startedAt, () => 'node-1');
      const [pod] = pods;
      if (name === 'crashes') pod.status = endedStatus(pod, { exitCode: 1, at: startedAt + 30_000 });
      if (name === 'evicted') pod.status = { ...endedStatus(pod, { exitCode: 137 }), reason: 'Evicted' };
      await cluster.restore([job, pod]);
    }
    return () => void (cue = tickAt(Date.now()) + 1);
  },
});
