//! A script's reply to a `judge` check. It goes through the judge's agent and is read like any other.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use vetrun_engine::Answer;
use vetrun_input::ShorthandFor;
use vetrun_model::{Player, Reply, Request, ScriptedServer};

use super::Judge;
use super::hearing::Halt;
use super::material::Source;
use super::prompt::Task;
use super::reply::letters;
use super::voice::{Asking, Said, Voice};
use crate::adapter::Provider;
use crate::grader::Scene;
use crate::script::Step;
use crate::suite::Arm;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScriptedRuling {
    verdict: Answer,
    /// Some words of the claim that this answers. By default it answers all that no other step does.
    claim: Option<String>,
    /// The passages that it cites, which must be in what the judge is shown. By default, any one.
    evidence: Option<Vec<String>>,
}

impl ShorthandFor for ScriptedRuling {
    type Short = Answer;

    fn expand(verdict: Answer) -> Self {
        Self { verdict, claim: None, evidence: None }
    }
}

pub(super) struct Scripted<'a> {
    ruling: &'a ScriptedRuling,
    arm: &'a Arm,
    scene: &'a Scene<'a>,
}

impl<'a> Scripted<'a> {
    pub(super) fn find(judge: &'a Judge, claim: &str, scene: &'a Scene<'a>) -> Option<Self> {
        let rulings = scene.case.scripts().flatten().filter_map(|step| match step {
            Step::Judge(ruling) => Some(&ruling.0),
            _ => None,
        });
        let fitting =
            rulings.filter(|it| it.claim.as_ref().is_none_or(|words| claim.contains(words)));
        let ruling = fitting.max_by_key(|ruling| ruling.claim.as_ref().map(String::len))?;
        Some(Self { ruling, arm: &judge.understudy, scene })
    }

    fn reply(&self, Asking { task, shown, .. }: &Asking<'_>) -> String {
        let overview = shown.iter().filter(|exhibit| exhibit.source == Source::Overview);
        let mut evidence: Vec<&str> = match &self.ruling.evidence {
            Some(passages) => passages.iter().map(String::as_str).collect(),
            None => overview.filter_map(|exhibit| exhibit.text.lines().next()).collect(),
        };
        if *task == Task::Read {
            evidence
                .retain(|it| shown.iter().any(|shown| letters(&shown.text).contains(&letters(it))));
        }
        let reply = json!({
            "reasoning": "The script says so.",
            "evidence": evidence,
            "verdict": self.ruling.verdict,
            "complete": true,
            "needs_every_call": false,
        });
        reply.to_string()
    }
}

impl Voice for Scripted<'_> {
    fn answer(&self, asking: &Asking<'_>) -> Result<Said, Halt> {
        let Scene { suite, supervisor, secrets, judges, .. } = self.scene;
        let bench = judges.bench(self.arm, &suite.hidden, supervisor);
        let bench = bench.map_err(|unready| Halt::Undecided(unready.cause.clone()))?;
        let server = ScriptedServer::start()?;
        let stage = server.stage(Says(self.reply(asking)));
        let provider = Provider::Scripted(&stage.url);
        let exchange = bench.ask(self.arm, provider, asking.prompt, supervisor, secrets)?;
        exchange.said.map_err(|error| Halt::Undecided(format!("the judge did not answer: {error}")))
    }
}

struct Says(String);

impl Player for Says {
    fn answer(&mut self, _: &Request) -> Result<Reply, u16> {
        Ok(Reply { text: self.0.clone(), ..Reply::default() })
    }
}
