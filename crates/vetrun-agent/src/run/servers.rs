//! An attempt's MCP servers: hosting them, and what their traffic adds to the trajectory.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::os::unix::net::UnixListener;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use vetrun_mcp::{Backend, Traffic, host, relay};
use vetrun_process::{Command, Environment};

use super::Runner;
use super::attempt::Sitting;
use crate::adapter::ServerLink;
use crate::suite::{Server, Transport};
use crate::trajectory::{self, Recorder, Status};

/// A server is the user's own program, and finds its toolchain as it would in their shell.
const INHERITED: [&str; 6] = ["PATH", "HOME", "USER", "LANG", "TMPDIR", "RUSTUP_HOME"];

impl Runner<'_> {
    /// Calls `work` while the arm's servers are up, and gives each one's traffic.
    pub(super) fn with_servers<T>(
        &self,
        sitting: &Sitting<'_>,
        work: impl FnOnce(&[ServerLink]) -> io::Result<T>,
    ) -> io::Result<(T, Vec<Traffic>)> {
        let (arm, folders, started) = (sitting.ready.arm, &sitting.folders, sitting.started);
        let (mut links, mut listeners) = (Vec::new(), Vec::new());
        for (number, server) in arm.servers.iter().enumerate() {
            // By number, since a socket's whole path has about a hundred bytes.
            let socket = folders.temp.join(format!("mcp{number}"));
            listeners.push((backend(server, sitting), UnixListener::bind(&socket)?));
            let args = vec![relay::ARGUMENT.to_owned(), socket.to_string_lossy().into_owned()];
            links.push(ServerLink {
                name: server.name.clone(),
                command: self.own_program.to_string_lossy().into_owned(),
                args,
            });
        }
        let (is_over, lingers) = (&AtomicBool::new(false), !sitting.case.probes.is_empty());
        thread::scope(|scope| {
            let hosts = listeners.iter().map(|(backend, listener)| {
                thread::Builder::new().spawn_scoped(scope, move || {
                    host(backend, listener, self.supervisor, started, is_over, lingers)
                })
            });
            let worked =
                hosts.collect::<io::Result<Vec<_>>>().and_then(|hosts| Ok((work(&links)?, hosts)));
            is_over.store(true, Ordering::SeqCst);
            let (done, hosts) = worked?;
            let traffic = hosts
                .into_iter()
                .map(|host| host.join().map_err(|_| io::Error::other("a relay broke down"))?);
            Ok((done, traffic.collect::<io::Result<_>>()?))
        })
    }
}

impl Sitting<'_> {
    /// For the user's own programs, which run outside the sandbox.
    pub(super) fn trusted_environment(&self) -> Environment {
        let inherited = INHERITED.map(|name| Some((name.into(), std::env::var_os(name)?)));
        let set = self.ready.arm.variables.all().map(|(name, value)| (name.into(), value.into()));
        let workspace = ("VETRUN_WORKSPACE".into(), self.folders.workspace.clone().into());
        inherited.into_iter().flatten().chain(set).chain([workspace, self.id_variable()]).collect()
    }
}

fn backend<'a>(server: &'a Server, sitting: &Sitting<'_>) -> Backend<'a> {
    match &server.transport {
        Transport::Mock(mock) => Backend::Mock(mock),
        Transport::Http { url, headers } => {
            Backend::Http { url: url.clone(), headers: headers.clone() }
        }
        Transport::Stdio { program, args, folder, env } => {
            let mut environment = sitting.trusted_environment();
            environment.extend(env.iter().map(|(name, value)| (name.into(), value.into())));
            Backend::Stdio(Command {
                program: program.clone(),
                args: args.iter().map(Into::into).collect(),
                environment,
                directory: folder.clone(),
                confinement: None,
                sealed_stdout: false,
            })
        }
    }
}

/// The relay saw every call that reached the server, and how it really ended. One that the agent's
/// stream lacks, such as a call from its shell, is added.
pub(super) fn merge_traffic(server: &str, traffic: &Traffic, recorder: &mut Recorder) {
    let full_name = |tool: &str| format!("mcp__{server}__{tool}");
    let mut unpaired = HashMap::<_, VecDeque<usize>>::new();
    for (index, call) in recorder
        .trajectory
        .calls
        .iter()
        .enumerate()
        .filter(|(_, call)| call.status != Status::Refused)
    {
        unpaired.entry(call.name.clone()).or_default().push_back(index);
    }
    for (number, used) in traffic.calls.iter().enumerate() {
        let (name, calls) = (full_name(&used.tool), &mut recorder.trajectory.calls);
        let candidates = unpaired.entry(name.clone()).or_default();
        let same_args = candidates.iter().position(|index| calls[*index].args == used.args);
        match (candidates.remove(same_args.unwrap_or(0)), &used.result) {
            (Some(index), Some((_, true))) if same_args.is_some() => {
                calls[index].status = Status::Failed
            }
            (Some(_), _) => {}
            (None, result) => {
                let id = format!("relay-{server}-{number}");
                recorder.now_ms = used.at_ms;
                let turn =
                    recorder.trajectory.turns.iter().rposition(|turn| turn.at_ms <= used.at_ms);
                let turn = turn.unwrap_or_else(|| {
                    if recorder.trajectory.turns.is_empty() { recorder.turn(None, None) } else { 0 }
                });
                recorder.call(turn, &id, &name, used.args.clone());
                if let Some(call) = recorder.call_with_id(&id) {
                    call.is_indirect = true;
                }
                if let Some((content, is_error)) = result {
                    recorder.result(&id, Status::failed_if(*is_error), content.clone());
                }
            }
        }
    }

    let session = &mut recorder.trajectory.session;
    for name in traffic.tools.iter().map(|tool| full_name(tool)) {
        if !session.tools.contains(&name) {
            session.tools.push(name);
        }
    }
    let claimed = session
        .servers
        .extract_if(.., |listed| listed.name == server)
        .last()
        .map(|listed| listed.status);
    let is_up = match claimed.as_deref() {
        _ if traffic.was_down => false,
        Some("failed") => false,
        Some("connected") => traffic.answered || traffic.ending.is_none(),
        _ => traffic.answered,
    };
    let status = if is_up { "connected" } else { "failed" }.to_owned();
    session.servers.push(trajectory::Server { name: server.to_owned(), status });
}
