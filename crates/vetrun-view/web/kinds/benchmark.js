// A benchmark's times: for each case, every implementation's distribution and its median.

import { h } from '../kit/dom.js';
import { UNKNOWN, whole } from '../kit/format.js';
import { card, paged, tag } from '../kit/parts.js';
import { intervalPlot } from '../plot/intervals.js';
import { linearScale, logScale } from '../plot/scale.js';

const TIMED_CASES_A_PAGE = 6;
const MOST_SAMPLES = 200;
/** Over a wider range of times, a linear axis would crowd the fast ones at zero. */
const WIDEST_LINEAR = 20;

/** @param {number} seconds */
function preciseTime(seconds) {
  if (seconds === 0) return '0';
  const power = Math.min(Math.max(Math.ceil(-Math.log10(seconds) / 3 - 1e-9), 0), 3);
  return `${+(seconds * 1000 ** power).toPrecision(3)}${['s', 'ms', 'µs', 'ns'][power]}`;
}

/** @param {Timings} timings */
export function timingsCard({ cases }) {
  const { shown, pager } = paged(cases, TIMED_CASES_A_PAGE, 'timings');
  const note = 'Each stroke is an accepted answer. The dot is their median, with its 95% interval.';
  return card('Times', note, shown.map(caseTimings), pager);
}

/** @param {CaseTimings} timings */
function caseTimings({ case: id, timing_scope, run_order, reference, implementations }) {
  const all = implementations.flatMap((it) => it.seconds).sort((a, b) => a - b);
  const [fastest, slowest] = [all[0], all[all.length - 1]];
  const isWide = fastest > 0 && slowest / fastest > WIDEST_LINEAR;
  const scale = isWide
    ? logScale(fastest, slowest, preciseTime)
    : linearScale(0, slowest, preciseTime);
  const rows = implementations.map(({ arm, planned, seconds, median_seconds: median, speed }) => {
    const times = (/** @type {number} */ ratio) => `${+ratio.toPrecision(3)}×`;
    const range = speed?.interval ? ` (${speed.interval.map(times).join(' to ')})` : '';
    const facts = [
      `${whole(seconds.length)} of ${whole(planned)} accepted`,
      speed && `${times(speed.value)}${range} the speed of ${reference}`,
    ];
    return {
      label: [arm, h('span.quiet.below', facts.filter(Boolean).join(' · '))],
      samples: evenSample(seconds),
      value: median?.value,
      interval: median?.interval,
      text: median ? preciseTime(median.value) : UNKNOWN,
      range: median?.interval?.map(preciseTime).join(' to ') ?? '',
    };
  });
  const terms = [timing_scope, `${run_order} order`, isWide && 'log scale'];
  return h(
    'div.timed',
    h(
      'h3',
      id,
      terms.map((term) => term && tag(term.replaceAll('_', ' '))),
    ),
    all.length ? intervalPlot(rows, scale) : h('p.quiet', 'No answer was accepted.'),
  );
}

/**
 * Evenly by rank, with the least and the greatest.
 * @param {number[]} values
 */
function evenSample(values) {
  const sorted = [...values].sort((a, b) => a - b);
  const stride = Math.ceil(sorted.length / MOST_SAMPLES);
  return sorted.filter((_, rank) => rank % stride === 0 || rank === sorted.length - 1);
}
