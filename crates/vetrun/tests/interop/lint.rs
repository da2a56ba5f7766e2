//! `vetrun as waza check`, held to Waza's published schemas.

use std::fs;
use std::path::Path;

use serde_json::Value;
use vetrun_input::Reader;
use walkdir::WalkDir;

use crate::given;
use crate::support::Project;

#[test]
fn an_eval_of_the_corpus_is_called_valid_just_where_the_schemas_say_so() {
    let corpus = given("INTEROP_CORPUS").join("waza");
    let fits = |schema: &str, file: &Path| {
        let schema =
            fs::read_to_string(corpus.join(format!("schemas/v0.34.0/{schema}.schema.json")));
        let document: Value = Reader::default().yaml(file).unwrap();
        jsonschema::is_valid(&schema.unwrap().parse().unwrap(), &document)
    };
    let files = |folder: &Path| {
        let found = WalkDir::new(folder).into_iter().map(|found| found.unwrap().into_path());
        Vec::from_iter(found.filter(|path| path.is_file()))
    };
    let mut verdicts = Vec::new();
    for eval in files(&corpus.join("suites")).iter().filter(|file| file.ends_with("eval.yaml")) {
        let (project, folder) = (Project::new(), eval.parent().unwrap());
        project.skill("notes", "notes");
        for file in files(folder) {
            let copy = Path::new("notes/evals").join(file.strip_prefix(folder).unwrap());
            project.write(copy.to_str().unwrap(), fs::read(&file).unwrap());
        }
        let is_valid = fits("eval", eval)
            && files(&folder.join("tasks")).iter().all(|task| fits("task", task));
        let report = project.vetrun("as waza check notes --format json").exits(0).json();
        let schema = &report["skills"][0]["schema"];
        assert_eq!(schema["valid"], is_valid, "{}: {schema:#}", eval.display());
        verdicts.push(is_valid);
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}
