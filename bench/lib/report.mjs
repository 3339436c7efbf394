// How figures are written.

/** @import { Row, Table } from './scenario.mjs' */

/** @param {string} line */
export function progress(line) {
  console.error(line);
}

/** @param {number} count */
export function formatCount(count) {
  return Math.round(count).toLocaleString('en-US');
}

/** @param {number} ms */
export function formatMs(ms) {
  return `${ms.toFixed(2)} ms`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  return `${formatCount(bytes / 1e6)} MB`;
}

/** @param {number} seconds */
export function formatSeconds(seconds) {
  return `${seconds.toFixed(2)} s`;
}

/**
 * @param {string} measure
 * @param {(figure: number) => string} format
 * @param {number} ours
 * @param {number} theirs
 * @returns {Row}
 */
export function comparisonRow(measure, format, ours, theirs, peer = 'Redis + Lua') {
  return {
    measure,
    lapse: format(ours),
    peer,
    theirs: format(theirs),
    ratio: (ours / theirs).toFixed(ours / theirs < 0.01 ? 3 : 2),
    bars: [
      { label: 'lapse', value: ours, text: format(ours) },
      { label: peer, value: theirs, text: format(theirs) },
    ],
  };
}

/**
 * Columns that no row fills are left out.
 * @param {Row[]} rows
 * @returns {Table}
 */
export function tableOf(rows) {
  const header = ['Measure', 'lapse', 'Beside', 'Its figure', 'Ratio'];
  const width = rows.some((row) => row.peer) ? header.length : 2;
  const [{ measure: title, bars }] = rows;
  return {
    header: header.slice(0, width),
    body: rows.map(({ measure, lapse, peer = '', theirs = '', ratio = '' }) =>
      [measure, lapse, peer, theirs, ratio].slice(0, width),
    ),
    chart: bars && { title, bars },
  };
}

/**
 * A Markdown table, padded so that it also reads well in a terminal.
 * @param {Table} table
 */
export function formatTable({ header, body }) {
  const widths = header.map((_, column) =>
    Math.max(...[header, ...body].map((cells) => cells[column].length)),
  );
  const rule = widths.map((width) => '-'.repeat(width));
  return [header, rule, ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
