// A made-up Hugging Face Trainer behind the stand-in runtime: what it writes, and what of that is in the log at a given time.
import { LogCutter, LogPrinter } from '@/lib/sandbox/stand-ins/log-file';
import { START } from './run.fixture';

const clock = (seconds) => new Date(seconds * 1000).toISOString().slice(seconds < 3600 ? 14 : 11, 19);

/** `pace` gives the seconds that a step takes. `warnsAt` are the steps after which a warning ends the bar's line. */
export function trainer({
  until,
  pace,
  total = 90_000,
  lossEvery = 500,
  evalEvery = Infinity,
  warnsAt = [0],
  nanFrom = Infinity,
  isCured = false,
}) {
  const cutter = new LogCutter();
  const entries = [];
  let [now, step, drawnAt] = [0, 0, 0];
  const write = (stream, text) => now <= until && entries.push(...cutter.write({ at: START + now * 1000, stream, text }));
  const bar = (done, all, elapsed) => `\r 10%|█         | ${done}/${all} [${clock(elapsed)}<10:00:00,  1.00s/it]`;
  const draw = () => {
    write('stderr', isCured ? `\n${bar(step, total, now)}\x1b[A` : bar(step, total, now));
    drawnAt = now;
  };
  for (draw(); ;) {
    if (warnsAt.includes(step)) write('stderr', 'UserWarning: this is deprecated\n');
    if (now + pace(step) > until) break;
    now += pace(step++);
    if (now - drawnAt >= 0.1) draw();
    if (step % lossEvery === 0) {
      write('stdout', step < nanFrom ? "{'loss': '2.1', 'grad_norm': '1.2'}\n" : "{'loss': '0', 'grad_norm': 'nan'}\n");
      draw();
    }
    if (step % evalEvery !== 0) continue;
    now += 0.2;
    for (let batch = 0; batch <= 4; batch++, now++) write('stderr', `\n${bar(batch, 4, batch)}\x1b[A`);
    write('stdout', "{'eval_loss': '2.2'}\n");
    draw();
  }
  return { step, log: String(new LogPrinter(new URLSearchParams('timestamps=true'), 0).print(entries)) };
}
