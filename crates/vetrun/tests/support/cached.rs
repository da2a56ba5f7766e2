//! A benchmark with a generated dataset and a cache, and a server for its sources.

#![allow(dead_code, reason = "each tier uses its own part")]

use std::collections::HashMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::{Project, Ran};

pub(crate) const SETTINGS: &str = "metewand.vetrun.yaml";

impl Project {
    /// Its one solver works on `counted`, whose parameters are the inside of a YAML mapping.
    pub(crate) fn generating(parameters: &str) -> Self {
        let project = Self::benchmark("", &[("solver", "")]);
        project.edit("metewand.yaml", "datasets: [numbers]", "datasets: [counted]");
        project.edit("metewand.yaml", "{count: 3}", &format!("{{{parameters}}}"));
        project
    }

    /// The materializer runs this Python once it has written its dataset.
    pub(crate) fn generating_with(code: &str) -> Self {
        Self::generating(&format!("misdeed: python, code: {}", json!(code)))
    }

    /// Makes a dataset for each `count`.
    pub(crate) fn counting(self, counts: &str) -> Self {
        let axis = format!("dataset-parameters: {{counted: {{count: {{grid: [{counts}]}}}}}}");
        self.edit("metewand.yaml", "seed: 7", &format!("seed: 7\n    {axis}"));
        self
    }

    /// Runs into a folder beside the project, with the cache `../cache`.
    pub(crate) fn cached_run(&self, output: &str) -> Ran {
        self.vetrun(&run_line(output))
    }

    pub(crate) fn cache(&self, operation: &str) -> Ran {
        self.vetrun(&format!("as metewand --output json cache {operation} --cache-dir ../cache"))
    }

    /// In order. There are none if there is no such folder.
    pub(crate) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let name = |it: std::io::Result<fs::DirEntry>| it.unwrap().file_name().into_string();
        let mut names = Vec::from_iter(entries.map(|it| name(it).unwrap()));
        names.sort();
        names
    }

    pub(crate) fn objects(&self) -> Vec<String> {
        self.names_in("../cache/objects")
    }

    /// The cache's entry for each recipe.
    pub(crate) fn derivations(&self) -> Vec<Value> {
        let read = |id| self.read(&format!("../cache/derivations/{id}/dataset.json"));
        let ids = self.names_in("../cache/derivations");
        ids.iter().map(|id| serde_json::from_str(&read(id)).unwrap()).collect()
    }

    /// How often a worker has been asked for this method.
    pub(crate) fn calls_of(&self, method: &str) -> usize {
        self.requests().iter().filter(|request| request["method"] == method).count()
    }
}

pub(crate) fn run_line(output: &str) -> String {
    format!("as metewand --output json run --cache-dir ../cache --output-dir ../{output}")
}

/// Answers on loopback until the tests end.
pub(crate) struct Served {
    address: std::net::SocketAddr,
    answers: Arc<Mutex<HashMap<String, Vec<u8>>>>,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Served {
    pub(crate) fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let served = Self { address, answers: Arc::default(), asked: Arc::default() };
        let (answers, asked) = (Arc::clone(&served.answers), Arc::clone(&served.asked));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                let Some(path) = head.first().and_then(|it| it.split(' ').nth(1)) else { continue };
                asked.lock().unwrap().push(path.to_owned());
                let answer = answers.lock().unwrap().get(path).cloned();
                let _ = stream.write_all(&answer.unwrap_or(response("404 Not Found", b"")));
            }
        });
        served
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub(crate) fn file(&self, path: &str, body: &[u8]) {
        self.answer(path, &format!("200 OK\r\nContent-Length: {}", body.len()), body);
    }

    /// `head` is the status, and any headers.
    pub(crate) fn answer(&self, path: &str, head: &str, body: &[u8]) {
        self.answers.lock().unwrap().insert(path.to_owned(), response(head, body));
    }

    pub(crate) fn asked(&self) -> Vec<String> {
        self.asked.lock().unwrap().clone()
    }
}

fn response(head: &str, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").as_bytes(), body].concat()
}
