//! glTF 2.0, as text or GLB. `docs/gltf.md` lists what is supported.
//!
//! Geometry that cannot be read is an error. Whatever only decorates it (a texture, an animation,
//! a camera) is left out with a warning.

mod accessor;
mod animation;
mod asset;
mod attachments;
mod bytes;
mod compressed_view;
mod container;
mod draco;
mod instances;
mod json;
mod material;
mod models;
mod primitive;
mod read_ahead;
mod tangents;
#[cfg(test)]
mod tests;
mod textures;
mod tree;
mod uri;

use std::{collections::HashSet, path::Path};

use anyhow::{Result, anyhow, ensure};
use glam::{DAffine3, DVec3};

use self::{asset::Asset, bytes::Bytes, tree::Tree};
use crate::scene::Scene;

/// Loads the file's default scene, or else its first.
pub(super) fn load(path: &Path) -> Result<Scene> {
    let file = Bytes::open(path)?;
    let size = file.len();
    let mut scene = Scene { up: Some(DVec3::Y), ..Scene::default() };
    let (text, binary) = container::split(file)?;
    let document = container::document(&text, &mut scene.warnings)?;
    drop(text);
    let asset = Asset::open(document, binary, path.parent().unwrap_or(path), size)?;
    build(&asset, &mut scene).map_err(damaged)?;
    Ok(scene)
}

pub(super) fn remember_references(path: &Path) -> Result<()> {
    let (text, _) = container::split(Bytes::open(path)?)?;
    let folder = path.parent().unwrap_or(path);
    container::uris(&text)?.iter().for_each(|name| uri::remember(folder, name));
    Ok(())
}

fn build(asset: &Asset, scene: &mut Scene) -> Result<()> {
    let tree = Tree::new(&asset.document, scene)?;
    let morphing = instances::add_instances(asset, &tree, scene)?;
    attachments::add_cameras_and_lights(&asset.document, &tree, scene)?;
    animation::add_animations(asset, &tree, &morphing, scene);
    // Numbers that are each finite can still multiply out of range.
    let fits = |matrix: &DAffine3| matrix.as_affine3().is_finite();
    let all_fit = scene.pose(None).world_from_node.iter().all(fits);
    ensure!(all_fit, "a node's transform is NaN or too large to draw");
    // One fault in the file is often met once for each thing that uses it.
    let mut seen = HashSet::new();
    scene.warnings.retain(|warning| seen.insert(warning.clone()));
    Ok(())
}

/// Adds the remedy that all faults in a file's content share.
fn damaged(cause: anyhow::Error) -> anyhow::Error {
    anyhow!("{cause:#}; copy or export the file again")
}
