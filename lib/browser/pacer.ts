// Spreads new rows over frames. On a slow machine, laying out a whole screen at once delays typing and scrolling.

const FRAME_BUDGET_MS = 16;
const FEWEST_PER_FRAME = 3;
const FIRST_FRAME = 16;

/** Calls back once the next frame is painted, with how long that took. */
type AfterFrame = (then: (frameMs: number) => void) => void;

// Measured from the frame's start, because a pointer over the list forces the layout before any callback runs.
const afterNextFrame: AfterFrame = (then) =>
  requestAnimationFrame((startedAt) => setTimeout(() => then(performance.now() - startedAt)));

/** Returns a function that runs `draw` in this frame if there is time, else in a later one. That returns a cancel function. */
export function createPacer(afterFrame = afterNextFrame): (draw: () => void) => () => void {
  const waiting = new Set<() => void>();
  let perFrame = FIRST_FRAME;
  let inThisFrame = 0;

  function startOver(frameMs: number): void {
    // A quick frame that had few rows is no reason to lower the limit.
    const fitting = Math.floor((inThisFrame * FRAME_BUDGET_MS) / Math.max(frameMs, 1));
    perFrame = Math.max(FEWEST_PER_FRAME, fitting, frameMs <= FRAME_BUDGET_MS ? perFrame : 0);
    inThisFrame = 0;
    admit();
  }

  function admit(): void {
    for (const draw of waiting) {
      if (inThisFrame >= perFrame) return;
      if (inThisFrame++ === 0) afterFrame(startOver);
      waiting.delete(draw);
      draw();
    }
  }

  return (draw) => {
    waiting.add(draw);
    admit();
    return () => void waiting.delete(draw);
  };
}
