// Cases by arm, with a square for each trial, and the filter and the search over them.

import { h } from '../kit/dom.js';
import { capitalised, whole } from '../kit/format.js';
import { card, choice, mark, paged, tag } from '../kit/parts.js';
import { amend, linkWith, stated } from '../kit/state.js';
import { troubleKey } from './troubles.js';

/** @import { Trials } from '../kit/trials.js' */

const CASES_A_PAGE = 20;
const SQUARES_A_CELL = 30;
/** A grid of one case has room for more, and pages through the rest. */
const SQUARES_A_LONE_CELL = 600;

/** @type {Outcome[]} in the order in which they need a look */
export const BY_CONCERN = ['failed', 'errored', 'unknown', 'passed', 'skipped'];

/** @param {Trials} trials */
export function gridCard(trials) {
  const { cases, summary } = trials.run;
  const wanted = wantedTrials(trials);
  const matching = matchingCases(trials, wanted);
  const { shown, pager } = paged(matching, CASES_A_PAGE, 'cases');
  const isShown = new Set(shown.flatMap((at) => trials.cellsOf[at].map((it) => trials.arm(it))));
  const arms = summary.arms.filter((arm) => isShown.has(arm));
  const head = arms.map(({ arm, summary: runs, baseline }) =>
    h('th', { scope: 'col' }, arm, baseline && tag('baseline'), h('span.quiet.below', runs)),
  );
  const rows = shown.map((at) => {
    const cells = arms.map((arm) => trials.cellsOf[at].find((it) => trials.arm(it) === arm));
    /** @param {number | undefined} cell */
    const column = (cell) =>
      cell === undefined ? h('td') : gridCell(trials, cell, wanted, matching.length === 1);
    return h('tr', h('th', { scope: 'row' }, cases[at]), cells.map(column));
  });
  const grid = h(
    'table.grid',
    h('thead', h('tr', h('th', { scope: 'col' }, 'Case'), head)),
    h('tbody', rows),
  );
  roam(grid);
  const present = BY_CONCERN.filter((outcome) => summary.trials[outcome]);
  const legend = present.map((it) => h('span', mark(it), it === 'skipped' ? 'not run' : it));
  const section = card(
    'Trials',
    summary.tournament
      ? 'A game passes if it is rated, whoever won it.'
      : 'Cases that need a look come first.',
    gridFilters(trials.run),
    rows.length ? h('div.scrolls', grid) : h('p.empty', 'No case matches.'),
    h(
      'footer',
      h('p.legend.quiet', legend, summary.counted && h('span', 'Faded: past the stopping point')),
      pager,
    ),
  );
  section.id = 'grid';
  return section;
}

/** @param {Run} run */
function gridFilters({ summary, troubles }) {
  const outcomes = BY_CONCERN.filter((it) => summary.trials[it] || stated('only') === it);
  /** @type {[string, string][]} */
  const options = [
    ['', 'All trials'],
    ['mixed', 'Cases that pass and fail'],
  ];
  for (const it of outcomes)
    options.push([it, `${capitalised(it)} (${whole(summary.trials[it])})`]);
  for (const it of troubles.groups) {
    options.push([troubleKey(it), `${capitalised(it.outcome)}: ${it.title.slice(0, 80)}`]);
  }
  const search = h('input', {
    id: 'search',
    type: 'search',
    value: stated('q'),
    placeholder: 'Search cases, failed checks and errors',
    'aria-label': 'Search cases, failed checks and errors',
    'aria-keyshortcuts': '/',
    oninput: (/** @type {InputEvent & { target: HTMLInputElement }} */ event) => {
      if (!event.isComposing) amend({ q: event.target.value, cases: null });
    },
    oncompositionend: (event) => amend({ q: event.target.value, cases: null }),
  });
  const show = choice('Show', options, stated('only'), (only) => amend({ only, cases: null }));
  const lone = stated('case');
  const release = lone && h('a.button', { href: linkWith({ case: null }) }, `Only ${lone} ✕`);
  return h('div.controls', search, release, show);
}

/** @typedef {{ inCell: (cell: number) => boolean, has: (trial: TrialKey) => boolean }} Wanted */

/**
 * The trials that the filter lets through.
 * @param {Trials} trials
 * @returns {Wanted}
 */
