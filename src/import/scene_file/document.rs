//! The top level of a scene file.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::{Spanned, Value};

use super::{
    particles,
    schema::{Axis, CameraEntry, LightEntry, ModelEntry},
};

/// Read before the rest, since a later version may have keys that this one lacks.
#[derive(Deserialize)]
pub struct Preamble {
    pub version: Option<Spanned<i64>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Document {
    #[serde(rename = "version")]
    _version: i64,
    pub up: Option<Axis>,
    pub environment: Option<Spanned<String>>,
    pub settings: BTreeMap<Spanned<String>, Value>,
    pub layers: BTreeMap<Spanned<String>, bool>,
    pub model: Vec<Spanned<ModelEntry>>,
    pub light: Vec<Spanned<LightEntry>>,
    pub particles: Vec<Spanned<particles::Entry>>,
    pub camera: Option<Spanned<CameraEntry>>,
}
