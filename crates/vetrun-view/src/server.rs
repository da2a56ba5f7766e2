//! Serves the page and its documents on loopback. It takes no write, and maps no path to a file.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::{Arc, Mutex, PoisonError};

use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};

use crate::Shelf;
use crate::address::{Address, encoded};
use crate::page::{Delivery, Page};
use crate::problem::Problem;

/// Tried first, so that a bookmark still works after a restart.
const USUAL_PORT: u16 = 8387;

/// It serves from a thread of its own, until the process ends.
pub struct Server {
    address: SocketAddr,
}

struct Site {
    html: String,
    policy: String,
    shelf: Mutex<Shelf>,
}

impl Server {
    /// With no port it takes the usual one, or else any that is free.
    pub fn start(shelf: Shelf, port: Option<u16>) -> io::Result<Self> {
        let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
        let listener = port.map_or_else(|| bind(USUAL_PORT).or_else(|_| bind(0)), bind)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?;

        // One thread, because a look at a file's lock would drop another thread's SQLite locks.
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let listener = runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
        let Page { policy, opening } = Page::new(Delivery::Served);
        let site = Site {
            html: opening + Page::CLOSING,
            policy: policy + "; frame-ancestors 'none'",
            shelf: Mutex::new(shelf),
        };
        let routes = axum::Router::new().fallback(serve).with_state(Arc::new(site));
        let serving = axum::serve(listener, routes).into_future();
        std::thread::Builder::new().spawn(move || runtime.block_on(serving))?;
        Ok(Self { address })
    }

    /// The page of a run, or else the list of runs.
    pub fn url(&self, run: Option<&str>) -> String {
        let state = run.map(|run| format!("#run={}", encoded(run))).unwrap_or_default();
        format!("http://{}/{state}", self.address)
    }
}

async fn serve(State(site): State<Arc<Site>>, request: Request) -> Response {
    let guards = [
        ("content-security-policy", site.policy.clone()),
        ("x-content-type-options", "nosniff".to_owned()),
        ("cross-origin-resource-policy", "same-origin".to_owned()),
        ("referrer-policy", "no-referrer".to_owned()),
        ("cache-control", "no-store".to_owned()),
    ];
    (guards, site.respond(&request)).into_response()
}

impl Site {
    fn respond(&self, request: &Request) -> Response {
        if !is_for_loopback(request.headers()) {
            let refusal = "vetrun view answers only as localhost or 127.0.0.1.\n";
            return (StatusCode::FORBIDDEN, refusal).into_response();
        }
        if ![Method::GET, Method::HEAD].contains(request.method()) {
            let (allowed, refusal) = ([(header::ALLOW, "GET, HEAD")], "vetrun view only reads.\n");
            return (StatusCode::METHOD_NOT_ALLOWED, allowed, refusal).into_response();
        }
        let path = request.uri().path();
        if path == "/" {
            let html = [(header::CONTENT_TYPE, "text/html; charset=utf-8")];
            return (html, self.html.clone()).into_response();
        }
        let answer = match path.strip_prefix("/data/").and_then(Address::parse) {
            Some(it) => self.shelf.lock().unwrap_or_else(PoisonError::into_inner).answer(it),
            None => Err(Problem::absent("there is no such page", "start from the list of runs")),
        };
        let (status, json) = match answer {
            Ok(json) => (StatusCode::OK, json),
            Err(it) if it.is_absence => (StatusCode::NOT_FOUND, it.document().to_string()),
            Err(it) => (StatusCode::UNPROCESSABLE_ENTITY, it.document().to_string()),
        };
        (status, [(header::CONTENT_TYPE, "application/json")], json).into_response()
    }
}

/// A web page can point a name of its own at 127.0.0.1, and would then read as our own page does.
/// Any port will do, since a tunnel has its own.
fn is_for_loopback(headers: &HeaderMap) -> bool {
    let [host] = Vec::from_iter(headers.get_all(header::HOST))[..] else { return false };
    Authority::try_from(host.as_bytes()).is_ok_and(|host| {
        let is_named = |name: &&str| host.host().eq_ignore_ascii_case(name);
        !host.as_str().contains('@') && ["127.0.0.1", "localhost", "[::1]"].iter().any(is_named)
    })
}
