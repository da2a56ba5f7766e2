// The small pieces that every page is made of.

import { h } from './dom.js';
import { capitalised, size, whole } from './format.js';
import { Problem } from './source.js';
import { linkWith, stated } from './state.js';

/** @import { Child } from './dom.js' */

/**
 * @typedef {object} Page
 * @property {string} title
 * @property {[label: string, href: string][]} trail the way to it, for the bar at the top
 * @property {Child[]} body
 * @property {boolean} [follows] whether it is drawn again when its run changes
 * @property {string} [target] the id of the element to bring into view
 */

/** @typedef {Outcome | Verdict | 'running' | 'shard'} Standing */

/**
 * Each has a sign as well as a tone, so that nothing is told by colour alone.
 * @type {Record<Standing, [sign: string, tone: string]>}
 */
export const LOOKS = {
  passed: ['✓', 'good'],
  pass: ['✓', 'good'],
  failed: ['✕', 'bad'],
  fail: ['✕', 'bad'],
  unknown: ['?', 'unsure'],
  inconclusive: ['?', 'unsure'],
  errored: ['!', 'broken'],
  skipped: ['·', 'plain'],
  running: ['…', 'info'],
  shard: ['½', 'plain'],
};

/** @param {Standing} standing */
export function mark(standing) {
  const [sign, tone] = LOOKS[standing];
  return h(`span.mark.${tone}`, { role: 'img', 'aria-label': standing, title: standing }, sign);
}

/** @param {Standing} standing */
export function badge(standing) {
  const [sign, tone] = LOOKS[standing];
  return h(`span.badge.${tone}`, h('span', { 'aria-hidden': 'true' }, sign), capitalised(standing));
}

/**
 * @param {string} text
 * @param {string} [tone]
 */
export function tag(text, tone = 'plain') {
  return h(`span.tag.${tone}`, text);
}

/**
 * @param {Child} sign
 * @param {string} title
 * @param {Child[]} facts
 */
export function headline(sign, title, facts) {
  return h(
    'header.headline',
    h('h1', { tabindex: -1 }, sign, h('span', title)),
    h(
      'p.facts',
      facts.filter(Boolean).map((fact) => h('span', fact)),
    ),
  );
}

/**
 * @param {string} title
 * @param {string} note
 * @param {...Child} contents
 */
export function card(title, note, ...contents) {
  return h('section.card', h('header', h('h2', title), note && h('p.quiet', note)), ...contents);
}

/**
 * @param {string} tone
 * @param {string} lead
 * @param {...Child} text
 */
export function notice(tone, lead, ...text) {
  return h(`p.notice.${tone}`, h('strong', lead), ' ', ...text);
}

/**
 * A sentence that says what to do. Only our own words go in it, since backticks mark code.
 * @param {string} step
 */
export function nextStep(step) {
  const pieces = ` ${capitalised(step)}.`.split('`');
  return pieces.map((piece, index) => (index % 2 ? h('code', piece) : piece));
}

/** @param {unknown} error */
export function problemNotice(error) {
  const [cause, step] =
    error instanceof Problem
      ? [error.message, error.nextStep]
      : [String(error), 'report this as a bug'];
  return notice('unsure', 'Cannot show this:', `${cause}.`, nextStep(step));
}

/** @param {[name: string, value: Child][]} entries those with no value are left out */
export function figures(entries) {
  const known = entries.filter(([, value]) => value);
  return h(
    'dl.figures',
    known.map(([name, value]) => h('div', h('dt', name), h('dd', value))),
  );
}

/**
 * @param {string[]} columns a leading `#` sets one to the right, as for numbers
 * @param {(Child[] | HTMLElement)[]} rows
 */
export function table(columns, rows) {
  const side = (/** @type {number} */ at) => (columns[at].startsWith('#') ? '.number' : '');
  const head = columns.map((name, at) =>
    h(`th${side(at)}`, { scope: 'col' }, name.replace(/^#/, '')),
  );
  const body = rows.map((row) =>
    Array.isArray(row)
      ? h(
          'tr',
          row.map((cell, at) => h(`td${side(at)}`, cell)),
        )
      : row,
  );
  return h('div.scrolls', h('table', h('thead', h('tr', head)), h('tbody', body)));
}

/**
 * The page of a list that the state's `key` names, and the links to the other pages.
 * @template T
 * @param {T[]} items
 * @param {number} each how many a page holds
 * @param {string} key
 * @param {number} [wanted] the index of an item whose page is shown unless the state names one
 */
export function paged(items, each, key, wanted = 0) {
  const pages = Math.max(1, Math.ceil(items.length / each));
  const page = pageNumber(key, pages, Math.floor(wanted / each) + 1);
  const start = (page - 1) * each;
  const shown = items.slice(start, start + each);
  const place = `${whole(start + 1)}–${whole(start + shown.length)} of ${whole(items.length)}`;
  return { shown, start, pager: pager(key, page, pages, place) };
}

/**
 * @param {string} key
 * @param {number} pages
 * @param {number} [usual]
 */
export function pageNumber(key, pages, usual = 1) {
  return Math.min(Math.max(parseInt(stated(key)) || usual, 1), pages);
}

/**
 * @param {string} key
 * @param {number} page
 * @param {number} pages
 * @param {string} place
 */
export function pager(key, page, pages, place) {
  /** @type {(label: string, to: number) => HTMLElement} */
  const turn = (label, to) =>
    to === page || to < 1 || to > pages
      ? h('span.button.off', { id: `${key}-${label}`, tabindex: -1 }, label)
      : h('a.button', { id: `${key}-${label}`, href: linkWith({ [key]: to }) }, label);
  return (
    pages > 1 &&
    h(
      'nav.pager',
      { 'aria-label': 'Pages' },
      h('span.quiet', place),
      pages > 2 && turn('First', 1),
      turn('Previous', page - 1),
      turn('Next', page + 1),
      pages > 2 && turn('Last', pages),
    )
  );
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} chosen
 * @param {(value: string) => void} choose
 */
export function choice(label, options, chosen, choose) {
  const onchange = (/** @type {{ target: HTMLSelectElement }} */ event) =>
    choose(event.target.value);
  const entries = options.map(([value, text]) =>
    h('option', { value, selected: value === chosen }, text),
  );
  const id = `choose-${label.replaceAll(' ', '-')}`;
  return h('label.choice', h('span', label), h('select', { id, onchange }, entries));
}

/**
 * Others' words, set apart from ours.
 * @param {Excerpt} text
 * @param {string | [start: number, end: number]} [passage] a part of it to highlight
 */
export function excerpt({ text, more }, passage = '') {
  const found = typeof passage === 'string' ? text.indexOf(passage) : passage[0];
  const end = typeof passage === 'string' ? found + passage.length : passage[1];
  const [before, marked, after] = (
    found < 0 || found === end
      ? ['', '', text]
      : [text.slice(0, found), text.slice(found, end), text.slice(end)]
  ).map((it) => it.replaceAll('\r\n', '\n'));
  return [
    h('pre', before, marked && h('mark', marked), after.trimEnd()),
    more ? h('p.quiet', `${size(more)} more is in the raw evidence.`) : null,
  ];
}
