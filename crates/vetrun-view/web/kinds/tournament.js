// A tournament's ratings, and how each two bots fared.

import { h } from '../kit/dom.js';
import { UNKNOWN, counted, percent, percentRange, whole } from '../kit/format.js';
import { card, notice, paged, tag } from '../kit/parts.js';
import { intervalPlot } from '../plot/intervals.js';
import { linearScale } from '../plot/scale.js';
import { shareScale } from '../run/rates.js';

const ANCHOR_ELO = 1000;
const MATCHUPS_A_PAGE = 10;

/** @param {Results} results */
function resultsInWords({ wins, draws, losses }) {
  return `${whole(wins)} won, ${whole(draws)} drawn, ${whole(losses)} lost`;
}

/** @param {Tournament} tournament */
export function ratingsCard({ anchor, unrated, ratings, matchups }) {
  const elo = (/** @type {number} */ rating) => String(Math.round(rating));
  const rows = ratings.map((rating) => {
    const forfeits = Object.entries(rating.forfeits).map(
      ([cause, games]) => `${games} by ${cause}`,
    );
    const facts = [
      resultsInWords(rating),
      ...forfeits,
      rating.halts > 0 && counted(rating.halts, 'halt'),
    ];
    const isAnchor = rating.bot === anchor;
    return {
      label: [
        rating.bot,
        isAnchor && tag('anchor'),
        h('span.quiet.below', facts.filter(Boolean).join(', ')),
      ],
      value: rating.elo,
      interval: isAnchor ? undefined : rating.interval,
      text: rating.elo === undefined ? UNKNOWN : elo(rating.elo),
      range: isAnchor ? '' : (rating.interval?.map(elo).join(' to ') ?? ''),
      minor: isAnchor,
    };
  });
  const ends = [
    ANCHOR_ELO,
    ...ratings.flatMap((it) => [it.elo ?? ANCHOR_ELO, ...(it.interval ?? [])]),
  ];
  return card(
    'Ratings',
    `Elo with 95% intervals. The anchor is fixed at ${ANCHOR_ELO}.`,
    unrated && notice('unsure', 'No ratings:', `${unrated}.`),
    matchups.some(({ interval }) => interval && interval[0] === interval[1]) &&
      notice(
        'unsure',
        'These intervals are too narrow,',
        'since all pairs of a matchup ended alike. Its sign test holds.',
      ),
    intervalPlot(rows, linearScale(Math.min(...ends), Math.max(...ends), elo, 1)),
  );
}

/** @param {number | undefined} p */
function signTest(p) {
  if (p === undefined) return '';
  return `; sign test p ${p < 0.001 ? '< 0.001' : `= ${p.toFixed(3)}`}`;
}

/** @param {Tournament} tournament */
export function matchupsCard({ matchups }) {
  const { shown, pager } = paged(matchups, MATCHUPS_A_PAGE, 'matchups');
  const rows = shown.map((it) => ({
    label: [
      `${it.bot} against ${it.opponent}`,
      h('span.quiet.below', resultsInWords(it) + signTest(it.p_value)),
    ],
    value: it.score,
    interval: it.interval,
    text: percent(it.score),
    // Where every pair ended alike, a bootstrap has no spread to give.
    range:
      it.interval && it.interval[0] < it.interval[1] ? percentRange(it.interval) : 'no interval',
  }));
  const plot = intervalPlot(rows, shareScale(), { at: 0.5, label: 'even' });
  const note = 'The first bot’s share of the points, with 95% intervals.';
  return matchups.length > 0 && card('Head to head', note, plot, pager);
}
