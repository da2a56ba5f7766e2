//! From an experiment's axes to its candidates.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::{Map, Value, json};
use vetrun_input::{Located, Span};

use super::{Fault, Files, Placed};
use crate::canonical::MAX_SAFE_INTEGER;
use crate::catalog::path_of;
use crate::manifest::normal::{Normal, Parameters};
use crate::manifest::{self, Axes, Axis, Literal, Overlay};
use crate::plan::{Policies, candidate_id};
use crate::{
    Candidate, Dataset, DatasetConfiguration, Experiment, Id, ImplementationConfiguration, Name,
    ObservationPolicy, ProblemConfiguration, Repository, Seed, kind,
};

/// A few short grids multiply to more than any memory holds.
const MAX_CANDIDATES: usize = 1_000_000;

pub(super) fn expand(
    written: &manifest::Experiment,
    normal: &Normal,
    contracts: &BTreeMap<&Name, Placed<'_>>,
    repository: &Repository,
    files: &mut Files,
) -> Option<Experiment> {
    let policy = normal.execution_policies.get(&written.execution_policy.as_ref()?.value)?;
    let (name, observation) =
        normal.observation_policies.get_key_value(&written.observation_policy.as_ref()?.value)?;
    let observation_policy = ObservationPolicy::new(name.clone(), &observation["kind"]);
    let mut expander = Expander {
        written,
        normal,
        placed: contracts.get(&written.problem.value)?,
        repository,
        files,
        policies: (policy.id(), observation_policy.id),
        candidates: Vec::new(),
        seen: HashMap::new(),
    };
    if written.cases.0.is_empty() {
        expander.case(None, &[written.overlay()])?;
    }
    for case in &written.cases.0 {
        expander.case(Some(&case.name), &[written.overlay(), case.overlay()])?;
    }
    let experiment = Experiment {
        name: written.name.value.clone(),
        seed: written.seed.get(),
        scheduling_seed: Seed::of_scheduling(written.seed.get(), &normal.name, &written.name),
        problem: Arc::clone(repository.problems.get(&written.problem.value)?),
        policy: policy.value.clone(),
        observation_policy,
        implementation_repetitions: written.implementation_repetitions.get(),
        measurement_repetitions: written.measurement_repetitions.get(),
        candidates: expander.candidates,
    };
    if experiment.attempt_slot_count() > MAX_SAFE_INTEGER {
        files.error(
            Fault::Configuration,
            written.name.span,
            "this has more slots than can be counted",
            "use fewer repetitions",
        );
        return None;
    }
    Some(experiment)
}

struct Expander<'a> {
    written: &'a manifest::Experiment,
    normal: &'a Normal,
    placed: &'a Placed<'a>,
    repository: &'a Repository,
    files: &'a mut Files,
    policies: Policies,
    candidates: Vec<Candidate>,
    /// With the case that each came from.
    seen: HashMap<Id<kind::LogicalCandidate>, Option<&'a Located<Name>>>,
}

