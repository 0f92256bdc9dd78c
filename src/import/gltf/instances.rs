//! Hanging meshes on nodes, with their skins, morph weights and GPU instances.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use glam::{DAffine3, DVec3, Mat4, Vec3};

use super::{
    asset::Asset,
    json::{self, Attributes, Id},
    material::bounded,
    models::{Models, Part},
    tree::Tree,
};
use crate::{
    import::limits,
    scene::{Instance, Node, Scene, Skin, Transform, unit_rotation},
};

/// For each of the file's nodes that shows morph targets, the scene's nodes that hold its weights.
pub type Morphing = HashMap<Id<json::Node>, Vec<usize>>;

pub fn add_instances(asset: &Asset, tree: &Tree, scene: &mut Scene) -> Result<Morphing> {
    let nodes = tree.shown.iter().map(|&id| (id, &asset.document.nodes[id.index()]));
    let uses: Vec<_> = nodes.filter_map(|(id, node)| Some((id, node.mesh?))).collect();
    if uses.is_empty() && !asset.document.meshes.is_empty() {
        scene.warnings.push("nothing is drawn, because no node of its scene shows a mesh".into());
    }
    let models = Models::load(asset, uses.iter().map(|&(_, model)| model), scene)?;
    let (skins, morphing) = Default::default();
    let mut placer = Placer { asset, tree, models: &models, scene, skins, morphing };
    for (id, model) in uses {
        placer.place(id, model).with_context(|| id.to_string())?;
    }
    Ok(placer.morphing)
}

struct Placer<'a> {
    asset: &'a Asset<'a>,
    tree: &'a Tree,
    models: &'a Models,
    scene: &'a mut Scene,
    /// The skins read so far, and their indices in the scene.
    skins: HashMap<Id<json::Skin>, usize>,
    morphing: Morphing,
}

impl Placer<'_> {
    fn place(&mut self, id: Id<json::Node>, model: Id<json::Mesh>) -> Result<()> {
        let (asset, parts) = (self.asset, self.models.parts(model));
        let (node, place) = (asset.document.get(id)?, self.tree.place(id)?);
        let targets = parts.iter().map(|part| self.scene.meshes[part.mesh].morph_targets.len());
        let targets = targets.max().unwrap_or(0);
        let weights = node.weights.as_ref().unwrap_or(&asset.document.get(model)?.weights);
        let weights: Vec<_> =
            (0..targets).map(|i| weights.get(i).copied().map_or(0.0, bounded)).collect();

        let copies = match &node.extensions.instancing.attributes {
            attributes if attributes.is_empty() => vec![place],
            attributes => self.add_copies(place, attributes)?,
        };
        limits::INSTANCES
            .check((self.scene.instances.len() + copies.len() * parts.len()) as u64)?;
        asset.reserve::<Instance>(copies.len() * parts.len())?;
        asset.reserve::<f32>(copies.len() * weights.len())?;
        let skins = parts.iter().map(|part| self.skin_for(part, node.skin));
        let skins = skins.collect::<Result<Vec<_>>>()?;
        for copy in copies {
            // Parts that were moved towards zero hang on a child that moves them back.
            let origin = self.models.origin;
            let moved_back = (origin != DVec3::ZERO)
                .then(|| self.scene.add_node(Some(copy), Transform::at(origin)));
            for (part, &skin) in parts.iter().zip(&skins) {
                let node = moved_back.filter(|_| part.joints_needed == 0).unwrap_or(copy);
                let Part { mesh, material, .. } = *part;
                self.scene.instances.push(Instance { node, mesh, material, skin });
            }
            for holder in moved_back.into_iter().chain([copy]).filter(|_| targets > 0) {
                self.scene.nodes[holder].weights.clone_from(&weights);
                self.morphing.entry(id).or_default().push(holder);
            }
        }
        Ok(())
    }

    /// Adds a child of `parent` for each GPU instance.
    fn add_copies(&mut self, parent: usize, attributes: &Attributes) -> Result<Vec<usize>> {
        let asset = self.asset;
        let mut count = usize::MAX;
        for &id in attributes.values() {
            count = count.min(asset.document.get(id)?.count.0);
        }
        limits::INSTANCES.check(count as u64)?;
        asset.reserve::<Node>(count)?;
        let translations = attributes.get("TRANSLATION").map(|&id| asset.floats::<Vec3>(id));
        let rotations = attributes.get("ROTATION").map(|&id| asset.floats::<[f32; 4]>(id));
        let scales = attributes.get("SCALE").map(|&id| asset.floats::<Vec3>(id));
        let (translations, rotations, scales) =
            (translations.transpose()?, rotations.transpose()?, scales.transpose()?);
        let transform = |i: usize| Transform::Parts {
            translation: translations.as_ref().map_or(DVec3::ZERO, |all| all[i].as_dvec3()),
            rotation: unit_rotation(
                rotations.as_ref().map_or([0.0; 4], |all| all[i].map(f64::from)),
            ),
            scale: scales.as_ref().map_or(DVec3::ONE, |all| all[i].as_dvec3()),
        };
        Ok((0..count).map(|i| self.scene.add_node(Some(parent), transform(i))).collect())
    }

    fn skin_for(&mut self, part: &Part, id: Option<Id<json::Skin>>) -> Result<Option<usize>> {
        let Some(id) = id.filter(|_| part.joints_needed > 0) else { return Ok(None) };
        let from = self.asset.document.get(id)?;
        let (last, count) = (part.joints_needed - 1, from.joints.len());
        ensure!(last < count, "its mesh uses joint {last}, but {id} has {count} joints");
        if !self.skins.contains_key(&id) {
            let skin = self.read_skin(from).with_context(|| id.to_string())?;
            self.skins.insert(id, self.scene.skins.len());
            self.scene.skins.push(skin);
        }
        Ok(Some(self.skins[&id]))
    }

    fn read_skin(&self, skin: &json::Skin) -> Result<Skin> {
        let unbinds: Vec<[f32; 16]> = match skin.inverse_bind_matrices {
            Some(id) => self.asset.floats(id)?,
            None => vec![Mat4::IDENTITY.to_cols_array(); skin.joints.len()],
        };
        ensure!(unbinds.len() >= skin.joints.len(), "it has fewer bind matrices than joints");
        let joint = |(&node, columns)| {
            let unbind = DAffine3::from_mat4(Mat4::from_cols_array(columns).as_dmat4());
            ensure!(unbind.is_finite(), "the bind matrix of {node} is not finite");
            Ok((self.tree.place(node)?, unbind))
        };
        Ok(Skin { joints: skin.joints.iter().zip(&unbinds).map(joint).collect::<Result<_>>()? })
    }
}
