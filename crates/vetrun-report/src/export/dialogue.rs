//! A trajectory as conversations: the main agent's, and one for each sub-agent.

use std::collections::HashMap;

use vetrun_agent::evidence::Context;
use vetrun_agent::trajectory::{Call, Trajectory, Turn};

/// Deeper sub-agents are listed with the main agent's, so that no stream can exhaust the stack.
const DEEPEST: usize = 16;

pub struct Dialogue<'a> {
    /// The main agent's comes first, and each other after that of its caller.
    pub threads: Vec<Thread<'a>>,
    /// By a call's index, the thread that it started.
    pub started: HashMap<usize, usize>,
}

#[derive(Default)]
pub struct Thread<'a> {
    /// The call that started this sub-agent, if it is on record.
    pub caller: Option<&'a Call>,
    /// The indices of the threads that work for it.
    pub subagents: Vec<usize>,
    pub steps: Vec<Step<'a>>,
    depth: usize,
}

pub enum Step<'a> {
    Prompt {
        text: &'a str,
        at_ms: u64,
    },
    Reply {
        /// Absent for calls that were seen with no reply of the model's.
        turn: Option<&'a Turn>,
        /// Each with its index in the trajectory.
        calls: Vec<(usize, &'a Call)>,
    },
}

impl<'a> Dialogue<'a> {
    pub fn of(context: &'a Context, trajectory: &'a Trajectory) -> Self {
        let Trajectory { turns, calls, follow_ups_ms, .. } = trajectory;
        let mut calls_by_turn = vec![Vec::new(); turns.len() + 1];
        for (index, call) in calls.iter().enumerate() {
            calls_by_turn[call.turn.min(turns.len())].push((index, call));
        }
        let loose = calls_by_turn.pop().filter(|calls| !calls.is_empty());
        let opening = Step::Prompt { text: &context.prompt, at_ms: 0 };
        let mut threads = vec![Thread { steps: vec![opening], ..Thread::default() }];
        let follow_ups = context.follow_ups.iter().zip(follow_ups_ms);
        let mut follow_ups = follow_ups.map(|(text, at_ms)| Step::Prompt { text, at_ms: *at_ms });
        let closing = trajectory.closing_turns();

        // By a call's id: its index and its thread, and the thread that it started.
        let mut made = HashMap::<&str, (usize, usize)>::new();
        let mut by_caller = HashMap::<&str, usize>::new();
        let mut started = HashMap::new();
        for (index, (turn, own_calls)) in turns.iter().zip(calls_by_turn).enumerate() {
            let thread = turn.parent.as_deref().map_or(0, |id| {
                *by_caller.entry(id).or_insert_with(|| {
                    let origin = made.get(id).copied();
                    let origin = origin.filter(|(_, thread)| threads[*thread].depth < DEEPEST);
                    let new = threads.len();
                    started.extend(origin.map(|(call, _)| (call, new)));
                    let parent = origin.map_or(0, |(_, thread)| thread);
                    let caller = origin.map(|(call, _)| &calls[call]);
                    threads[parent].subagents.push(new);
                    threads.push(Thread::of_subagent(caller, threads[parent].depth + 1));
                    new
                })
            });
            made.extend(own_calls.iter().map(|(at, call)| (call.id.as_str(), (*at, thread))));
            threads[thread].steps.push(Step::Reply { turn: Some(turn), calls: own_calls });
            if closing.contains(&index) {
                threads[0].steps.extend(follow_ups.next());
            }
        }
        threads[0].steps.extend(loose.map(|calls| Step::Reply { turn: None, calls }));
        threads[0].steps.extend(follow_ups);
        Self { threads, started }
    }
}

impl<'a> Thread<'a> {
    fn of_subagent(caller: Option<&'a Call>, depth: usize) -> Self {
        let task = caller.and_then(|call| {
            let text = text_argument(call, &["prompt", "message", "objective"])?;
            Some(Step::Prompt { text, at_ms: call.started_ms })
        });
        Self { caller, subagents: Vec::new(), steps: Vec::from_iter(task), depth }
    }

    /// A sub-agent's kind, as its caller named it.
    pub fn name(&self) -> &'a str {
        let keys = ["subagent_type", "agent_type", "agent_name"];
        self.caller.and_then(|call| text_argument(call, &keys)).unwrap_or("sub-agent")
    }
}

/// Each vendor has its own name for an argument.
fn text_argument<'a>(call: &'a Call, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| call.args[name].as_str())
}
