// How figures are written.

/** @import { Row } from './scenario.mjs' */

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

/**
 * @param {string} measure
 * @param {(figure: number) => string} format
 * @param {number} lapse
 * @param {number} redis
 * @returns {Row}
 */
export function comparisonRow(measure, format, lapse, redis) {
  return { measure, lapse: format(lapse), redis: format(redis), ratio: (lapse / redis).toFixed(2) };
}

/**
 * A Markdown table, padded so that it also reads well in a terminal.
 * @param {{ name: string, rows: Row[] }[]} results
 */
export function formatTable(results) {
  const header = ['Scenario', 'Measure', 'lapse', 'Redis + Lua', 'lapse / Redis'];
  const body = results.flatMap(({ name, rows }) =>
    rows.map((row, index) => [
      index === 0 ? `\`${name}\`` : '',
      row.measure,
      row.lapse,
      row.redis ?? '',
      row.ratio ?? '',
    ]),
  );
  const widths = header.map((_, column) =>
    Math.max(...[header, ...body].map((cells) => cells[column].length)),
  );
  const rule = widths.map((width) => '-'.repeat(width));
  return [header, rule, ...body]
    .map((cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
