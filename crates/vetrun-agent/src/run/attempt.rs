//! One attempt: lay out clean folders, run the agent, gather the evidence.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::time::Instant;
use std::{fs, io};

use vetrun_engine::{Attempt, AttemptRecord, Error, Evidence, Lane, Measurements, Trial};
use vetrun_process::{Changes, Folders, Output};

use super::{ReadyArm, ReadyCase, Runner, ending};
use crate::adapter::{Launch, Provider};
use crate::evidence::{self, Context};
use crate::script::ScriptPlayer;
use crate::trajectory::{Recorder, Trajectory};

impl Lane for &Runner<'_> {
    fn attempt(&mut self, trial: Trial) -> Result<Attempt, Error> {
        let (case, arm) = self.indices(trial.cell);
        let (case, arm) = (&self.cases[case], &self.arms[arm]);
        let folders = self.furnish(case, arm)?;
        let started = Instant::now();
        let (output, trajectory) = self.converse(case, arm, &folders, started)?;
        let record = AttemptRecord {
            ending: ending::judge(arm.arm, &output, &trajectory),
            measurements: measure(&trajectory, started),
            enforced: output.enforced,
        };
        Ok(Attempt { record, evidence: gather(case, arm, &folders, output, &trajectory)? })
    }
}

impl Runner<'_> {
    fn furnish(&self, case: &ReadyCase<'_>, arm: &ReadyArm<'_>) -> io::Result<Folders> {
        let folders = self.supervisor.folders()?;
        self.stash.lay_out(&case.start.tree, &folders.workspace)?;
        // In the home, so that arms with and without a skill have the same workspace.
        for (skill, copy) in &arm.skills {
            let place = folders
                .home
                .join(arm.arm.agent.adapter().profile().skills_folder)
                .join(&skill.name);
            fs::create_dir_all(&place)?;
            self.stash.lay_out(&copy.tree, &place)?;
        }
        Ok(folders)
    }

    fn converse(
        &self,
        ReadyCase { case, .. }: &ReadyCase<'_>,
        ready: &ReadyArm<'_>,
        folders: &Folders,
        started: Instant,
    ) -> io::Result<(Output, Trajectory)> {
        let (arm, adapter) = (ready.arm, ready.arm.agent.adapter());
        let stage = self.server.as_ref().filter(|_| arm.is_scripted()).map(|server| {
            server.stage(ScriptPlayer::new(
                adapter,
                case.script.as_deref().unwrap_or_default(),
                &folders.workspace,
            ))
        });
        let provider = stage
            .as_ref()
            .map_or(Provider::Real(&ready.sign_in), |stage| Provider::Scripted(&stage.url));
        let invocation =
            adapter.launch(&Launch { arm, prompt: &case.prompt, folders, provider })?;

        let mut command = ready.confinement.command(ready.program.clone(), folders);
        command.args = invocation.args;
        command.environment.extend(invocation.variables);
        command.sealed_stdout = true;
        let mut child = self.supervisor.spawn(command)?;
        child.send(&invocation.stdin);
        let mut recorder = Recorder::new(adapter.profile());
        let output = child.run_to_end(started + arm.timeout.get(), |line| {
            recorder.now_ms = started.elapsed().as_millis() as u64;
            if let Some(event) = recorder.parse(line) {
                adapter.read(event, &mut recorder);
            }
            if recorder.is_locked_out() {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        let skills: Vec<&str> = arm.skills.iter().map(|skill| skill.name.as_str()).collect();
        Ok((output, recorder.finish(&case.prompt, &skills)))
    }
}

fn measure(trajectory: &Trajectory, started: Instant) -> Measurements {
    let turns = trajectory.turns.iter().filter(|turn| turn.parent.is_none()).count();
    let mut counts =
        BTreeMap::from([("turns", turns as u64), ("calls", trajectory.calls.len() as u64)]);
    if let Some(tokens) = trajectory.tokens {
        counts.extend([
            ("tokens_uncached", tokens.uncached),
            ("tokens_cache_read", tokens.cache_read),
            ("tokens_cache_write", tokens.cache_write),
            ("tokens_output", tokens.output),
        ]);
    }
    Measurements {
        seconds: started.elapsed().as_micros() as f64 / 1e6,
        cost_usd: trajectory.cost_usd,
        counts: counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect(),
    }
}

fn gather(
    case: &ReadyCase<'_>,
    arm: &ReadyArm<'_>,
    folders: &Folders,
    output: Output,
    trajectory: &Trajectory,
) -> io::Result<Evidence> {
    let context = Context {
        agent: arm.arm.agent,
        prompt: case.case.prompt.clone(),
        skills: arm.arm.skills.iter().map(|skill| skill.name.clone()).collect(),
        start: case.start.digest,
        ending: output.ending,
    };
    let (changes, contents) = Changes::find(&case.start.tree, &folders.workspace);
    let changes =
        if changes == Changes::default() { Vec::new() } else { serde_json::to_vec(&changes)? };
    let parts = [
        (evidence::CONTEXT, serde_json::to_vec(&context)?),
        (evidence::TRAJECTORY, serde_json::to_vec(trajectory)?),
        (evidence::STDOUT, output.stdout),
        (evidence::STDERR, output.stderr),
        (evidence::CHANGES, changes),
    ];
    let parts = parts
        .into_iter()
        .filter(|(_, bytes)| !bytes.is_empty())
        .map(|(name, bytes)| (name.to_owned(), bytes));
    Ok(parts
        .chain(contents.into_iter().map(|(digest, bytes)| (evidence::file(&digest), bytes)))
        .collect())
}
