//! What tokens cost, for agents and judges that report no dollars.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::trajectory::Tokens;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub(crate) struct Prices {}

impl Prices {
    pub(crate) fn cost(&self, _model: &str, _tokens: Tokens) -> Option<f64> {
        None
    }
}
