// The rest of what a trial left: the judge's replies, the raw evidence, and its attempts.

import { h } from '../kit/dom.js';
import { UNKNOWN, dollars, duration, moment, size } from '../kit/format.js';
import {
  choice,
  excerpt,
  mark,
  pageNumber,
  pager,
  problemNotice,
  table,
  tag,
} from '../kit/parts.js';
import { load } from '../kit/source.js';
import { amend, stated } from '../kit/state.js';
import { isJudged } from './checks.js';

/** @param {TrialDocument} trial */
export function judgeView({ record, judgements }) {
  const ruling = (/** @type {Check} */ { answer, expected, seen }) =>
    h('div.ruling', h('h3', mark(answer), expected), h('p', seen));
  const reply = (/** @type {Field} */ field, /** @type {number} */ index) =>
    h(
      'div.file',
      h(
        'details',
        { id: `reply-${index}`, open: true },
        h('summary', `Reply ${index + 1}`, h('span.quiet', field.name)),
        excerpt(indented(field)),
      ),
    );
  return [
    ...record.checks.filter(isJudged).map(ruling),
    judgements.length > 0 &&
      h('p.quiet', 'Each reply that was kept, those of earlier gradings included:'),
    ...judgements.map(reply),
  ];
}

/** @param {Excerpt} reply */
function indented(reply) {
  try {
    return { text: JSON.stringify(JSON.parse(reply.text), null, 2) };
  } catch {
    return reply;
  }
}

/**
 * @param {string} run
 * @param {TrialDocument} trial
 */
export async function rawView(run, { parts, record }) {
  const named = stated('part');
  // Those are the contents of files, which the workspace's view leads to by name.
  const listed = parts.filter((part) => part === named || !/^files?\//.test(part));
  const part = [named, 'stdout', ...listed].find((name) => listed.includes(name));
  if (part === undefined) return [h('p.empty', 'This trial left no evidence.')];
  const page = pageNumber('page', Infinity);
  const contents = await load('part', run, record.trial, part, page).then(
    ({ text, pages, bytes }) => [
      h('div.raw', { tabindex: 0, role: 'region', 'aria-label': part }, excerpt({ text })),
      pager('page', page, pages, `Page ${page} of ${pages}, ${size(bytes)} in all`),
    ],
    (error) => [problemNotice(error)],
  );
  const choose = (/** @type {string} */ name) => amend({ part: name, page: null });
  return [
    h(
      'div.controls',
      choice(
        'Part',
        listed.map((it) => [it, it]),
        part,
        choose,
      ),
    ),
    ...contents,
  ];
}

/** @param {TrialDocument} trial */
export function attemptsView({ attempts }) {
  const row = (/** @type {Attempt} */ { started, reused_from, record }) => {
    const cost = record?.measurements.cost_usd;
    return [
      [moment(started), reused_from && tag(`reused from ${reused_from}`)],
      [
        endingOf(record),
        ...(record?.warnings ?? []).map((it) => h('span.quiet.below', `Warning: ${it}`)),
      ],
      record ? duration(record.measurements.seconds) : UNKNOWN,
      cost === undefined ? UNKNOWN : dollars(cost),
    ];
  };
  return [table(['Started', 'Ending', '#Time', '#Cost'], attempts.map(row))];
}

/** @param {Attempt['record']} record */
function endingOf(record) {
  const ending = record?.ending ?? 'has no end';
  if (typeof ending === 'string') return ending;
  const { errored, over_limit } = ending;
  return errored
    ? `errored: ${errored.cause}: ${errored.detail}`
    : `overran a limit: ${over_limit?.check}`;
}
