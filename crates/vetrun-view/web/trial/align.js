// Lines up the steps of two trials, and finds where they part.

/** @typedef {[left: number | undefined, right: number | undefined]} Row the indices of its steps */
/** @typedef {'none' | 'words' | 'result' | 'status' | 'arguments' | 'tool' | 'presence'} Difference */

/** The table of scores has a cell for each pair of steps. Beyond this, steps pair off in order. */
const MOST_PAIRS = 4_000_000;

/**
 * @param {Step | undefined} one
 * @param {Step | undefined} other
 * @returns {Difference}
 */
export function differenceOf(one, other) {
  if (!one || !other) return 'presence';
  if (one.title !== other.title) return 'tool';
  if (one.action !== other.action) return one.role === 'call' ? 'arguments' : 'words';
  if (one.mishap !== other.mishap) return 'status';
  return one.effect === other.effect ? 'none' : 'result';
}

/**
 * How well two steps sit side by side. At 0 they do not.
 * @param {Step} one
 * @param {Step} other
 */
function likeness(one, other) {
  if (one.role !== other.role || one.depth !== other.depth) return 0;
  const isSame = one.action === other.action;
  if (one.role !== 'call') return isSame ? 2 : 1;
  return isSame ? 8 : one.title === other.title ? 3 : 1;
}

/**
 * The best alignment by Needleman and Wunsch, with gaps free, after what both start with.
 * @param {Step[]} left
 * @param {Step[]} right
 */
export function align(left, right) {
  /** @type {Row[]} */
  const rows = [];
  let start = 0;
  for (; left[start] && differenceOf(left[start], right[start]) === 'none'; start++) {
    rows.push([start, start]);
  }
  const [height, width] = [left.length - start + 1, right.length - start + 1];
  const isSmall = height * width <= MOST_PAIRS;
  const best = new Uint16Array(isSmall ? height * width : 0);
  /** @type {(i: number, j: number) => number} the best score of the steps from these on */
  const from = (i, j) => best[(i - start) * width + j - start];
  /** @type {(i: number, j: number) => number} */
  const paired = (i, j) => {
    const score = likeness(left[i], right[j]);
    return score ? score + from(i + 1, j + 1) : -1;
  };
  for (let i = left.length - 1; isSmall && i >= start; i--) {
    for (let j = right.length - 1; j >= start; j--) {
      best[(i - start) * width + j - start] = Math.max(
        paired(i, j),
        from(i + 1, j),
        from(i, j + 1),
      );
    }
  }
  for (let [i, j] = [start, start]; i < left.length || j < right.length;) {
    if (i === left.length) rows.push([undefined, j++]);
    else if (j === right.length) rows.push([i++, undefined]);
    else if (!isSmall || paired(i, j) === from(i, j)) rows.push([i++, j++]);
    else if (from(i + 1, j) === from(i, j)) rows.push([i++, undefined]);
    else rows.push([undefined, j++]);
  }
  return rows;
}

/**
 * The index of the first pair of steps at which two trials part, or -1. A model never says a thing
 * twice in the same words, and results hold times and ids, so what was done is asked first.
 * @param {(Step | undefined)[][]} pairs
 */
export function partingOf(pairs) {
  /** @type {((step: Step | undefined, difference: Difference) => boolean)[]} */
  const tests = [
    (step, difference) => step?.role === 'call' && difference !== 'result',
    (_, difference) => difference === 'result',
    (step) => step?.role === 'answer',
    () => true,
  ];
  const firsts = tests.map((test) =>
    pairs.findIndex(([one, other]) => {
      const difference = differenceOf(one, other);
      return difference !== 'none' && test(one ?? other, difference);
    }),
  );
  return firsts.find((index) => index >= 0) ?? -1;
}

/**
 * What is left of a text without the lines, or else the words, that it starts and ends with as
 * the other does. If they share none, there is nothing to point out.
 * @param {string} text
 * @param {string} other
 * @returns {[start: number, end: number] | undefined}
 */
export function differingSpan(text, other) {
  const boundary = text.trim().includes('\n') ? /(?<=\n)/ : /(?=\s)/;
  const [own, theirs] = [text, other].map((it) => it.split(boundary));
  const most = Math.min(own.length, theirs.length);
  let [head, tail] = [0, 0];
  while (head < most && own[head] === theirs[head]) head++;
  while (head + tail < most && own.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const before = (/** @type {number} */ pieces) => own.slice(0, pieces).join('').length;
  return head + tail > 0 ? [before(head), before(own.length - tail)] : undefined;
}
