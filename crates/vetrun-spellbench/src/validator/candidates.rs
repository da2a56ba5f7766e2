//! What a decision may offer: V1 for the candidates, and V9.

use super::shapes::{check_name, check_reference};
use crate::json::{Checked, each, require};
use crate::words::{check_word, repeated};
use crate::*;

pub(super) fn check(decision: &SeatDecision, rules: &Rules) -> Checked {
    let count = decision.candidates.len();
    require!((1..=MAX_CANDIDATES).contains(&count), "there are {count} candidates, not 1 to 4096");
    let mut positions = 0..;
    each("candidates", &decision.candidates, |Candidate { candidate_id, semantic, .. }| {
        require!(positions.next() == Some(*candidate_id), "its candidate_id is {candidate_id}");
        require!(*semantic != Semantic::Pass || *candidate_id == 0, "pass may only come first");
        check_semantic(semantic)?;
        check_in_game(semantic, decision, rules)
    })?;
    require!(
        count == 1 || repeated(semantics(decision)).is_none(),
        "two candidates have one semantic"
    );
    check_together(decision)
}

fn semantics(decision: &SeatDecision) -> impl Iterator<Item = &Semantic> {
    decision.candidates.iter().map(|candidate| &candidate.semantic)
}

/// The constraints among one semantic's own fields.
pub(crate) fn check_semantic(semantic: &Semantic) -> Checked {
    use Semantic::*;
    semantic.references().try_for_each(check_reference)?;
    if let ChooseTarget { selected_count, minimum, maximum, .. }
    | ChooseCostTarget { selected_count, minimum, maximum, .. }
    | ChooseSpellMode { selected_count, minimum, maximum, .. }
    | SelectObject { selected_count, minimum, maximum, .. } = semantic
    {
        require!(minimum <= maximum, "minimum is above maximum");
        require!(selected_count < maximum, "selected_count is not below maximum");
    }
    if let ChooseSpellMode { mode_index: index, mode_count: count, .. }
    | ChooseOption { option_index: index, option_count: count, .. }
    | OrderPick { position: index, count, .. }
    | ArrangeCard { card_index: index, card_count: count, .. }
    | ChooseReplacement { replacement_index: index, replacement_count: count, .. } = semantic
    {
        require!(index < count, "its index {index} is not below its count {count}");
    }
    let (holds, constraint) = match semantic {
        ChooseSpellMode { maximum, mode_count, .. } => {
            (maximum <= mode_count, "maximum <= mode_count")
        }
        ChooseNumber { value, minimum, maximum, .. } => {
            ((minimum..=maximum).contains(&value), "minimum <= value <= maximum")
        }
        ChooseName { value, .. } => (!value.is_empty(), "a value that is not empty"),
        ChooseReplacement { replacement_count, .. } => {
            (*replacement_count >= 2, "replacement_count >= 2")
        }
        Distribute { amount, remaining, .. } => (amount <= remaining, "amount <= remaining"),
        ChoosePile { pile_index, .. } => (*pile_index < 2, "a pile_index of 0 or 1"),
        ChooseCostOption { choice, .. } => return check_word(choice),
        OrderPick { item: OrderItem::Trigger(trigger), .. } => {
            return check_name(&trigger.source_name);
        }
        _ => return Ok(()),
    };
    require!(holds, "{} needs {constraint}", semantic.kind());
    Ok(())
}

fn check_in_game(semantic: &Semantic, decision: &SeatDecision, rules: &Rules) -> Checked {
    match semantic {
        Semantic::ChooseName { purpose, value, .. } => match purpose {
            NamePurpose::CardName => {
                require!(
                    rules.card_name_domain.names.contains(value),
                    "{value:?} is not in card_name_domain"
                );
            }
            NamePurpose::CreatureType | NamePurpose::LandType => check_word(value)?,
            NamePurpose::CardType => value.parse::<CardType>().map(drop)?,
            NamePurpose::BasicLandType => value.parse::<BasicLandType>().map(drop)?,
            NamePurpose::Other => {}
        },
        // A minimum would tell that the library holds such a card.
        Semantic::SelectObject { purpose: SelectionPurpose::Search, minimum, .. } => {
            require!(*minimum == 0, "a search must have the minimum 0");
        }
        Semantic::DeclareAttack { attacker, defender: Some(Target::Player(defender)) } => {
            require!(
                *defender != attacker.controller_seat,
                "a creature attacks its own controller"
            );
        }
        Semantic::Mulligan { hand_size, mulligans_taken, .. } => {
            let viewer = &decision.observation.players[decision.observation.viewer];
            require!(
                (*hand_size, *mulligans_taken) == (viewer.hand_count, viewer.mulligans_taken),
                "a mulligan must repeat the viewer's hand_count and mulligans_taken"
            );
        }
        _ => {}
    }
    Ok(())
}

/// There is at least one candidate, and no two are alike.
fn check_together(decision: &SeatDecision) -> Checked {
    use Semantic::*;
    let all = || semantics(decision);
    require!(
        decision.context.kind != Family::Priority || all().next() == Some(&Pass),
        "a decision at priority must offer pass first"
    );
    let is_search = |purpose: &SelectionPurpose| *purpose == SelectionPurpose::Search;
    require!(
        !all().any(|it| matches!(it, SelectObject { purpose, .. } if is_search(purpose)))
            || all().any(|it| matches!(it, FinishSelection { purpose, .. } if is_search(purpose))),
        "a search must offer finish_selection"
    );
    let stands_alone = |it: &&Semantic| {
        matches!(it, Mulligan { .. } | ChooseStartingPlayer { .. } | ArrangeCard { .. })
    };
    let Some(first) = all().find(stands_alone) else { return Ok(()) };
    require!(all().all(|it| it.kind() == first.kind()), "{} mixes with another kind", first.kind());
    match first {
        Mulligan { .. } => {
            require!(
                all().any(|it| matches!(it, Mulligan { keep: true, .. })),
                "a mulligan must offer keep"
            );
        }
        ChooseStartingPlayer { .. } => {
            require!(decision.candidates.len() == 2, "both seats must be offered to start");
        }
        _ => {
            require!(
                all().all(|it| arranged(it) == arranged(first)),
                "arrange_card candidates may differ only in destination"
            );
        }
    }
    Ok(())
}

/// All of an `arrange_card` but its destination.
fn arranged(semantic: &Semantic) -> Option<impl PartialEq> {
    let Semantic::ArrangeCard { source, purpose, card, card_index, card_count, .. } = semantic
    else {
        return None;
    };
    Some((source, purpose, card, card_index, card_count))
}

/// V9.
pub(super) fn check_family(decision: &SeatDecision) -> Checked {
    let family = decision.context.kind;
    let is_payment = decision.context.purpose.as_deref() == Some("mana_payment");
    require!(!is_payment || family == Family::Choice, "mana_payment is the purpose of a choice");
    each("candidates", &decision.candidates, |candidate| {
        let kind = candidate.semantic.kind();
        if is_payment {
            let pays = matches!(kind, Kind::OptionalCost | Kind::ActivateManaAbility);
            require!(pays, "{kind} is offered in a mana_payment");
        } else {
            require!(kind.family() == family, "{kind} is offered in a {family} decision");
        }
        Ok(())
    })?;
    require!(
        !is_payment
            || semantics(decision)
                .any(|it| matches!(it, Semantic::OptionalCost { pay: false, .. })),
        "a mana_payment must offer not to pay"
    );
    Ok(())
}
