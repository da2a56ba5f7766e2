// What went wrong: failures by check and errors by cause, each with a way to see why.

import { h } from '../kit/dom.js';
import { counted } from '../kit/format.js';
import { card, mark, paged, tag } from '../kit/parts.js';
import { linkWith, stated } from '../kit/state.js';

/** @import { Trials } from '../kit/trials.js' */

const TROUBLES_A_PAGE = 4;

/** @param {Trouble} trouble */
export function troubleKey({ outcome, title }) {
  return `${outcome} ${title}`;
}

/** @param {Trials} trials */
export function troublesCard(trials) {
  const { troubles, summary } = trials.run;
  const mended = Object.entries(summary.errors).filter(
    ([cause]) => !troubles.groups.some((it) => it.outcome === 'errored' && it.title === cause),
  );
  if (!troubles.groups.length && !mended.length) return null;
  const { shown, pager } = paged(troubles.groups, TROUBLES_A_PAGE, 'troubles');
  const causes = mended.map(([cause, times]) => `${times} × ${cause}`).join(', ');
  return card(
    'What went wrong',
    'Failures by check, and errors by cause.',
    h(
      'ul.troubles',
      shown.map((trouble) => troubleRow(trials, trouble)),
    ),
    pager,
    troubles.more > 0 && h('p.quiet', `Left out: ${counted(troubles.more, 'smaller group')}.`),
    causes && h('p.quiet', `Errors that decided no counted trial: ${causes}.`),
  );
}

/**
 * @param {Trials} trials
 * @param {Trouble} trouble
 */
function troubleRow(trials, trouble) {
  const { outcome, title, example } = trouble;
  const cases = new Set(trouble.trials.map(([cell]) => trials.run.cells[cell][0]));
  const extent = `${counted(trouble.trials.length, 'trial')} in ${counted(cases.size, 'case')}`;
  const isChosen = stated('only') === troubleKey(trouble);
  const filter = linkWith({
    only: isChosen ? null : troubleKey(trouble),
    q: null,
    cases: null,
    at: 'grid',
  });
  const [opened, partner] = exhibit(trials, trouble);
  return h(
    'li',
    mark(outcome),
    h(
      'div.what',
      h(
        'p',
        h(outcome === 'errored' ? 'strong' : 'code', title),
        example.baseline && tag('baseline only'),
      ),
      h(
        'p.quiet.clamped',
        h('a', { href: filter, title: 'Show only these in the grid' }, extent),
        ` · ${example.seen}`,
      ),
    ),
    h(
      'div.actions',
      opened && h('a.button', { href: trials.link(opened) }, 'Open a trial'),
      opened &&
        partner &&
        h('a.button.primary', { href: trials.link(opened, partner) }, 'What differed?'),
    ),
  );
}

/**
 * A trial that had this trouble, and one of its case that passed. The example is preferred, but
 * its case may never have passed.
 * @param {Trials} trials
 * @param {Trouble} trouble
 * @returns {(TrialKey | undefined)[]}
 */
function exhibit(trials, { outcome, example, trials: members }) {
  const { cells } = trials.run;
  const all = [
    example.trial,
    ...members.filter(([cell]) => trials.arm(cell).baseline === example.baseline),
  ];
  const passing = new Set(cells.filter(([, , letters]) => letters.includes('p')).map(([at]) => at));
  const contrasted = all.find((it) => passing.has(cells[it[0]][0]) && trials.hasPage(it));
  if (contrasted && outcome !== 'errored') return [contrasted, trials.partner(contrasted)];
  return [all.find((it) => trials.hasPage(it))];
}
