// A plot with two axes. Its text is HTML, so it keeps its size at any width.

import { h, svg } from '../kit/dom.js';
import { along } from './scale.js';

/** @import { Child } from '../kit/dom.js' */
/** @import { Scale } from './scale.js' */
/** @typedef {[x: number, y: number]} Point */

export class Plane {
  /**
   * @param {Scale} x
   * @param {Scale} y
   */
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }

  /** @param {Point} point */
  at([x, y]) {
    return { style: { left: along(this.x.share(x)), top: along(1 - this.y.share(y)) } };
  }

  /**
   * @param {string} classes
   * @param {Point[]} course
   */
  line(classes, course) {
    const places = course.map(([x, y]) => `${this.x.share(x)},${1 - this.y.share(y)}`);
    const stretched = { viewBox: '0 0 1 1', preserveAspectRatio: 'none' };
    return svg('svg', stretched, svg(`polyline.${classes}`, { points: places.join(' ') }));
  }

  /**
   * @param {string} classes
   * @param {number} y
   */
  level(classes, y) {
    return this.line(classes, [
      [-Infinity, y],
      [Infinity, y],
    ]);
  }

  /**
   * @param {string} description what it shows, for those who cannot see it
   * @param {string} across the name of the horizontal axis
   * @param {...Child} marks
   */
  draw(description, across, ...marks) {
    const { x, y } = this;
    return h(
      'figure.plane',
      h(
        'div.area',
        { role: 'img', 'aria-label': description },
        y.ticks.map((tick) => [
          this.level('grid', tick),
          h('span.y', this.at([-Infinity, tick]), y.label(tick)),
        ]),
        x.ticks.map((tick) => h('span.x', this.at([tick, -Infinity]), x.label(tick))),
        ...marks,
      ),
      h('figcaption.quiet', across),
    );
  }
}
