// From values to places on an axis.

/**
 * @typedef {object} Scale
 * @property {number[]} ticks
 * @property {(value: number) => number} share how far along a value lies, from 0 to 1
 * @property {(value: number) => string} label
 */

/**
 * From the round number at or below `low` to the one at or above `high`.
 * @param {number} low
 * @param {number} high
 * @param {(value: number) => string} label
 * @param {number} [leastStep]
 * @returns {Scale}
 */
export function linearScale(low, high, label, leastStep = 0) {
  const rough = Math.max((high - low || Math.abs(high) || 1) / 5, leastStep);
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * ([1, 2, 5].find((factor) => factor * unit >= rough) ?? 10);
  const first = Math.floor(low / step + 1e-9);
  const steps = Math.max(Math.ceil(high / step - 1e-9) - first, 1);
  const ticks = Array.from(
    { length: steps + 1 },
    (_, at) => +((first + at) * step).toPrecision(12),
  );
  return { ticks, label, share: (value) => within((value / step - first) / steps) };
}

/**
 * For positive values that may differ by orders of magnitude.
 * @param {number} low
 * @param {number} high
 * @param {(value: number) => string} label
 * @returns {Scale}
 */
export function logScale(low, high, label) {
  const { ticks, share } = linearScale(Math.log10(low), Math.log10(high), String, 1);
  return { ticks: ticks.map((power) => 10 ** power), label, share: (it) => share(Math.log10(it)) };
}

/** @param {number} share */
function within(share) {
  return Math.min(Math.max(share, 0), 1);
}

/** @param {number} share */
export function along(share) {
  return `${(share * 100).toFixed(3)}%`;
}
