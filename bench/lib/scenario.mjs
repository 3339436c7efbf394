// What a scenario is, and the checks that decide whether its figures count.

/**
 * @typedef {object} Options
 * @property {number} seconds The length of one timed run.
 * @property {number} rounds
 */

/**
 * One line of the report, already formatted.
 * @typedef {{ measure: string, lapse: string, redis?: string, ratio?: string }} Row
 */

/**
 * @typedef {object} Scenario
 * @property {string} name
 * @property {string} summary
 * @property {(options: Options) => Promise<Row[]>} run Rejects if a check fails.
 */

/**
 * @template T
 * @param {string} what
 * @param {T} actual
 * @param {T} expected
 */
export function checkEqual(what, actual, expected) {
  if (actual !== expected) {
    throw new Error(`${what}: expected ${expected}, found ${actual}`);
  }
}

/**
 * @param {string} what
 * @param {number} actual
 * @param {number} min
 * @param {number} max
 */
export function checkBetween(what, actual, min, max) {
  if (!(actual >= min && actual <= max)) {
    throw new Error(`${what}: expected ${min} to ${max}, found ${actual}`);
  }
}
