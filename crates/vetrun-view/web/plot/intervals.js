// Estimates with their intervals, a row each. Every row gives its numbers in words too.

import { h } from '../kit/dom.js';
import { along } from './scale.js';

/** @import { Child } from '../kit/dom.js' */
/** @import { Scale } from './scale.js' */

/**
 * @typedef {object} IntervalRow
 * @property {Child} label
 * @property {Interval} [interval]
 * @property {number} [value]
 * @property {number[]} [samples] single observations, drawn behind the rest
 * @property {string} text the value
 * @property {string} range the interval
 * @property {boolean} [minor] drawn hollow, as a baseline is
 */

/**
 * @param {IntervalRow[]} rows
 * @param {Scale} scale
 * @param {{ at: number, label: string }} [rule] a value to hold the rows against
 */
export function intervalPlot(rows, scale, rule) {
  const at = (/** @type {number} */ value) => ({ style: { left: along(scale.share(value)) } });
  const span = (/** @type {Interval} */ [low, high]) => ({
    style: { left: along(scale.share(low)), right: along(1 - scale.share(high)) },
  });
  const track = (/** @type {IntervalRow} */ { interval, value, samples = [] }) =>
    h(
      'div.track',
      { 'aria-hidden': 'true' },
      scale.ticks.map((tick) => h('i.tick', at(tick))),
      rule && h('i.rule', at(rule.at)),
      samples.map((sample) => h('i.sample', at(sample))),
      interval && h('i.span', span(interval)),
      value !== undefined && h('i.dot', at(value)),
    );
  return h(
    'div.intervals',
    rule && h('div.axis.above', h('span', at(rule.at), rule.label)),
    rows.map((row) =>
      h(
        row.minor ? 'div.row.minor' : 'div.row',
        h('div.label', row.label),
        track(row),
        h(
          'div.value',
          (row.value !== undefined || !row.range) && h('strong', row.text),
          h('span.quiet', row.range),
        ),
      ),
    ),
    h(
      'div.axis',
      { 'aria-hidden': 'true' },
      scale.ticks.map((it) => h('span', at(it), scale.label(it))),
    ),
  );
}
