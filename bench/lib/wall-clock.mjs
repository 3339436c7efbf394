// The wall clock to within microseconds. Date.now() gives only whole milliseconds.

const CALIBRATION_MS = 50;

/**
 * What to add to `performance.now()` to get the wall clock. `Date.now()` rounds down, so each
 * reading is a lower bound, and the one taken just after it ticks is all but exact.
 */
export function wallClockOffsetMs() {
  const until = performance.now() + CALIBRATION_MS;
  let offsetMs = -Infinity;
  while (performance.now() < until) {
    offsetMs = Math.max(offsetMs, Date.now() - performance.now());
  }
  return offsetMs;
}
