//! A trained model, and its file format.

use super::experience::Experience;
use super::law::PARAMETERS;
use super::ranker::Ranker;
use crate::checksum;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const BUILT_IN: &str = include_str!("../../models/default.json");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    mpick_model: u32,
    /// The names of each law's values.
    parameters: Vec<String>,
    /// One for each training that the model has been through.
    pub experiences: Vec<Experience>,
    /// The names of the ranker's inputs.
    pub features: Vec<String>,
    pub ranker: Ranker,
    /// The factor on the width of ranges that made them hold 80% of held-out runs.
    pub width: f32,
    /// The number of applications that the width rests on.
    pub width_weight: f32,
}

impl Model {
    /// A model that has seen no runs, and so has the broad laws alone.
    pub fn untrained(features: &[&str]) -> Self {
        Self {
            mpick_model: FORMAT,
            parameters: PARAMETERS.iter().map(|parameter| parameter.name.to_owned()).collect(),
            experiences: Vec::new(),
            features: features.iter().map(|name| (*name).to_owned()).collect(),
            ranker: Ranker::default(),
            width: 1.0,
            width_weight: 0.0,
        }
    }

    pub fn built_in() -> Self {
        serde_json::from_str(BUILT_IN).expect("the built-in model is checked by the tests")
    }

    /// `features` are the ranker inputs that the caller can supply.
    pub fn from_json(text: &str, features: &[&str]) -> Result<Self, String> {
        let damaged = |cause: &str| {
            format!(
                "this is not an mpick model, or it is damaged ({cause}); make one with `mpick train`"
            )
        };
        let model = crate::versioned::parse::<Self>(text, FORMAT);
        let model = model.map_err(|fault| fault.in_words("model", damaged))?;
        checksum::verify(text).map_err(|cause| damaged(&cause))?;
        let blank = Self::untrained(features);
        let is_consistent = model.parameters == blank.parameters
            && model.features == blank.features
            && model.experiences.iter().all(Experience::is_consistent)
            && model.ranker.is_consistent(features.len())
            && (0.1..10.0).contains(&model.width)
            && (0.0..1e9).contains(&model.width_weight);
        if is_consistent { Ok(model) } else { Err(damaged("its parts do not fit together")) }
    }

    pub fn to_json(&self) -> String {
        checksum::sealed(self).expect("a model is numbers and names") + "\n"
    }
}
