// A run: its verdict, what went wrong, its trials, and its plots.

import { h } from '../kit/dom.js';
import { counted, duration, moment, totalCost, whole } from '../kit/format.js';
import { badge, figures, headline, nextStep, notice, tag } from '../kit/parts.js';
import { isSingleFile, load } from '../kit/source.js';
import { linkTo, stated } from '../kit/state.js';
import { Trials } from '../kit/trials.js';
import { timingsCard } from '../kinds/benchmark.js';
import { matchupsCard, ratingsCard } from '../kinds/tournament.js';
import { gridCard } from './grid.js';
import { pathCard } from './paths.js';
import { costCard, liftCard, ratesCard, triggersCard } from './rates.js';
import { troublesCard } from './troubles.js';

/**
 * @param {string} id
 * @returns {Promise<import('../kit/parts.js').Page>}
 */
export async function runPage(id) {
  const run = await load('run', id);
  const leftOut = isSingleFile ? (await load('contents')).left_out : [];
  const { summary } = run;
  const trials = new Trials(id, run);
  const { benchmark, tournament } = summary;
  // There a pass only means that a time or a game counts, and its rate says little.
  const rates = benchmark || tournament ? [] : [ratesCard, liftCard, triggersCard, costCard];
  const plots = [
    ...rates.map((draw) => draw(run)),
    ...run.paths.map((path) => pathCard(run, path)),
  ];
  return {
    title: `${summary.verdict ?? 'shard'}: ${summary.suite}`,
    trail: [trials.crumb()],
    follows: true,
    target: stated('at'),
    body: [
      headline(badge(run.running ? 'running' : (summary.verdict ?? 'shard')), summary.reason, [
        !benchmark && `Gate: ${run.gate}`,
        moment(summary.created),
        h('code', summary.run),
        run.caveats.length > 0 && run.caveats.map((caveat) => tag(caveat, 'unsure')),
        !isSingleFile &&
          !tournament &&
          h('a', { href: linkTo({ run: id, baseline: 'previous' }) }, 'Compare…'),
      ]),
      leftOut.map((gap) =>
        notice(
          'info',
          'Left out:',
          `${gap}.`,
          nextStep('for the rest, open the run file with `vetrun view`'),
        ),
      ),
      runNotices(run),
      runFigures(summary),
      benchmark && timingsCard(benchmark),
      tournament && [ratingsCard(tournament), matchupsCard(tournament)],
      troublesCard(trials),
      gridCard(trials),
      h('div.columns', plots),
    ],
  };
}

/** @param {Run} run */
function runNotices({ summary, running, unfinished, warnings, warning_count }) {
  const { stopped_by: stop, trials } = summary;
  const done = `${whole(trials.planned - trials.skipped)} of ${counted(trials.planned, 'trial')}`;
  const following = isSingleFile ? 'This file shows it as it was then.' : 'This page follows it.';
  const rest = warning_count - warnings.length;
  return [
    running && notice('info', 'Still running.', `It has done ${done}. ${following}`),
    unfinished &&
      (stop
        ? notice(
            'unsure',
            'Stopped early:',
            `${stop.cause} (${stop.detail}), after ${done}.`,
            nextStep(stop.next_step),
          )
        : notice(
            'unsure',
            'Unfinished.',
            `This run ended after ${done}.`,
            nextStep('continue it with `--resume`'),
          )),
    ...warnings.map(([trial, text]) => notice('unsure', 'Warning:', `${trial}: ${text}`)),
    rest > 0 && notice('unsure', 'And', `${counted(rest, 'more warning')}.`),
  ];
}

/** @param {Summary} summary */
function runFigures(summary) {
  const tally = summary.counted ?? summary.trials;
  const some = (/** @type {number | undefined} */ number) => (number ? whole(number) : null);
  const isListPrice = summary.arms.some((arm) => arm.list_price);
  const basis = summary.scripted ? ', made up' : isListPrice ? ' at list price' : '';
  const passed = summary.arms.length > 1 ? 'Passed, all arms' : 'Passed';
  return figures([
    [
      summary.tournament ? 'Rated games' : summary.benchmark ? 'Accepted' : passed,
      `${whole(tally.passed)} of ${whole(tally.planned)}`,
    ],
    ['Forfeits', some(summary.tournament?.games.forfeit)],
    ['Failed', some(tally.failed)],
    ['Errored', some(tally.errored)],
    ['Unknown', some(tally.unknown)],
    ['Not run', some(tally.skipped)],
    ['Past the stopping point', some(summary.trials.planned - tally.planned)],
    ['Reused', some(summary.reused?.trials)],
    ['Attempts', whole(summary.attempts)],
    [
      `${summary.cost_is_estimate ? 'Estimated cost' : 'Cost'}${basis}`,
      summary.cost_usd !== undefined && totalCost(summary),
    ],
    [
      'Mean time',
      !summary.benchmark && summary.mean_seconds !== undefined && duration(summary.mean_seconds),
    ],
  ]);
}
