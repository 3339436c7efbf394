// What a scenario is, and the checks that decide whether its figures count.

/**
 * @typedef {object} Options
 * @property {number} seconds The length of one timed run.
 * @property {number} rounds
 */

/** @typedef {{ label: string, value: number, text: string }} Bar */

/**
 * One line of the report, already formatted.
 * @typedef {object} Row
 * @property {string} measure
 * @property {string} lapse
 * @property {string} [peer] What `theirs` was measured on.
 * @property {string} [theirs]
 * @property {string} [ratio]
 * @property {Bar[]} [bars] The same figures, for a chart.
 */

/** @typedef {{ title: string, bars: Bar[], logarithmic?: boolean }} Chart */

/** @typedef {{ header: string[], body: string[][], chart?: Chart }} Table */

/**
 * @typedef {object} Scenario
 * @property {string} name
 * @property {string} summary
 * @property {boolean} [charted] Whether the docs draw its first row.
 * @property {(options: Options) => Promise<Row[] | Table>} run Rejects if a check fails.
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
