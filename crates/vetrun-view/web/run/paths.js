// A sequential test's path between its bounds.

import { h } from '../kit/dom.js';
import { counted, signed, whole } from '../kit/format.js';
import { card } from '../kit/parts.js';
import { Plane } from '../plot/plane.js';
import { linearScale } from '../plot/scale.js';

/** @import { Point } from '../plot/plane.js' */

/**
 * @param {Run} run
 * @param {Path} path
 */
export function pathCard({ summary: { arms } }, { arm, over, pass, fail, points: course }) {
  const [trials] = course[course.length - 1];
  const plane = new Plane(
    linearScale(0, Math.max(trials, 5), whole, 1),
    linearScale(fail * 1.5, pass * 1.5, (value) => signed(value, String)),
  );
  // JSON has no infinity. Only evidence against a side can be infinite.
  const towardPass = course.map(([at, value]) => /** @type {Point} */ ([at, value ?? -Infinity]));
  const towardFail = course.map(([at, , value]) => /** @type {Point} */ ([at, value ?? Infinity]));
  const isSplit = course.some(([, one, other]) => one !== other);
  const [end, otherEnd] = [towardPass[course.length - 1], towardFail[course.length - 1]];
  const description =
    `After ${counted(trials, 'trial')} the evidence for a pass is ${end[1].toFixed(1)} of ` +
    `${pass.toFixed(1)}, and for a fail ${otherEnd[1].toFixed(1)} of ${fail.toFixed(1)}.`;
  const plot = plane.draw(
    description,
    'Trials of the run, in plan order',
    plane.level('bound.good', pass),
    plane.level('bound.bad', fail),
    h('span.bound.good', plane.at([0, pass]), '✓ pass'),
    h('span.bound.bad', plane.at([0, fail]), '✕ fail'),
    isSplit && [
      plane.line('course.minor', inSteps(towardFail)),
      h('i.dot.minor', plane.at(otherEnd)),
    ],
    [plane.line('course', inSteps(towardPass)), h('i.dot', plane.at(end))],
  );
  const subject = () =>
    over === null ? `rate of ${arms[arm].arm}` : `lift over ${arms[over].arm}`;
  const note = isSplit
    ? 'The log of the evidence. It passes when the solid line reaches the top, and fails when the dotted one reaches the bottom.'
    : 'The log of the evidence. The test is decided when it reaches a bound.';
  return card(arms.length > 1 ? `Sequential test: ${subject()}` : 'Sequential test', note, plot);
}

/**
 * The evidence moves at a trial, and stands still in between.
 * @param {Point[]} course
 */
function inSteps(course) {
  /** @type {(point: Point, at: number) => Point[]} */
  const corner = (point, at) => [[point[0], course[Math.max(at - 1, 0)][1]], point];
  return course.flatMap(corner);
}
