// The list of runs. Each row is read apart, so that one bad file costs only its own row.

import { h } from './kit/dom.js';
import { UNKNOWN, counted, moment, percentRange, totalCost, whole } from './kit/format.js';
import { badge, card, headline, paged, problemNotice, table, tag } from './kit/parts.js';
import { load } from './kit/source.js';
import { linkTo } from './kit/state.js';

const RUNS_A_PAGE = 20;

/** @returns {Promise<import('./kit/parts.js').Page>} */
export async function runsPage() {
  const { store, runs } = await load('runs');
  const { shown, pager } = paged(runs, RUNS_A_PAGE, 'page');
  const rows = await Promise.all(
    shown.map((id) =>
      load('listing', id).then(
        (listing) => listingRow(id, listing),
        (error) =>
          h(
            'tr',
            h('td', tag('unreadable', 'unsure')),
            h('td', { colspan: 6 }, problemNotice(error)),
          ),
      ),
    ),
  );
  const columns = ['Verdict', 'Suite', 'Started', '#Passed', '#95% interval', '#Cost', '#Compare'];
  return {
    title: 'Runs',
    trail: [],
    follows: true,
    body: [
      headline(null, 'Runs', [[`${counted(runs.length, 'run')} in `, h('code', store)]]),
      rows.length
        ? h('section.card.runs', table(columns, rows), pager)
        : card('There is no run yet', 'One appears here as soon as it starts.'),
    ],
  };
}

/**
 * @param {string} id
 * @param {Listing} run
 */
function listingRow(id, run) {
  const { passed, planned } = run.counted ?? run.trials;
  return [
    badge(run.running ? 'running' : (run.verdict ?? 'shard')),
    [
      h('a.strong', { id: `run-${id}`, href: linkTo({ run: id }) }, run.suite),
      run.kind !== 'agent' && tag(run.kind),
      run.scripted && tag('scripted'),
      run.unfinished && tag('unfinished', 'unsure'),
      h('code.quiet.below', id),
    ],
    moment(run.created),
    [
      `${whole(passed)}/${whole(planned)}`,
      run.arms.length > 1 && h('span.quiet.below', 'all arms'),
    ],
    // A pool of arms has no rate, and a game passes whoever wins it.
    run.arms.length === 1 && run.kind !== 'tournament' ? percentRange(run.interval) : UNKNOWN,
    run.scripted ? UNKNOWN : totalCost(run),
    run.verdict &&
      run.kind !== 'tournament' &&
      h('a', { href: linkTo({ run: id, baseline: 'previous' }) }, 'with previous'),
  ];
}
