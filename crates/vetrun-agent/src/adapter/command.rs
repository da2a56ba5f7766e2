//! Any plain command: the prompt on stdin, the answer on stdout.

use std::io;

use serde_json::Value;
use vetrun_model::ToolCall;
use vetrun_process::Output;

use super::{Adapter, Invocation, Launch, NO_KEY, Profile, Provider, Reader, Rehearsal};
use crate::script::Action;
use crate::trajectory::{End, Recorder};

pub(super) struct Plain;

static PROFILE: Profile = Profile { name: "command", ..Profile::BARE };

impl Adapter for Plain {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn launch(&self, launch: &Launch<'_>) -> io::Result<Invocation> {
        let mut start = Invocation::with_prompt(launch.prompt);
        start.args(&launch.arm.args);
        if let Some(model) = launch.model {
            start.set("VETRUN_MODEL", model);
        }
        if let Provider::Scripted(url) = launch.provider {
            start.set("ANTHROPIC_BASE_URL", url);
            start.set("OPENAI_BASE_URL", format!("{url}/v1"));
            start.set("ANTHROPIC_API_KEY", NO_KEY);
            start.set("OPENAI_API_KEY", NO_KEY);
        }
        Ok(start)
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(Self)
    }

    /// Its tools are not known, so ours are the best guess. A `call` step can name its own.
    fn translate(&self, action: &Action<'_>, scene: &Rehearsal<'_>) -> ToolCall {
        super::builtin::Builtin.translate(action, scene)
    }
}

impl Reader for Plain {
    fn event(&mut self, _: Value, _: &mut Recorder) {}

    fn exited(&mut self, output: &Output, recorder: &mut Recorder) {
        recorder.blind_spot("a plain command does not show its calls");
        if output.ending.is_success() {
            let turn = recorder.turn(None, None);
            recorder.say(turn, &String::from_utf8_lossy(&output.stdout));
            recorder.trajectory.end = Some(End::Completed);
        }
    }
}
