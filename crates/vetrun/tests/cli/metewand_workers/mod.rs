//! Benchmark workers: their launch, their misdeeds, their reuse and their checks.

mod checks;
mod launch;
mod misdeeds;
mod reuse;

use serde_json::{Value, json};

use crate::support::Project;

/// A finished `as metewand run`.
struct Run<'a> {
    project: &'a Project,
    attempts: Vec<Value>,
}

impl<'a> Run<'a> {
    #[track_caller]
    fn of(project: &'a Project, exit_code: i32) -> Self {
        let ran =
            project.vetrun("as metewand run --output-dir ../out --output json").exits(exit_code);
        Self { project, attempts: ran.json()["data"]["attempts"].as_array().unwrap().clone() }
    }

    /// For each attempt `accepted`, or the code of its failure.
    fn codes(&self) -> Vec<&str> {
        self.attempts
            .iter()
            .map(|it| it["diagnostic"]["code"].as_str().or(it["status"].as_str()).unwrap())
            .collect()
    }

    fn message(&self, attempt: usize) -> &str {
        self.attempts[attempt]["diagnostic"]["message"].as_str().unwrap()
    }

    fn file(&self, attempt: usize, name: &str) -> String {
        let folder = self.attempts[attempt]["attempt_directory"].as_str().unwrap();
        self.project.read(&format!("../out/{folder}/{name}"))
    }

    fn provenance(&self, attempt: usize) -> Value {
        serde_json::from_str::<Value>(&self.file(attempt, "attempt.json")).unwrap()["provenance"]["data"].take()
    }
}

/// The parameters of a solver that runs some Python at a method.
fn doing(method: &str, code: &str) -> String {
    format!("misdeed: python, at: {method}, code: {}", json!(code))
}

/// The methods that each process of a role was asked, in the order of their starts.
fn lives(project: &Project, role: &str) -> Vec<String> {
    let requests = project.requests();
    let life = |hello: &Value| {
        let own = requests.iter().filter(|request| request["pid"] == hello["pid"]);
        Vec::from_iter(own.map(|request| request["method"].as_str().unwrap())).join(" ")
    };
    requests.iter().filter(|request| request["role"] == role).map(life).collect()
}
