//! What forfeits mean for a verdict. The gate sees them only as losses.

use vetrun_arena::tournament::{FORFEITS, Row};
use vetrun_engine::{Error, Verdict};

use crate::Report;

/// Adds their number to the caveats, and takes back a pass for strength that rests on them alone.
pub(crate) fn weigh_forfeits(Report { run, standing, ruling }: &mut Report) -> Result<(), Error> {
    let has_any = standing.counts.iter().any(|counts| counts.contains_key(FORFEITS));
    if run.plan.kind != vetrun_arena::KIND || !has_any {
        return Ok(());
    }
    let (mut rated, mut forfeits) = (0_u64, 0_u64);
    for game in standing.trials().iter().filter(|game| ruling.counts(game.trial)) {
        if let Some(Row { result, .. }) = Row::of(run, game)? {
            rated += u64::from(result.end.classification.is_rated());
            forfeits += u64::from(result.is_forfeit());
        }
    }
    if forfeits == 0 {
        return Ok(());
    }
    run.plan.caveats.push(format!("{forfeits} of {rated} rated games ended in a forfeit"));
    let is_hollow = ruling.verdict == Verdict::Pass && forfeits == rated;
    if let Some(rule) = run.rubric.gate.strength().filter(|_| is_hollow) {
        ruling.verdict = Verdict::Inconclusive;
        ruling.is_stuck = true;
        ruling.reason = format!(
            "every rated game is a forfeit, so none tells if {} is stronger than {}; \
             `vetrun show` with a game's name gives the cause",
            rule.stronger, rule.than
        );
    }
    Ok(())
}
