//! The agent at work: one process for each prompt, read as it runs.

use std::io;
use std::ops::ControlFlow;
use std::time::Instant;

use vetrun_process::{Ending, Output};

use super::Runner;
use super::attempt::Sitting;
use crate::adapter::{Launch, Provider, Reader, Rehearsal, ServerLink};
use crate::script::ScriptPlayer;
use crate::trajectory::{End, Recorder};

impl Runner<'_> {
    /// Gives the prompts in turn, for as long as the agent completes them. The output is that of
    /// all its processes, with the ending of the last.
    pub(super) fn converse(
        &self,
        sitting: &Sitting<'_>,
        servers: &[ServerLink],
        reader: &mut dyn Reader,
        recorder: &mut Recorder,
    ) -> io::Result<Output> {
        let Sitting { case, ready, folders, plugins, .. } = sitting;
        let arm = ready.arm;
        let stage = self.server.as_ref().filter(|_| arm.is_scripted()).map(|server| {
            let scene = Rehearsal { workspace: &folders.workspace, home: &folders.home };
            server.stage(ScriptPlayer::new(
                arm.agent.adapter(),
                case.scripts(),
                &scene,
                sitting.first_request.clone(),
            ))
        });
        let provider = stage
            .as_ref()
            .map_or(Provider::Real(&ready.sign_in), |stage| Provider::Scripted(&stage.url));
        let first =
            Launch { arm, prompt: &case.prompt, resume: None, folders, provider, servers, plugins };
        let mut output = self.prompt(sitting, &first, reader, recorder)?;

        for follow_up in &case.follow_ups {
            if !output.ending.is_success() || recorder.trajectory.end != Some(End::Completed) {
                break;
            }
            recorder.trajectory.end = None;
            let Some(session) = recorder.trajectory.session.id.clone() else {
                recorder.trajectory.end =
                    Some(End::Failed { message: "it named no session to continue".to_owned() });
                break;
            };
            let launch = Launch { prompt: &follow_up.prompt, resume: Some(&session), ..first };
            let next = self.prompt(sitting, &launch, reader, recorder)?;
            output = Output {
                stdout: [output.stdout, next.stdout].concat(),
                stderr: [output.stderr, next.stderr].concat(),
                ..next
            };
        }
        Ok(output)
    }

    fn prompt(
        &self,
        sitting: &Sitting<'_>,
        launch: &Launch<'_>,
        reader: &mut dyn Reader,
        recorder: &mut Recorder,
    ) -> io::Result<Output> {
        let Sitting { ready, folders, started, .. } = sitting;
        let invocation = ready.arm.agent.adapter().launch(launch)?;
        let mut command = ready.confinement.command(ready.program.clone(), folders);
        command.args = invocation.args;
        command.environment.extend(invocation.variables);
        command.sealed_stdout = ready.arm.agent.profile().abilities.tools;
        let mut child = self.supervisor.spawn(command)?;
        child.send(&invocation.stdin);

        let mut output = child.run_to_end(*started + ready.arm.timeout.get(), |line| {
            recorder.now_ms = Instant::now().duration_since(*started).as_millis() as u64;
            // Masked now, because a reason may quote part of a line, and part of a secret is not found.
            if let Some(event) = recorder.parse(&self.secrets.masked(line)) {
                reader.event(event, recorder);
            }
            let has_heard_enough = recorder.is_locked_out()
                || sitting.is_over_turns(recorder)
                || sitting.has_triggered(recorder);
            if has_heard_enough { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        self.secrets.mask(&mut output.stderr);
        if output.ending != Ending::Flooded {
            reader.exited(&output, recorder);
        }
        Ok(output)
    }
}

impl Sitting<'_> {
    /// Few agents keep to a turn limit themselves.
    pub(super) fn is_over_turns(&self, recorder: &Recorder) -> bool {
        self.ready
            .arm
            .max_turns
            .is_some_and(|most| recorder.trajectory.main_turns() > most as usize)
    }

    /// Whether this is a trigger's trial whose skill has been loaded, which is all that it asks.
    pub(super) fn has_triggered(&self, recorder: &Recorder) -> bool {
        self.case.trigger.as_ref().is_some_and(|trigger| recorder.has_loaded(&trigger.skill))
    }
}
