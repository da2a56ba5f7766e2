// A run's trials by cell and repetition: their names, outcomes and partners.

import { h } from './dom.js';
import { LOOKS } from './parts.js';
import { isAvailable } from './source.js';
import { linkTo } from './state.js';

/** @type {Record<string, Outcome | undefined>} */
const OUTCOMES = { p: 'passed', f: 'failed', u: 'unknown', e: 'errored', s: 'skipped' };

export class Trials {
  /**
   * @param {string} id the run's name in links
   * @param {Run} run
   */
  constructor(id, run) {
    this.id = id;
    this.run = run;
    /** @type {number[][]} by case, its cells */
    this.cellsOf = run.cases.map(() => []);
    run.cells.forEach(([caseIndex], cell) => this.cellsOf[caseIndex].push(cell));
  }

  /** @param {number} cell */
  arm(cell) {
    return this.run.summary.arms[this.run.cells[cell][1]];
  }

  /**
   * As `vetrun show` takes it.
   * @param {TrialKey} trial
   */
  name([cell, repetition]) {
    const arm = this.run.summary.arms.length > 1 ? [this.arm(cell).arm] : [];
    return [this.run.cases[this.run.cells[cell][0]], ...arm, repetition].join('/');
  }

  /**
   * The trial that a name means. A case, or a case on an arm, means its first of the outcome
   * that is preferred.
   * @param {string} name
   * @param {boolean} prefersPassed
   */
  named(name, prefersPassed) {
    const meant = this.run.cases.flatMap((id, at) => {
      const cells = name.startsWith(id) ? this.cellsOf[at] : [];
      return cells.flatMap((cell) => {
        const names = [id, `${id}/${this.arm(cell).arm}`];
        return this.ofCell(cell).filter((it) =>
          names.some((start) => name === start || name === `${start}/${it[1]}`),
        );
      });
    });
    const opening = meant.filter((it) => this.hasPage(it));
    const preferred = opening.find((it) => (this.outcome(it) === 'passed') === prefersPassed);
    return meant.find((it) => this.name(it) === name) ?? preferred ?? opening[0] ?? meant.at(0);
  }

  /** @param {TrialKey} trial */
  outcome([cell, repetition]) {
    return OUTCOMES[this.run.cells[cell][2][repetition - 1]] ?? 'skipped';
  }

  /**
   * Without those of other shards.
   * @param {number} cell
   */
  ofCell(cell) {
    /** @type {(letter: string, index: number) => TrialKey[]} */
    const own = (letter, index) => (OUTCOMES[letter] ? [[cell, index + 1]] : []);
    return [...this.run.cells[cell][2]].flatMap(own);
  }

  /**
   * The other trials of its case that have a page, those of its own arm first.
   * @param {TrialKey} trial
   */
  siblings([own, repetition]) {
    const others = this.cellsOf[this.run.cells[own][0]].filter((cell) => cell !== own);
    const all = [own, ...others].flatMap((cell) => this.ofCell(cell));
    return all.filter((it) => (it[0] !== own || it[1] !== repetition) && this.hasPage(it));
  }

  /**
   * The trial to set beside it: one that passed, or for one that passed, one that failed.
   * @param {TrialKey} trial
   */
  partner(trial) {
    const wanted = this.outcome(trial) === 'passed' ? 'failed' : 'passed';
    return this.siblings(trial).find((other) => this.outcome(other) === wanted);
  }

  /** @param {TrialKey} trial */
  hasPage(trial) {
    return this.outcome(trial) !== 'skipped' && isAvailable('trial', this.id, this.name(trial));
  }

  /**
   * @param {TrialKey} trial
   * @param {TrialKey} [beside]
   */
  link(trial, beside) {
    return linkTo({ run: this.id, trial: this.name(trial), beside: beside && this.name(beside) });
  }

  /**
   * Its square in a grid, which leads to its page.
   * @param {TrialKey} trial
   */
  square(trial) {
    const [outcome, counts] = [this.outcome(trial), trial[1] <= this.run.cells[trial[0]][3]];
    const [[sign, tone], hasPage] = [LOOKS[outcome], this.hasPage(trial)];
    const states = [
      outcome === 'skipped' ? 'not run' : outcome,
      !counts && 'not counted',
      !hasPage && outcome !== 'skipped' && 'left out of this file',
    ];
    const title = `${this.name(trial)}: ${states.filter(Boolean).join(', ')}`;
    const [classes, label] = [
      `mark.${tone}${counts ? '' : '.uncounted'}`,
      { title, 'aria-label': title },
    ];
    return hasPage
      ? h(
          `a.${classes}`,
          { ...label, id: `trial-${trial.join('-')}`, href: this.link(trial) },
          sign,
        )
      : h(`span.${classes}`, { ...label, role: 'img' }, sign);
  }

  /** @returns {[label: string, href: string]} */
  crumb() {
    return [this.run.summary.suite, linkTo({ run: this.id })];
  }
}
