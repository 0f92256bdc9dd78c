//! TOML files that arrange models, lights and a camera. `docs/scene-files.md` has the format.

mod camera;
mod document;
mod lights;
mod models;
mod particles;
mod schema;
#[cfg(test)]
mod tests;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use glam::DVec3;
use serde::de::DeserializeOwned;
use toml::{
    Spanned, Value,
    de::{DeTable, DeValue},
};

use self::document::{Document, Preamble};
use super::{TrackOptions, files, inputs, limits, load_environment, paths, text};
use crate::{
    scene::Scene,
    settings::{Assignment, nearest_name},
};

const VERSION: i64 = 1;
/// What word processors and web pages put in place of spaces and quotes.
const PASTED: [char; 5] = ['\u{a0}', '\u{2018}', '\u{2019}', '\u{201c}', '\u{201d}'];

/// The file being read.
#[derive(Clone, Copy)]
struct Source<'a> {
    text: &'a str,
    folder: &'a Path,
}

pub(super) fn load(path: &Path, options: &TrackOptions) -> Result<Scene> {
    let file = files::read(path)?;
    let text = text::decode(&file);
    let source = Source { text: &text::name(&text), folder: path.parent().unwrap_or(path) };
    let mut document = source.parse_document()?;
    for entry in &document.model {
        if let Ok(model) = paths::locate(source.folder, entry.get_ref().file.get_ref()) {
            inputs::expect_model(&model);
        }
    }
    hide_layers(&mut document, source)?;

    let models = models::load(&document.model, source, options)?;
    let up = document.up.map(|axis| axis.0).or(models.up);
    let mut scene = Scene { up, ..Scene::default() };
    for light in &document.light {
        source.check(light, |light| lights::add(light, up.unwrap_or(DVec3::Y), &mut scene))?;
    }
    limits::PARTICLE_SYSTEMS.check(document.particles.len() as u64)?;
    for system in &document.particles {
        source
            .check(system, |system| particles::add(system, up.unwrap_or(DVec3::Y), &mut scene))?;
    }
    scene.merge(models);
    if let Some(camera) = &document.camera {
        scene.camera_path = Some(source.check(camera, camera::path)?);
    }
    if let Some(name) = &document.environment {
        let load = |name: &String| load_environment(&source.locate(name)?);
        scene.environment = Some(source.check(name, load)?);
    }
    for (name, value) in &document.settings {
        let text = match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        scene.settings.push(source.check(name, |name| Assignment::new(name, &text))?);
    }
    Ok(scene)
}

/// Notes the files that a scene file names, whatever mistakes it has.
pub(super) fn remember_references(path: &Path) -> Result<()> {
    let file = files::read(path)?;
    let text = text::decode(&file);
    let text = text::name(&text);
    let document = DeValue::Table(DeTable::parse_recoverable(&text).0.into_inner());
    let models = document.get("model").and_then(|models| models.get_ref().as_array());
    let names = models.into_iter().flatten().map(|model| model.get_ref().get("file"));
    let names =
        names.chain([document.get("environment")]).filter_map(|name| name?.get_ref().as_str());
    for file in names.flat_map(|name| paths::locate(path.parent().unwrap_or(path), name)) {
        inputs::remember(&file);
        if super::extension(&file) != "toml" {
            super::remember_references(&file);
        }
    }
    Ok(())
}

impl Source<'_> {
    /// Finds a file that the scene needs.
    fn locate(self, name: &str) -> Result<PathBuf> {
        inputs::locate(self.folder, name)
    }

    fn parse_document(self) -> Result<Document> {
        ensure!(!self.text.trim().is_empty(), "it is empty; add a `[[model]]` with a `file`");
        if let Some(version) = self.parse::<Preamble>()?.version {
            self.check(&version, |&version| {
                ensure!(
                    version == VERSION,
                    "this release reads version {VERSION}, not {version}; update splitframe"
                );
                Ok(())
            })?;
        }
        self.parse()
    }

    fn parse<T: DeserializeOwned>(self) -> Result<T> {
        toml::from_str(self.text).map_err(|error: toml::de::Error| {
            let start = error.span().map_or(0, |span| span.start);
            let mut message = plainer(error.message());
            let line = self.text.get(start..).and_then(|rest| rest.lines().next());
            if line.is_some_and(|line| line.contains(PASTED)) {
                message += "; retype the line, which has curly quotes or a no-break space";
            }
            anyhow!(message).context(self.line_at(start))
        })
    }

    /// Does something with a value, and names the value's line if that fails.
    fn check<T, R>(self, value: &Spanned<T>, action: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        action(value.get_ref()).with_context(|| self.line_at(value.span().start))
    }

    fn line_at(self, offset: usize) -> String {
        let text = self.text.as_bytes();
        text::place(text, &text[offset.min(text.len())..])
    }
}

/// Rewords serde's messages. For an unknown name it quotes that name, then all the valid ones.
fn plainer(message: &str) -> String {
    const WHOLE: &str = "expected a whole number, without quotes";
    let mut quoted = message.split('`').skip(1).step_by(2);
    let name = quoted.next().unwrap_or_default();
    let remedy = || {
        nearest_name(name, quoted.clone())
            .unwrap_or_else(|| format!("choose from `{}`", Vec::from_iter(quoted).join("`, `")))
    };
    match message.split(" `").next() {
        Some("unknown field") => format!("there is no key `{name}` here; {}", remedy()),
        Some("unknown variant") => format!("there is no kind `{name}`; {}", remedy()),
        Some("missing field") => format!("the key `{name}` is missing; add it"),
        Some("invalid type: map, expected a sequence") => {
            "expected a list; start each model or light with double brackets, as in `[[model]]`"
                .into()
        }
        _ => message.replace("expected i64", WHOLE).replace("expected u64", WHOLE),
    }
}

/// Removes what lies on hidden layers, so that its files are not loaded.
fn hide_layers(document: &mut Document, source: Source) -> Result<()> {
    let Document { layers, model, light, particles, .. } = document;
    let named = model.iter().map(|m| &m.get_ref().layer);
    let named = named.chain(light.iter().map(|l| &l.get_ref().layer));
    let named = named.chain(particles.iter().map(|p| &p.get_ref().layer));
    let named: BTreeSet<&str> = named.flatten().map(String::as_str).collect();
    for layer in layers.keys() {
        source.check(layer, |layer| {
            let remedy = || {
                nearest_name(layer, named.iter().copied())
                    .unwrap_or_else(|| format!("give one `layer = \"{layer}\"`"))
            };
            let is_used = named.contains(layer.as_str());
            ensure!(is_used, "no model or light is on the layer `{layer}`; {}", remedy());
            Ok(())
        })?;
    }
    let is_shown = |layer: &Option<String>| {
        layer.as_deref().and_then(|layer| layers.get(layer)).is_none_or(|&shown| shown)
    };
    model.retain(|model| is_shown(&model.get_ref().layer));
    light.retain(|light| is_shown(&light.get_ref().layer));
    particles.retain(|system| is_shown(&system.get_ref().layer));
    Ok(())
}
