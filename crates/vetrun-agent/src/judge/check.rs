//! The `judge` check of our own suites.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vetrun_engine::{Answer, Error, Site};
use vetrun_input::ShorthandFor;
use vetrun_process::Changes;

use super::checklist::{Checklist, Item};
use super::hearing::hold_on_each;
use super::material::{self, Exhibit};
use super::{Decision, Question};
use crate::check::{Finding, Text, WorkspacePath};
use crate::evidence;
use crate::grader::{NoFile, Scene};
use crate::replay::{RECORDED, Take};
use crate::text::start_of;
use crate::trajectory::Relocation;

/// The rest are stored with the reply.
const CITATIONS_SHOWN: usize = 3;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct JudgeCheck {
    /// What must be true of the attempt.
    claim: Text,
    /// Text files of the final workspace that the judge is shown too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<WorkspacePath>,
    /// Whether it is also shown each file that the agent made, changed or removed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    changed_files: bool,
    /// Where it is one of several claims that are asked at once: all of them, and its index.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    among: Option<(Arc<[String]>, usize)>,
}

impl ShorthandFor for JudgeCheck {
    type Short = Text;

    fn expand(claim: Text) -> Self {
        Self { claim, files: Vec::new(), changed_files: false, among: None }
    }
}

impl JudgeCheck {
    /// For a format that cannot name files, and whose claims are often about them.
    pub(crate) fn from_claim(claim: String) -> Self {
        Self { changed_files: true, ..Self::expand(Text(claim)) }
    }

    /// A check for each claim. The first to be put pays for one reply, in which the rest find theirs.
    pub(crate) fn of_checklist(claims: &[String]) -> Vec<Self> {
        let all = Arc::<[String]>::from(claims);
        let check = |(index, claim): (usize, &String)| Self {
            among: Some((Arc::clone(&all), index)),
            ..Self::expand(Text(claim.clone()))
        };
        claims.iter().enumerate().map(check).collect()
    }

    pub(crate) fn put_to(&self, scene: &Scene<'_>) -> Result<Finding, Error> {
        let claim = self.claim.0.trim();
        // A recorded reply is about the recorded calls. Where they have drifted, that check says so.
        let take = evidence::read::<Take>(scene.evidence, RECORDED);
        let trajectory = take.as_ref().map_or(&scene.trajectory, |take| &take.trajectory);
        let (files, unseen) =
            self.files(scene, &Relocation::between(&scene.trajectory, trajectory))?;
        let prompts = [&scene.context.prompt].into_iter().chain(&scene.context.follow_ups);
        let instruction = scene.suite.judge().and_then(|judge| judge.instruction.as_deref());
        let checklist = self.among.as_ref().map(|(claims, _)| Checklist { claims, instruction });
        let listed = checklist.map(Checklist::numbered);
        let question = Question {
            claim: listed.as_deref().unwrap_or(claim),
            checklist,
            exhibits: [material::transcript(prompts, trajectory), files].concat(),
            blind_spot: trajectory.blind_spots.first().map(String::as_str),
            unseen,
            recorded: take
                .as_ref()
                .filter(|take| !take.trajectory.scripted)
                .map(|it| &*it.receipts),
        };
        let decision = match &self.among {
            Some((_, index)) => question.decide_by(scene, hold_on_each)?.map(|mut findings| {
                let Item { answer, evidence } = findings.items.swap_remove(*index);
                (answer, evidence, None)
            }),
            None => question.decide(scene)?.map(|ruling| {
                let cited = ruling.citations.iter().take(CITATIONS_SHOWN);
                let cited = cited.map(|it| format!(" [{}: \"{}\"]", it.label, start_of(&it.text)));
                let site = ruling.citations.first().map(|it| Site::Passage(it.text.clone()));
                (ruling.answer, ruling.reasoning + &cited.collect::<String>(), site)
            }),
        };
        Ok(match decision {
            Decision::NotRehearsed => Finding::not_rehearsed(claim),
            Decision::Undecided(reason) => Finding::new(Answer::Unknown, claim, reason),
            Decision::Ruled((answer, seen, site)) => {
                Finding::new(answer, claim, seen).found_at(site)
            }
        })
    }

    /// The files to show, and why one that the check names cannot be, if so.
    fn files(
        &self,
        scene: &Scene<'_>,
        moved: &Relocation,
    ) -> Result<(Vec<Exhibit>, Option<String>), Error> {
        let named = Vec::from_iter(self.files.iter().map(|path| PathBuf::from(&path.0)));
        let changes = self.changed_files.then(|| evidence::read(scene.evidence, evidence::CHANGES));
        let Changes { written, removed } = changes.flatten().unwrap_or_default();
        let changed =
            written.entries().map(|(path, _)| path).chain(removed.iter().map(|it| &*it.0));
        let changed = changed.filter(|path| !path.starts_with(".git"));
        let is_named = |path: &Path| named.iter().any(|named| named == path);
        let (mut exhibits, mut unseen) = (Vec::new(), None);
        for path in named.iter().map(PathBuf::as_path).chain(changed.filter(|it| !is_named(it))) {
            let text = scene
                .file(path)?
                .map(|bytes| String::from_utf8(bytes).ok().filter(|text| !text.contains('\0')));
            let shown = match text {
                Ok(Some(text)) => Ok(moved.text(&text).into_owned()),
                Err(NoFile::Folder) if !is_named(path) => continue,
                // That the agent left no such file is evidence too.
                Err(lack @ (NoFile::Absent | NoFile::LinkOut)) => Err(lack.to_string()),
                unreadable => {
                    let why =
                        unreadable.err().map_or("not UTF-8 text".to_owned(), |it| it.to_string());
                    if is_named(path) {
                        unseen.get_or_insert(format!("{}: {why}", path.display()));
                    }
                    Err(format!("it cannot be shown: {why}"))
                }
            };
            exhibits.push(Exhibit::of_file(path, shown));
        }
        Ok((exhibits, unseen))
    }
}
