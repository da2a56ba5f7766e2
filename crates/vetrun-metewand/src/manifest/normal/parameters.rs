//! The parameters that a definition takes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value};
use vetrun_input::{Located, Reader, Span};

use super::refuse;
use crate::manifest::compact::{self, Fields, Place};
use crate::manifest::values::{Declaration, Literal, Object};

#[derive(Serialize)]
pub(crate) struct Parameters {
    #[serde(rename = "parameter_schema")]
    pub(crate) schema: Located<Declaration>,
    #[serde(rename = "parameter_defaults")]
    pub(crate) defaults: Option<Located<Object>>,
    /// The axes that apply unless an experiment replaces them.
    #[serde(rename = "parameter_grids", skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) grids: BTreeMap<String, Grid>,
}

#[derive(Serialize)]
pub(crate) struct Grid {
    pub(crate) grid: Vec<Located<Literal>>,
}

/// `parameters`, `parameter-schema` and `parameter-defaults`.
type Declared = (Option<Located<Fields>>, Option<Located<Declaration>>, Option<Located<Object>>);

impl Parameters {
    /// A definition that declares none takes none.
    pub(super) fn of(
        (fields, schema, defaults): Declared,
        owner: Span,
        reader: &mut Reader,
    ) -> Self {
        let Some(Located { value: fields, span }) = fields else {
            let mut closed = || compact::schema(&Fields::new(), Place::Parameters, reader);
            let schema = schema.unwrap_or_else(|| Located { value: closed(), span: owner });
            return Self { schema, defaults, grids: BTreeMap::new() };
        };
        let rivals =
            [("parameter-schema", schema.is_some()), ("parameter-defaults", defaults.is_some())];
        refuse(&rivals, "a definition with `parameters`", span, reader);
        let schema = Located { value: compact::schema(&fields, Place::Parameters, reader), span };
        let (mut defaults, mut grids) = (Map::new(), BTreeMap::new());
        for (name, field) in fields {
            defaults.extend(field.value.0.default.map(|it| (name.clone(), it.value.0)));
            grids.extend(field.value.0.grid.map(|it| (name, Grid { grid: it.0 })));
        }
        let defaults = Some(defaults).filter(|it| !it.is_empty());
        Self {
            schema,
            defaults: defaults.map(|it| Located { value: Object(Value::Object(it)), span }),
            grids,
        }
    }
}
