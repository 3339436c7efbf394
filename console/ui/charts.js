// Charts over time, and bars of shares. The drawing stretches to its box; the labels are plain
// text around it, so they keep their size at any width.
import { clockTime, sum } from '../app/format.js';
import { t } from '../app/language.js';
import { h, svg } from './dom.js';

/** @import { Tone } from './states.js' */

/**
 * @typedef {object} Chart
 * @property {string} label
 * @property {'lines' | 'bars'} kind
 * @property {number[]} times When each point's interval starts.
 * @property {{ label: string, tone: Tone, values: number[] }[]} series
 * @property {(value: number) => string} format
 * @property {number} sinceMs Nothing is known of the time before this.
 * @property {string} quiet What to say when every value is zero.
 */

const HEIGHT = 100;

/** A round number at least as large, whose half is round too. @param {number} value */
function ceiling(value) {
  const decade = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return decade * ([2, 4, 6, 8].find((step) => step * decade >= value) ?? 10);
}

/**
 * @param {number[]} heights
 * @param {number} first The first point that is known.
 */
function line(heights, first) {
  const points = heights.map((height, x) => `${x + 0.5},${HEIGHT - height}`).slice(first);
  const floor = [`${heights.length - 0.5},${HEIGHT}`, `${first + 0.5},${HEIGHT}`];
  return [
    svg('polygon', { points: [...points, ...floor].join(' ') }),
    svg('polyline', { points: points.join(' ') }),
  ];
}

/** @param {number[]} heights */
const bars = (heights) =>
  heights.map((height, x) => svg('rect', { x: x + 0.15, width: 0.7, y: HEIGHT - height, height }));

/** The strip over one point, which tells its values when it is pointed at.
 * @param {Chart} chart
 * @param {number} index
 */
const probe = ({ times, series, format }, index) =>
  h(
    'div',
    {},
    h(
      'div',
      { class: 'tip' },
      h('b', {}, clockTime(times[index])),
      series.map(({ label, tone, values }) =>
        h('span', {}, h('i', { class: `dot ${tone}` }), `${label} ${format(values[index])}`),
      ),
    ),
  );

/** @param {Chart} chart */
export function timeChart(chart) {
  const { label, kind, times, series, format, sinceMs, quiet } = chart;
  const peak = Math.max(...series.flatMap(({ values }) => values));
  const top = ceiling(peak);
  const unknown = times.filter((_, index) => times[index + 1] <= sinceMs).length;
  const shapes = series.map(({ tone, values }) => {
    const heights = values.map((value) => (value / top) * HEIGHT);
    return svg('g', { class: tone }, kind === 'bars' ? bars(heights) : line(heights, unknown));
  });
  const marks = [0, 1, 2, 3].map((third) => times[Math.round((third * (times.length - 1)) / 3)]);
  const summary = t('{chart}. Highest: {peak}', { chart: label, peak: format(peak) });

  return h(
    'div',
    { class: 'chart', role: 'img', 'aria-label': summary },
    h(
      'div',
      { class: 'y' },
      [format(top), format(top / 2), '0'].map((it) => h('span', {}, it)),
    ),
    h(
      'div',
      { class: 'plot' },
      svg(
        'svg',
        { viewBox: `0 0 ${times.length} ${HEIGHT}`, preserveAspectRatio: 'none' },
        svg('rect', { class: 'unknown', width: unknown, height: HEIGHT }),
        svg('path', {
          class: 'grid',
          d: [0, 0.5, 1].map((y) => `M0 ${y * HEIGHT}H${times.length}`).join(''),
        }),
        peak > 0 && shapes,
      ),
      peak > 0
        ? h(
            'div',
            { class: 'probes' },
            times.map((_, index) => (index < unknown ? h('div') : probe(chart, index))),
          )
        : h('p', {}, quiet),
    ),
    h(
      'div',
      { class: 'x' },
      marks.map((mark) => h('span', {}, clockTime(mark))),
    ),
  );
}

/**
 * A bar of parts laid end to end. What they leave of the whole is its background.
 * @param {[Tone, number][]} parts
 * @param {number} whole
 */
export const shares = (parts, whole) =>
  svg(
    'svg',
    {
      class: 'shares',
      viewBox: `0 0 ${whole || 1} 1`,
      preserveAspectRatio: 'none',
      'aria-hidden': 'true',
    },
    parts.map(([tone, width], index) => {
      const x = sum(parts.slice(0, index).map((part) => part[1]));
      return svg('rect', { class: tone, x, width, height: 1 });
    }),
  );
