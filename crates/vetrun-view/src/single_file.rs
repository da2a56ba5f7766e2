//! One run as one HTML file: the page, and as many of its documents as fit.

use std::collections::HashSet;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;
use vetrun_engine::{Outcome, Trial, TrialStanding};
use vetrun_report::export::Warnings;
use vetrun_report::terminal::counted;
use vetrun_report::{Error, Report};

use crate::address::encoded;
use crate::document::{PartPage, RunPage, TrialPage, readable_part};
use crate::page::{Delivery, Page};
use crate::problem::Problem;

/// For trials and their evidence. A file of this size opens at once, and can still be mailed.
const ROOM_MIB: usize = 20;

/// One that does not fit may be unusually large. So many in a row mean that the file is full.
const MOST_MISSES: usize = 20;

/// Writes the run's pages. The warnings say what had to be left out, and so does the file.
pub fn write_html(report: &Report, out: &mut dyn Write) -> Result<Warnings, Error> {
    let run = block(&["run", &report.run.id], &RunPage::new(report)?)?;
    out.write_all(Page::new(Delivery::SingleFile).opening.as_bytes())?;
    out.write_all(run.as_bytes())?;

    let mut file = Filling { report, out, room: ROOM_MIB << 20, misses: 0, damaged: 0 };
    let wanted = by_interest(report);
    let held = file.add_trials(&wanted)?;
    let lacking = file.add_raw_evidence(&held)?;

    let all = counted(wanted.len() as u64, "trial");
    let gaps = [
        (wanted.len() - held.len(), "the pages of"),
        (lacking, "some or all of the raw evidence of"),
    ];
    let gaps = gaps.iter().filter(|(count, _)| *count > 0).map(|(count, what)| {
        format!("to stay near {ROOM_MIB} MiB, this file leaves out {what} {count} of {all}")
    });
    let damage = (file.damaged > 0)
        .then(|| format!("the run file is damaged in {}", counted(file.damaged, "place")));
    let left_out = Warnings::from_iter(gaps.chain(damage));
    let contents = json!({"run": report.run.id, "left_out": left_out});
    out.write_all(block(&["contents"], &contents)?.as_bytes())?;
    out.write_all(Page::CLOSING.as_bytes())?;
    Ok(left_out)
}

struct Filling<'a> {
    report: &'a Report,
    out: &'a mut dyn Write,
    room: usize,
    misses: usize,
    damaged: u64,
}

/// A trial whose page is in the file, with the parts of its evidence.
type Held = (Trial, Vec<String>);

impl Filling<'_> {
    fn add_trials(&mut self, wanted: &[Trial]) -> io::Result<Vec<Held>> {
        let (run, mut held) = (&self.report.run, Vec::new());
        for &trial in wanted {
            if self.misses == MOST_MISSES {
                break;
            }
            let address = ["trial", &run.id, &run.plan.name(trial)];
            let (html, parts) = match TrialPage::new(self.report, trial) {
                Ok(page) => (block(&address, &page)?, page.parts),
                Err(error) => (self.damage(&address, error)?, Vec::new()),
            };
            if self.add(&html)? {
                held.push((trial, parts));
            }
        }
        Ok(held)
    }

    /// Every trial's streams come before any other part. Gives how many trials lack something.
    fn add_raw_evidence(&mut self, held: &[Held]) -> io::Result<usize> {
        let parts = held.iter().flat_map(|(trial, parts)| parts.iter().map(move |it| (*trial, it)));
        let mut parts = Vec::from_iter(parts);
        parts.sort_by_key(|(_, part)| !(part.ends_with("stdout") || part.ends_with("stderr")));
        self.misses = 0;
        let mut lacking = HashSet::new();
        for (trial, part) in parts {
            if self.misses == MOST_MISSES || !self.add_part(trial, part)? {
                lacking.insert(trial);
            }
        }
        Ok(lacking.len())
    }

    fn add_part(&mut self, trial: Trial, part: &str) -> io::Result<bool> {
        let (run, name) = (&self.report.run.id, self.report.run.plan.name(trial));
        let html = match readable_part(self.report, trial, part).map(Option::unwrap_or_default) {
            Ok(bytes) if bytes.len() > self.room => {
                self.misses += 1;
                return Ok(false);
            }
            Ok(bytes) => (1..)
                .map_while(|number| Some((number, PartPage::new(&bytes, number)?)))
                .map(|(number, page)| {
                    block(&["part", run, &name, part, &number.to_string()], &page)
                })
                .collect::<io::Result<String>>()?,
            Err(error) => self.damage(&["part", run, &name, part, "1"], error)?,
        };
        self.add(&html)
    }

    fn damage(&mut self, address: &[&str], error: vetrun_engine::Error) -> io::Result<String> {
        self.damaged += 1;
        block(address, &Problem::from(error).document())
    }

    /// Says whether it fitted.
    fn add(&mut self, html: &str) -> io::Result<bool> {
        let Some(room) = self.room.checked_sub(html.len()) else {
            self.misses += 1;
            return Ok(false);
        };
        (self.room, self.misses) = (room, 0);
        self.out.write_all(html.as_bytes()).map(|()| true)
    }
}

/// The trials that were run. First, case by case, come one that did not pass and one that did on
/// each arm, which is what it takes to see why. Then come all others that did not pass.
fn by_interest(report: &Report) -> Vec<Trial> {
    let (plan, has_passed) = (&report.run.plan, |it: &TrialStanding| it.outcome == Outcome::Passed);
    let run = || report.standing.trials().iter().filter(|it| it.outcome != Outcome::Skipped);
    let case_of = |it: &TrialStanding| plan.cells[it.trial.cell].case;
    let troubled: HashSet<usize> = run().filter(|it| !has_passed(it)).map(case_of).collect();
    let mut met = HashSet::new();
    let rank = |it: &TrialStanding| {
        let is_first = met.insert((it.trial.cell, it.outcome.name()));
        let tier = match (is_first && troubled.contains(&case_of(it)), has_passed(it)) {
            (true, _) => 0,
            (false, false) => 1,
            (false, true) => 2,
        };
        let round = if tier == 0 { 0 } else { it.trial.repetition };
        (tier, round, case_of(it), it.trial)
    };
    let mut ranked = Vec::from_iter(run().map(rank));
    ranked.sort_unstable();
    ranked.into_iter().map(|(.., trial)| trial).collect()
}

/// A document as an element that is never run. With no `<` in it, nothing can end it early.
fn block(address: &[&str], document: &impl Serialize) -> io::Result<String> {
    let address = Vec::from_iter(address.iter().map(|segment| encoded(segment))).join("/");
    let json = serde_json::to_string(document)?.replace('<', "\\u003c");
    Ok(format!("<script type=\"application/json\" data-address=\"{address}\">{json}</script>\n"))
}
