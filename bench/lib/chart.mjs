// A bar chart in SVG.

/** @import { Chart } from './scenario.mjs' */

const WIDTH = 720;
const ROW = 28;
const TOP = 40;
const LABEL_WIDTH_A_LETTER = 7;
const FIGURE_WIDTH = 110;

/** @param {Chart} chart */
export function drawChart({ title, bars, logarithmic }) {
  const left = 24 + LABEL_WIDTH_A_LETTER * Math.max(...bars.map(({ label }) => label.length));
  const scale = (/** @type {number} */ value) => (logarithmic ? Math.log10(1 + value) : value);
  const longest = Math.max(...bars.map(({ value }) => scale(value)));
  const rows = bars.map(({ label, value, text }, index) => {
    const y = TOP + index * ROW;
    const length = Math.round(((WIDTH - left - FIGURE_WIDTH) * scale(value)) / longest);
    const colour = label === 'lapse' ? '#0f766e' : '#9ca3af';
    return [
      `<text x="${left - 8}" y="${y + 15}" text-anchor="end">${label}</text>`,
      `<rect x="${left}" y="${y}" width="${length}" height="20" fill="${colour}"/>`,
      `<text x="${left + length + 8}" y="${y + 15}">${text}</text>`,
    ].join('');
  });
  const height = TOP + bars.length * ROW + 8;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" font-family="sans-serif" font-size="13" fill="#111827">`,
    '<rect width="100%" height="100%" fill="white"/>',
    `<text x="12" y="24" font-weight="bold">${title}</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
