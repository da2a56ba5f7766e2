//! Turns a suite into the one that a play runs.

use vetrun_engine::Gate;

use super::Play;
use crate::suite::{Arm, Case, Model};
use crate::{AgentName, Suite};

impl Suite {
    /// One trial of each case that has a part in `play`, on each gated arm.
    pub(super) fn cast_for(mut self, play: Play) -> Self {
        if self.arms.iter().any(|arm| !arm.baseline) {
            self.arms.retain(|arm| !arm.baseline);
        }
        self.arms.iter_mut().for_each(|arm| arm.cast_for(play));
        self.cases.retain_mut(|case| case.cast_for(play));
        if let Some(judge) = &mut self.judge {
            (judge.real, judge.will_be_paid) = (None, false);
        }
        Self { gate: Gate::MeasureOnly, play: Some(play), ..self }
    }

    /// The agents whose scripts `builtin` plays in their place.
    pub fn understudied(&self) -> Vec<AgentName> {
        let has_scripts = self.cases.iter().any(|case| case.script.is_some());
        let is_absent = |agent: &AgentName| {
            has_scripts
                && self.arms.iter().any(|arm| arm.agent == *agent && !arm.can_play_scripts())
        };
        AgentName::ALL.into_iter().filter(is_absent).collect()
    }
}

impl Arm {
    /// A plain command may ignore the scripted model, and spend money.
    fn can_play_scripts(&self) -> bool {
        self.program.is_some() && self.agent != AgentName::Command
    }

    fn cast_for(&mut self, play: Play) {
        self.variants.values_mut().for_each(|variant| variant.cast_for(play));
        (self.trials, self.retries, self.login) = (1, 0, None);
        if play != Play::Script || !self.can_play_scripts() {
            self.stands_in_for = Some(std::mem::replace(&mut self.agent, AgentName::Builtin));
            self.program = AgentName::Builtin.find();
            self.plugins.clear();
            self.args.clear();
        }
        // Under its own name a model has a price, which `cost_under` needs.
        let usual = self.agent.profile().scripted_model;
        let keeps_name = self.stands_in_for.is_some() || self.is_scripted();
        self.model =
            Model::Scripted(self.model_name().filter(|_| keeps_name).unwrap_or(usual).to_owned());
    }
}

impl Case {
    /// Whether it has a part.
    fn cast_for(&mut self, play: Play) -> bool {
        self.trials = None;
        let has_part = match play {
            Play::Idle => !self.may_do_nothing && !self.checks.is_empty(),
            Play::Script => return self.script.is_some(),
            Play::Solution => {
                self.checks.retain(|check| check.reads_only_state());
                self.solution.is_some()
            }
        };
        self.script = Some(Vec::new());
        self.follow_ups.clear();
        has_part
    }
}
