use vetrun_spellbench::{GameSecret, ObjectRef};

use super::*;
use crate::cards::DUEL;
use crate::table::Object;

struct Position {
    table: Table,
    stage: Duel,
}

impl Position {
    /// p0's main phase. Each seat has these permanents, two lands, and a Spark Lash in hand.
    fn new(permanents: [&[&str]; 2]) -> Self {
        let card = |name: &str| DUEL.iter().find(|card| card.name == name).unwrap();
        let mut table = Table::new(&GameSecret([7; 32]), LIFE, Seat::P0);
        for seat in Seat::BOTH {
            for name in permanents[seat].iter().chain(&["Open Steppe"; 2]) {
                table.deal(card(name), seat, Zone::Battlefield);
            }
            table.deal(card("Spark Lash"), seat, Zone::Hand);
            table.deal(card("Thicket Boar"), seat, Zone::Library);
        }
        table.begin_turn(Seat::P0);
        Self { table, stage: Duel::priority(Seat::P0) }
    }

    fn options(&self) -> Vec<Semantic> {
        let Some(Next::Ask(question)) = self.stage.ask(&self.table) else { panic!("it is over") };
        question.options
    }

    fn pick(&mut self, picks: &[usize]) -> &mut Self {
        for pick in picks {
            let answer = self.options().swap_remove(*pick);
            self.stage = self.stage.answer(&mut self.table, &answer).unwrap();
        }
        self
    }

    fn graveyard(&self, seat: Seat) -> Vec<&str> {
        self.table.sides[seat].graveyard.iter().map(|it: &Object| it.card.name).collect()
    }
}

const BOTH_PASS: &[usize] = &[0, 0];

#[test]
fn an_unblocked_attacker_hits_and_stays_tapped() {
    let mut position = Position::new([&["Scree Ogre"], &["Thicket Boar"]]);
    position.pick(BOTH_PASS).pick(&[1, 0]).pick(BOTH_PASS);
    let Table { sides, turn, active, .. } = &position.table;
    assert_eq!((sides[1].life, *turn, *active), (LIFE - 3, 2, Seat::P1));
    assert!(sides[0].battlefield[0].tapped);
}

#[test]
fn damage_kills_blockers_in_turn_and_wears_off() {
    let mut position = Position::new([&["Mossback Ox"], &["Thicket Boar", "Scree Ogre"]]);
    position.pick(BOTH_PASS).pick(&[1, 1, 1]).pick(BOTH_PASS);
    assert_eq!(position.graveyard(Seat::P0), ["Mossback Ox"]);
    assert_eq!(position.graveyard(Seat::P1), ["Thicket Boar"]);
    assert_eq!(
        (position.table.sides[1].life, position.table.sides[1].battlefield[0].damage),
        (LIFE, 0)
    );
}

#[test]
fn an_attacker_stays_blocked_when_its_blocker_is_burnt() {
    let mut position = Position::new([&["Scree Ogre"], &["Thicket Boar"]]);
    position.pick(BOTH_PASS).pick(&[1, 1]).pick(&[1, 1]).pick(BOTH_PASS).pick(BOTH_PASS);
    assert_eq!(position.graveyard(Seat::P1), ["Thicket Boar"]);
    assert_eq!(position.table.sides[1].life, LIFE);
}

#[test]
fn the_last_spell_cast_resolves_first() {
    let mut position = Position::new([&[], &[]]);
    position.table.sides.iter_mut().for_each(|side| side.life = 3);
    position.pick(&[1, 0, 0]).pick(&[1, 0]).pick(BOTH_PASS);
    let Some(Next::Over(end)) = position.stage.ask(&position.table) else { panic!("it goes on") };
    assert_eq!(end, GameEnd::natural(Some(Seat::P1), "p0_life_zero"));
}

#[test]
fn a_creature_needs_mana_and_cannot_attack_in_its_first_turn() {
    let mut position = Position::new([&[], &[]]);
    position.table.draw(Seat::P0, 1);
    let is_boar = |it: &ObjectRef| it.card_name.as_deref() == Some("Thicket Boar");
    assert!(position.options()[2].references().any(is_boar));
    position.pick(&[2]).pick(BOTH_PASS);
    assert_eq!(position.options(), [Semantic::Pass]);
    assert_eq!(position.pick(BOTH_PASS).table.turn, 2);
}
