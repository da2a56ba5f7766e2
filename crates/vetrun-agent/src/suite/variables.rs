//! The variables that an arm hands to its agent, its checks and its servers.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use vetrun_input::Located;

use super::Purpose;
use super::load::Loader;

#[derive(Clone, Default)]
pub(crate) struct Variables {
    /// From `env` and `pass_env`. They are part of a trial's identity.
    pub(crate) plain: BTreeMap<String, String>,
    /// From `secrets`. They are masked, and are no part of it.
    pub(crate) secret: BTreeMap<String, String>,
    /// The names that `pass_env` and `secrets` list, set or not.
    pub(crate) passed: Vec<String>,
}

impl Variables {
    pub(crate) fn all(&self) -> impl Iterator<Item = (&String, &String)> {
        self.plain.iter().chain(&self.secret)
    }

    pub(crate) fn get(&self, name: &str) -> Option<&String> {
        self.secret.get(name).or(self.plain.get(name))
    }
}

impl Loader<'_> {
    pub(super) fn variables(
        &mut self,
        env: Option<&IndexMap<Located<String>, Located<String>>>,
        pass_env: &[Located<String>],
        secrets: &[Located<String>],
    ) -> Variables {
        let mut variables = Variables::default();
        for name in pass_env.iter().chain(secrets) {
            self.check_variable(name, "");
            variables.passed.push(name.value.clone());
        }
        let users =
            |name: &Located<String>| Some((name.value.clone(), std::env::var(&name.value).ok()?));
        variables.plain.extend(pass_env.iter().filter_map(users));
        for (name, value) in env.into_iter().flatten() {
            self.check_variable(name, value);
            variables.plain.insert(name.value.clone(), value.value.clone());
        }
        for name in secrets {
            variables.plain.remove(&name.value);
            match users(name).filter(|(_, value)| !value.is_empty()) {
                Some((_, value)) if value.trim().len() < vetrun_engine::Secrets::SHORTEST => {
                    self.reader.error(
                        name.span,
                        format!("{name} is too short to be masked"),
                        "list it under `pass_env`",
                    );
                }
                Some(secret) => variables.secret.extend([secret]),
                // A replay is for a fork's pull request too, which has no secrets.
                None if self.request.replay.is_some() => self.reader.warn(
                    name.span,
                    format!("{name} is not set"),
                    "the replay goes on without it",
                ),
                None => self.lacks(
                    Some(name.span),
                    format!("{name} is not set"),
                    "set it, or remove it from `secrets`",
                ),
            }
        }
        variables
    }

    fn check_variable(&mut self, name: &Located<String>, value: &str) {
        if name.is_empty() || name.contains(['=', '\0', '$', ' ']) || value.contains('\0') {
            self.reader.error(
                name.span,
                "this cannot be a variable",
                "write its name alone, such as `REGION`",
            );
        } else if ["HOME", "TMPDIR"].contains(&name.as_str()) {
            self.reader.error(
                name.span,
                format!("each attempt gets a {name} of its own"),
                "remove this",
            );
        }
    }

    /// Replaces each `${NAME}`. Only what the suite lists can be named, so a secret is masked.
    pub(super) fn fill(&mut self, written: &Located<String>, variables: &Variables) -> String {
        let (mut filled, mut rest) = (String::new(), written.as_str());
        while let Some((before, (name, after))) =
            rest.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
        {
            let value = variables.get(name);
            if value.is_none()
                && !variables.passed.iter().any(|passed| passed == name)
                && self.purpose != Purpose::Grade
            {
                self.reader.error(
                    written.span,
                    format!("the suite has no variable {name}"),
                    "list it under `secrets` or `pass_env`",
                );
            }
            filled.extend([before, value.map_or("", String::as_str)]);
            rest = after;
        }
        filled + rest
    }
}
