//! Serves a fixture's files on loopback, so that a program can download without a network.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;

use axum::body::Body;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use tokio::sync::oneshot;
use vetrun_process::{Entry, Found, Stash, Tree};

/// It stops when this is dropped.
pub(super) struct StaticServer {
    pub(super) url: String,
    _running: oneshot::Sender<()>,
}

impl StaticServer {
    pub(super) fn start(tree: Arc<Tree>, stash: Arc<Stash>) -> io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let url = format!("http://{}", listener.local_addr()?);
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let answer = move |uri: Uri| async move {
            let found = contents(uri.path(), &tree, &stash).map(|it| Response::new(Body::from(it)));
            found.unwrap_or_else(|| StatusCode::NOT_FOUND.into_response())
        };
        runtime.spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        let (running, stopped) = oneshot::channel();
        std::thread::Builder::new().spawn(move || runtime.block_on(stopped))?;
        Ok(Self { url, _running: running })
    }
}

/// The path is looked up in a listing and never on the disk, so it cannot lead out.
fn contents(path: &str, tree: &Tree, stash: &Stash) -> Option<Vec<u8>> {
    let path = percent_decode_str(path).decode_utf8().ok()?;
    match tree.find(Path::new(path.trim_start_matches('/'))) {
        Found::Entry(Entry::File { digest, .. }) => stash.read(digest).ok(),
        _ => None,
    }
}
