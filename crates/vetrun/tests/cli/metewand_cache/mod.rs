//! Datasets, the cache that holds them, and the settings beside the manifest.

#[path = "../../support/cached.rs"]
mod cached;
mod crashes;
mod datasets;
mod maintenance;
mod settings;

use serde_json::Value;

use crate::support::{Project, Ran};

fn targets(ran: &Ran) -> Vec<Value> {
    ran.json()["data"]["targets"].as_array().unwrap_or_else(|| panic!("{ran}")).clone()
}

fn states(ran: &Ran) -> Vec<String> {
    targets(ran).iter().map(|target| target["state"].as_str().unwrap().to_owned()).collect()
}

fn root_of(project: &Project, output: &str) -> String {
    format!("run:{}", project.path(format!("../{output}")).display())
}

/// Removes the root that a run put on each of these objects.
fn release(project: &Project, output: &str, objects: &[String]) {
    for id in objects {
        project
            .cache(&format!("root remove --root {} --id {id}", root_of(project, output)))
            .exits(0);
    }
}

fn verify(project: &Project, objects: &[String]) -> Ran {
    project.cache(&format!("verify --id {}", objects.join(" --id ")))
}
