//! Names for cases and arms, which Metewand knows only by their identities. A name holds what
//! tells its bearer from those beside it, and no more.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use indexmap::IndexMap;
use serde_json::Value;
use vetrun_input::Digest;
use vetrun_metewand::{Candidate, Experiment, Id, ImplementationConfiguration, Name, kind};

/// A longer value is named by its digest.
const MAX_VALUE_CHARS: usize = 24;

/// What the implementations of one case share.
pub(super) type Task = (Id<kind::DatasetConfiguration>, Id<kind::ProblemConfiguration>);

pub(super) fn task_of(candidate: &Candidate) -> Task {
    (candidate.dataset.id, candidate.problem.id)
}

/// `experiment[:case][:dataset][,parameter=value…]`.
pub(super) fn of_cases(experiment: &Experiment) -> HashMap<Task, String> {
    let tasks = grouped(&experiment.candidates, |candidate| task_of(candidate));
    // Cases of the manifest that differ only in an implementation's parameters are one case here.
    let labelled = tasks.values().map(|rivals| {
        let is_shared = |case: &&Name| rivals.iter().all(|it| it.case.as_ref() == Some(*case));
        (rivals[0].case.as_ref().filter(is_shared), rivals[0])
    });
    let mut names = Vec::new();
    for (case, members) in grouped(labelled, |(case, _)| *case) {
        let datasets = grouped(members.iter().map(|(_, it)| *it), |it| &it.dataset.definition.name);
        for (dataset, members) in &datasets {
            let parts =
                [Some(&experiment.name), case, Some(*dataset).filter(|_| datasets.len() > 1)];
            let stem = Vec::from_iter(parts.into_iter().flatten().map(Name::as_str)).join(":");
            let of_dataset = settings(members.iter().map(|it| &it.dataset.parameters));
            let of_problem = settings(members.iter().map(|it| &it.problem.parameters));
            for ((member, first), second) in members.iter().zip(of_dataset).zip(of_problem) {
                names.push((task_of(member), format!("{stem}{first}{second}")));
            }
        }
    }
    distinct(names)
}

/// `implementation[,parameter=value…]`.
pub(super) fn of_arms(
    experiments: &[Experiment],
) -> HashMap<Id<kind::ImplementationConfiguration>, String> {
    let all = experiments.iter().flat_map(|it| &it.candidates).map(|it| &*it.implementation);
    let each_once: IndexMap<_, &ImplementationConfiguration> = all.map(|it| (it.id, it)).collect();
    let mut names = Vec::new();
    for (name, members) in grouped(each_once.into_values(), |it| &it.definition.name) {
        let settings = settings(members.iter().map(|it| &it.parameters));
        names.extend(
            members.iter().zip(settings).map(|(it, rest)| (it.id, format!("{name}{rest}"))),
        );
    }
    distinct(names)
}

fn grouped<T, K: Eq + Hash>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> IndexMap<K, Vec<T>> {
    let mut groups = IndexMap::<K, Vec<T>>::new();
    items.into_iter().for_each(|item| groups.entry(key(&item)).or_default().push(item));
    groups
}

/// For each object, `,key=value` for those of its keys on which the objects differ.
fn settings<'a>(objects: impl Iterator<Item = &'a Value> + Clone) -> Vec<String> {
    let first = objects.clone().next();
    let keys = objects.clone().filter_map(Value::as_object).flat_map(|object| object.keys());
    let mut keys = BTreeSet::from_iter(keys);
    keys.retain(|key| {
        objects.clone().any(|it| it.get(key) != first.and_then(|first| first.get(key)))
    });
    let setting = |object: &Value, key| Some(format!(",{key}={}", brief(object.get(key)?)));
    objects.map(|object| keys.iter().filter_map(|key| setting(object, *key)).collect()).collect()
}

fn brief(value: &Value) -> String {
    let text =
        value.as_str().map_or_else(|| vetrun_metewand::canonical::to_string(value), str::to_owned);
    match text.chars().count() <= MAX_VALUE_CHARS {
        true => text,
        false => Digest::of(text.as_bytes()).to_string().chars().take(8).collect(),
    }
}

/// Names that would be alike, as for the values `1` and `"1"`, get a number.
fn distinct<K: Eq + Hash>(names: Vec<(K, String)>) -> HashMap<K, String> {
    let mut uses = HashMap::<String, u64>::new();
    let number = |(key, name): (K, String)| match uses
        .entry(name.clone())
        .and_modify(|it| *it += 1)
        .or_insert(1)
    {
        1 => (key, name),
        number => (key, format!("{name}#{number}")),
    };
    names.into_iter().map(number).collect()
}