function wantedTrials(trials) {
  const [only, { cells, troubles }] = [stated('only'), trials.run];
  const group = troubles.groups.find((trouble) => troubleKey(trouble) === only);
  if (group) {
    const [members, holders] = [group.trials.map(String), group.trials.map(([cell]) => cell)];
    const [isMember, isHolder] = [new Set(members), new Set(holders)];
    return { inCell: (cell) => isHolder.has(cell), has: (trial) => isMember.has(String(trial)) };
  }
  if (BY_CONCERN.some((outcome) => outcome === only)) {
    return {
      inCell: (cell) => cells[cell][2].includes(only[0]),
      has: (it) => trials.outcome(it) === only,
    };
  }
  /** @type {(cell: number, letter: string) => boolean} */
  const caseHas = (cell, letter) =>
    trials.cellsOf[cells[cell][0]].some((it) => cells[it][2].includes(letter));
  return {
    inCell: (cell) =>
      only === 'mixed' ? caseHas(cell, 'p') && caseHas(cell, 'f') : /[^x]/.test(cells[cell][2]),
    has: () => true,
  };
}

/**
 * The indices of the cases to show, those with trouble on a gated arm first.
 * @param {Trials} trials
 * @param {Wanted} wanted
 */
function matchingCases(trials, wanted) {
  const { cases, cells, troubles } = trials.run;
  const query = stated('q').trim().toLowerCase();
  const matches = (/** @type {string} */ text) => text.toLowerCase().includes(query);
  const groups = query
    ? troubles.groups.filter((it) => matches(`${it.title} ${it.example.seen}`))
    : [];
  const byTrouble = new Set(groups.flatMap((it) => it.trials.map(([cell]) => cells[cell][0])));
  const lone = stated('case');
  const found = [...cases.keys()].filter(
    (at) =>
      (!lone || cases[at] === lone) &&
      (!query || matches(cases[at]) || byTrouble.has(at)) &&
      trials.cellsOf[at].some(wanted.inCell),
  );
  const needsALook = (/** @type {number} */ at) =>
    trials.cellsOf[at].some((cell) => !trials.arm(cell).baseline && /[fue]/.test(cells[cell][2]));
  return [...found.filter(needsALook), ...found.filter((at) => !needsALook(at))];
}

/**
 * @param {Trials} trials
 * @param {number} cell
 * @param {Wanted} wanted
 * @param {boolean} isLone whether its case is the only one shown
 */
function gridCell(trials, cell, wanted, isLone) {
  const [caseIndex, , letters, counts] = trials.run.cells[cell];
  const taken = letters.slice(0, counts).replaceAll('x', '');
  const score = h('span.score', `${whole(taken.split('p').length - 1)}/${whole(taken.length)}`);
  const all = trials.ofCell(cell).filter(wanted.has);
  if (isLone) {
    const { shown, pager } = paged(all, SQUARES_A_LONE_CELL, `cell${cell}`);
    return h(
      'td',
      h(
        'div.cell',
        score,
        h(
          'div.squares',
          shown.map((it) => trials.square(it)),
        ),
      ),
      pager,
    );
  }
  // What is cut off must not hide a failure behind a row of passes.
  const rank = (/** @type {TrialKey} */ trial) => BY_CONCERN.indexOf(trials.outcome(trial));
  const rest = all.length - SQUARES_A_CELL;
  const shown = rest > 0 ? all.sort((a, b) => rank(a) - rank(b)).slice(0, SQUARES_A_CELL) : all;
  const href = linkWith({ case: trials.run.cases[caseIndex], cases: null, at: 'grid' });
  const more = rest > 0 && h('a.more', { href }, `${whole(rest)} more`);
  return h(
    'td',
    h(
      'div.cell',
      score,
      h(
        'div.squares',
        shown.map((it) => trials.square(it)),
        more,
      ),
    ),
  );
}

/**
 * Makes the grid one stop for the Tab key, inside which the arrow keys move.
 * @param {HTMLElement} grid
 */
function roam(grid) {
  /** @type {(within: Element | null | undefined) => HTMLAnchorElement[]} */
  const linksIn = (within) => Array.from(within?.querySelectorAll('a') ?? []);
  const links = linksIn(grid);
  const rest = (/** @type {unknown} */ on) =>
    links.forEach((it) => (it.tabIndex = it === on ? 0 : -1));
  rest(links[0]);
  grid.addEventListener('focusin', (event) => rest(event.target));
  grid.addEventListener('keydown', (event) => {
    const at = links.findIndex((link) => link === event.target);
    if (at < 0 || event.altKey || event.metaKey) return;
    const rows = Array.from(grid.querySelectorAll('tr'), linksIn).filter((row) => row.length);
    const row = rows.findIndex((it) => it.includes(links[at]));
    /** @type {(other: HTMLAnchorElement[] | undefined) => HTMLAnchorElement | undefined} */
    const level = (other) => other?.[rows[row].indexOf(links[at])] ?? other?.at(-1);
    const next = {
      ArrowLeft: links[at - 1],
      ArrowRight: links[at + 1],
      ArrowUp: level(rows[row - 1]),
      ArrowDown: level(rows[row + 1]),
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next.focus();
  });
}