/// The values of each parameter, with the place of each, in the order of the parameters' names.
type Choices<'a> = BTreeMap<&'a str, Vec<(&'a Value, Span)>>;

impl<'a> Expander<'a> {
    /// A later overlay replaces the axes of an earlier one.
    fn case(&mut self, case: Option<&'a Located<Name>>, overlays: &[Overlay<'_>]) -> Option<()> {
        let (datasets, problems, implementations) =
            (self.datasets(overlays), self.problems(overlays), self.implementations(overlays));
        let (datasets, problems, implementations) = (datasets?, problems?, implementations?);
        self.make_room([datasets.len(), problems.len(), implementations.len()])?;
        for dataset in &datasets {
            for problem in &problems {
                for implementation in &implementations {
                    let id = candidate_id(dataset, problem, implementation, self.policies);
                    let (dataset, problem, implementation) =
                        (Arc::clone(dataset), Arc::clone(problem), Arc::clone(implementation));
                    let candidate = Candidate {
                        id,
                        case: case.map(|it| it.value.clone()),
                        dataset,
                        problem,
                        implementation,
                    };
                    if let Some(first) = self.seen.insert(id, case) {
                        self.report_twin(&candidate, first, case);
                        return None;
                    }
                    self.candidates.push(candidate);
                }
            }
        }
        Some(())
    }

    fn report_twin(
        &mut self,
        twin: &Candidate,
        first: Option<&Located<Name>>,
        case: Option<&Located<Name>>,
    ) {
        let Candidate { dataset, problem, implementation, .. } = twin;
        let parameters = json!({"dataset": dataset.parameters, "problem": problem.parameters, "implementation": implementation.parameters});
        let (name, span) =
            (&implementation.definition.name, case.unwrap_or(&self.written.name).span);
        let cause = format!("`{name}` would run twice with the parameters {parameters}");
        match first.filter(|_| first != case) {
            Some(first) => self.files.error(
                Fault::Configuration,
                span,
                cause,
                format!("make this case differ from `{first}`"),
            ),
            None => self.files.error(
                Fault::Configuration,
                span,
                cause,
                "list each value of a grid once",
            ),
        }
    }

    fn make_room(&mut self, factors: impl IntoIterator<Item = usize>) -> Option<usize> {
        let count = factors.into_iter().fold(1, usize::saturating_mul);
        if count > MAX_CANDIDATES - self.candidates.len() {
            let cause = format!("this has more than {MAX_CANDIDATES} candidates");
            self.files.error(
                Fault::Configuration,
                self.written.name.span,
                cause,
                "use smaller grids, or `cases`",
            );
            return None;
        }
        Some(count)
    }

    fn datasets(&mut self, overlays: &[Overlay<'_>]) -> Option<Vec<Arc<DatasetConfiguration>>> {
        let configure = |definition: &Arc<Dataset>, parameters| {
            Arc::new(DatasetConfiguration::new(
                Arc::clone(definition),
                parameters,
                self.written.seed.get(),
            ))
        };
        let mut all = Vec::new();
        if self.written.datasets.is_empty() {
            all.push(configure(&Arc::new(Dataset::unit()?), json!({})));
        }
        for name in self.written.datasets.iter() {
            let axes = overlays.iter().filter_map(|it| it.datasets.get(name));
            let chosen = match self.normal.datasets.get(&name.value)?.parameters() {
                Some(parameters) => self.choose(name, parameters, "", axes)?,
                None => vec![json!({})],
            };
            let definition = self.repository.datasets.get(&name.value)?;
            all.extend(chosen.into_iter().map(|parameters| configure(definition, parameters)));
        }
        Some(all)
    }

    fn problems(&mut self, overlays: &[Overlay<'_>]) -> Option<Vec<Arc<ProblemConfiguration>>> {
        let (name, Placed { contract, folder, .. }) = (&self.written.problem, self.placed);
        let chosen =
            self.choose(name, &contract.parameters, folder, overlays.iter().map(|it| it.problem))?;
        let definition = self.repository.problems.get(&name.value)?;
        Some(
            chosen
                .into_iter()
                .map(|it| Arc::new(ProblemConfiguration::new(Arc::clone(definition), it)))
                .collect(),
        )
    }

    fn implementations(
        &mut self,
        overlays: &[Overlay<'_>],
    ) -> Option<Vec<Arc<ImplementationConfiguration>>> {
        let mut all = Vec::new();
        for name in self.written.implementations.iter() {
            let parameters = &self.normal.implementations.get(&name.value)?.parameters;
            let axes = overlays.iter().filter_map(|it| it.implementations.get(name));
            let chosen = self.choose(name, parameters, "", axes)?;
            let definition = self.repository.implementations.get(&name.value)?;
            let configure =
                |it| Arc::new(ImplementationConfiguration::new(Arc::clone(definition), it));
            all.extend(chosen.into_iter().map(configure));
        }
        Some(all)
    }

    /// Each whole object of parameters that `owner` is to get. The last axis varies fastest.
    fn choose<'b>(
        &mut self,
        owner: &Located<Name>,
        parameters: &'b Parameters,
        folder: &str,
        layers: impl Iterator<Item = &'b Axes>,
    ) -> Option<Vec<Value>> {
        let schema = self.repository.schemas.get(&path_of(&parameters.schema, folder))?;
        let choices = choices(parameters, layers);
        let count = self.make_room(choices.values().map(Vec::len))?;
        let defaults = parameters.defaults.as_ref();
        let object = |index: usize| {
            let (mut stride, mut object) = (count, defaults.map_or(json!({}), |it| it.0.clone()));
            let picked = Vec::from_iter(choices.iter().filter_map(|(&name, values)| {
                stride /= values.len();
                Some((name, *values.get(index / stride % values.len())?))
            }));
            picked.iter().for_each(|(name, (value, _))| merge(&mut object[name], value));
            object.sort_all_objects();
            let Some(violation) = schema.violation(&object) else { return Some(object) };
            // A key that is not allowed at all is named only in the message.
            let at_fault = violation.pointer().split('/').nth(1);
            let is_at_fault = |name: &str| {
                at_fault.map_or_else(
                    || violation.message().contains(&format!("'{name}'")),
                    |it| it == name,
                )
            };
            let by_axis =
                picked.iter().find(|(name, _)| is_at_fault(name)).map(|(_, (_, span))| *span);
            let by_default = defaults.filter(|it| {
                it.0.as_object()
                    .is_some_and(|it: &Map<_, _>| it.keys().any(|name| is_at_fault(name)))
            });
            let span = by_axis.or(by_default.map(|it| it.span)).unwrap_or(owner.span);
            let cause = format!("`{owner}` does not take the parameters {object}: {violation}");
            self.files.error(Fault::Configuration, span, cause, "change them, or what it declares");
            None
        };
        (0..count).map(object).collect()
    }
}

fn choices<'a>(parameters: &'a Parameters, layers: impl Iterator<Item = &'a Axes>) -> Choices<'a> {
    let members =
        |grid: &'a [Located<Literal>]| Vec::from_iter(grid.iter().map(|it| (&it.0, it.span)));
    let declared = parameters.grids.iter().map(|(name, it)| (name.as_str(), members(&it.grid)));
    let chosen = layers.flatten().map(|(name, axis)| match &axis.0 {
        Axis::Value(value) => (name.as_str(), vec![(value, axis.span)]),
        Axis::Grid(grid) => (name.as_str(), members(grid)),
    });
    let mut choices = Choices::new();
    choices.extend(declared.chain(chosen));
    choices
}

/// Objects merge, and all else replaces.
fn merge(default: &mut Value, chosen: &Value) {
    match (default, chosen) {
        (Value::Object(default), Value::Object(chosen)) => {
            chosen
                .iter()
                .for_each(|(key, value)| merge(default.entry(key).or_insert(Value::Null), value));
        }
        (default, chosen) => *default = chosen.clone(),
    }
}
