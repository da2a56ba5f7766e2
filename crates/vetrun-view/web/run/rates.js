// A run's rates and lifts with their intervals, and its rates against cost.

import { h } from '../kit/dom.js';
import { counted, dollars, percent, percentRange, points } from '../kit/format.js';
import { card, tag } from '../kit/parts.js';
import { intervalPlot } from '../plot/intervals.js';
import { Plane } from '../plot/plane.js';
import { linearScale } from '../plot/scale.js';

/** @import { Child } from '../kit/dom.js' */

/** @returns {import('../plot/scale.js').Scale} */
export function shareScale() {
  return { ...linearScale(0, 1, percent), ticks: [0, 0.25, 0.5, 0.75, 1] };
}

/**
 * @param {Child} label
 * @param {Share} share
 * @param {boolean} [minor]
 */
function shareRow(label, { rate, interval }, minor) {
  return {
    label,
    value: rate,
    interval,
    text: percent(rate),
    range: percentRange(interval),
    minor,
  };
}

/** @param {Run} run */
export function ratesCard({ summary: { arms }, gated_rate }) {
  const rows = arms.flatMap((arm) => {
    const name = [arms.length > 1 ? arm.arm : 'These cases', arm.baseline && tag('baseline')];
    const own = shareRow(name, { rate: arm.pass_rate, interval: arm.interval }, arm.baseline);
    const repeats = arm.repeats.at(-1);
    if (arms.length > 1 || !repeats) return [own];
    return [
      own,
      ...(arm.clustered ? [shareRow('Cases like these', arm.clustered, true)] : []),
      shareRow(`One of ${repeats.k} tries`, repeats.pass_at_k, true),
      shareRow(`All of ${repeats.k} tries`, repeats.pass_all_k, true),
    ];
  });
  const rule =
    gated_rate === null ? undefined : { at: gated_rate, label: `gate ${percent(gated_rate)}` };
  const isOpen = arms.some((arm) => arm.pass_rate === undefined);
  const note = `With 95% intervals${isOpen ? ', however the missing trials would end' : ''}.`;
  return card('Pass rate', note, intervalPlot(rows, shareScale(), rule));
}

/**
 * A row for a difference of two rates.
 * @param {Child} label
 * @param {number | undefined} value
 * @param {Interval} interval
 */
export function differenceRow(label, value, interval) {
  return { label, value, interval, text: points(value), range: interval.map(points).join(' to ') };
}

/**
 * @param {import('../plot/intervals.js').IntervalRow[]} rows
 * @param {{ at: number, label: string }} rule
 */
export function differencePlot(rows, rule) {
  const ends = [0, rule.at, ...rows.flatMap((row) => row.interval ?? [])];
  return intervalPlot(rows, linearScale(Math.min(...ends), Math.max(...ends), points, 0.01), rule);
}

/** @param {Run} run */
export function liftCard({ summary: { lifts }, gated_lift }) {
  if (!lifts) return null;
  const rows = lifts.map(({ arm, over, pairs, lift, interval }) => {
    const detail = h('span.quiet.below', `over ${over}, ${counted(pairs, 'pair')}`);
    return differenceRow([arm, detail], lift, interval);
  });
  const rule = {
    at: gated_lift ?? 0,
    label: gated_lift ? `gate ${points(gated_lift)}` : 'no lift',
  };
  return card('Lift', 'In points, with 95% intervals.', differencePlot(rows, rule));
}

/** @param {Run} run */
export function triggersCard({ summary: { triggers, arms } }) {
  if (!triggers) return null;
  const rows = triggers.flatMap(({ skill, arm, precision, recall }) => {
    const where = h('span.quiet.below', arms.length > 1 ? `${skill} on ${arm}` : skill);
    return Object.entries({ Precision: precision, Recall: recall }).flatMap(([name, share]) =>
      share ? [shareRow([name, where.cloneNode(true)], share)] : [],
    );
  });
  const note = 'Whether a skill was loaded when it should have been, and only then.';
  return card('Triggers', note, intervalPlot(rows, shareScale()));
}

/** @param {Run} run */
export function costCard({ summary: { arms, scripted }, trial_costs }) {
  const priced = arms.flatMap((arm, at) => {
    const cost = trial_costs[at];
    return cost === null ? [] : [{ ...arm, cost }];
  });
  const dearest = Math.max(0, ...priced.map((arm) => arm.cost));
  if (dearest === 0) return null;
  const plane = new Plane(
    linearScale(
      0,
      dearest * 1.1,
      (amount) =>
        `$${amount.toLocaleString('en', { minimumFractionDigits: 2, maximumFractionDigits: 6 })}`,
    ),
    shareScale(),
  );
  const marks = priced.map(({ arm, cost, pass_rate, interval: [low, high], baseline }) => {
    const [place, minor] = [
      plane.at([cost, pass_rate ?? (low + high) / 2]),
      baseline ? '.minor' : '',
    ];
    return [
      plane.line(`whisker${minor}`, [
        [cost, low],
        [cost, high],
      ]),
      pass_rate !== undefined && h(`i.dot${minor}`, place),
      h(plane.x.share(cost) > 0.7 ? 'span.name.before' : 'span.name', place, arm),
    ];
  });
  const words = priced.map(
    (it) => `${it.arm}: ${percentRange(it.interval)} at ${dollars(it.cost)}`,
  );
  const unpriced = arms.length - priced.length;
  const notes = [
    'Up and to the left is better.',
    scripted && 'A script’s costs are made up.',
    unpriced > 0 && `No cost is known for ${counted(unpriced, 'arm')}.`,
  ];
  const plot = plane.draw(words.join('; '), 'Mean cost of a trial', marks);
  return card('Pass rate against cost', notes.filter(Boolean).join(' '), plot);
}
