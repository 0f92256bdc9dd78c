//! What glTF calls meshes: lists of primitives, each with its material.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use glam::{DVec3, Vec3};
use hashbrown::HashMap;
use rayon::prelude::*;

use super::{
    asset::Asset,
    json::{self, Id},
    material::{self, Needs},
    primitive::Recipe,
    textures,
};
use crate::{
    import::geometry,
    scene::{Mesh, Scene},
    view::Bounds,
};

/// One primitive, in the scene's numbering.
#[derive(Clone, Copy)]
pub struct Part {
    pub mesh: usize,
    pub material: usize,
    /// The fewest joints that a skin for it must have; zero if it takes no skin.
    pub joints_needed: usize,
}

pub struct Models {
    parts: HashMap<Id<json::Mesh>, Vec<Part>>,
    /// What has been subtracted from the positions of every part that takes no skin.
    pub origin: DVec3,
}

impl Models {
    /// Adds the wanted models' meshes, materials and images to a scene that has none yet.
    pub fn load(
        asset: &Asset,
        wanted: impl Iterator<Item = Id<json::Mesh>>,
        scene: &mut Scene,
    ) -> Result<Self> {
        let mut primitives = Vec::new();
        for index in wanted.map(Id::index).collect::<BTreeSet<_>>() {
            let id = Id::<json::Mesh>::new(index);
            primitives.extend(asset.document.get(id)?.primitives.iter().map(|each| (id, each)));
        }
        let materials = add_materials(asset, primitives.iter().map(|(_, p)| p.material), scene)?;

        // Primitives that differ only in material share one mesh.
        let count = primitives.len();
        let (mut recipes, mut numbers) = (Vec::with_capacity(count), HashMap::with_capacity(count));
        let mut uses = Vec::with_capacity(count);
        for (id, primitive) in primitives {
            let (material, needs) = &materials[&primitive.material.map(Id::index)];
            let recipe = Recipe::new(primitive, needs);
            let number = *numbers.entry(recipe).or_insert_with(|| {
                recipes.push((id, recipe));
                recipes.len() - 1
            });
            uses.push((id, number, *material));
        }
        let built: Vec<_> = (recipes.par_iter())
            .map(|(id, recipe)| recipe.build(asset).with_context(|| id.to_string()))
            .collect();

        let (mut meshes, mut discarded) = (Vec::with_capacity(built.len()), 0);
        scene.meshes.reserve(built.len());
        for outcome in built {
            let (mesh, lost) = outcome?;
            discarded += lost;
            let joints_needed = mesh.joints_needed();
            meshes.push((!mesh.indices.is_empty()).then(|| (scene.add_mesh(mesh), joints_needed)));
        }
        if discarded > 0 {
            let warning = format!("left out {discarded} primitives with NaN or infinite positions");
            scene.warnings.push(warning);
        }
        let mut parts = HashMap::<_, Vec<_>>::with_capacity(count);
        for (id, number, material) in uses {
            let Some((mesh, joints_needed)) = meshes[number] else { continue };
            parts.entry(id).or_default().push(Part { mesh, material, joints_needed });
        }
        Ok(Self { parts, origin: recenter_together(&mut scene.meshes) })
    }

    pub fn parts(&self, id: Id<json::Mesh>) -> &[Part] {
        self.parts.get(&id).map_or(&[], Vec::as_slice)
    }
}

/// Returns each material's index in the scene, by its index in the file. `None` is the default.
fn add_materials(
    asset: &Asset,
    used: impl Iterator<Item = Option<Id<json::material::Material>>>,
    scene: &mut Scene,
) -> Result<BTreeMap<Option<usize>, (usize, Needs)>> {
    let used: BTreeSet<_> = used.map(|id| id.map(Id::index)).collect();
    let default = json::material::Material::default();
    for index in &used {
        let found = index.map_or(Ok(&default), |index| asset.document.get(Id::new(index)));
        let from = found.unwrap_or_else(|cause| {
            scene.warnings.push(format!("drawn with the default material: {cause}"));
            &default
        });
        scene.materials.push(material::convert(&asset.document, from, &mut scene.warnings));
    }
    textures::load_images(asset, scene)?;
    let materials = scene.materials.iter_mut();
    let needs = materials.map(|each| material::assign_uv_sets(each, &mut scene.warnings));
    Ok(used.into_iter().zip(needs.enumerate()).collect())
}

/// Brings a model in survey coordinates near zero. Its meshes all move by the same amount, since
/// neighbours with origins of their own would round differently and show cracks.
fn recenter_together(meshes: &mut [Mesh]) -> DVec3 {
    let mut rigid: Vec<_> = meshes.iter_mut().filter(|mesh| mesh.influences.is_empty()).collect();
    let boxes = rigid.par_iter().map(|mesh| mesh.positions.iter().map(|p| p.as_dvec3()).collect());
    let origin = geometry::origin_for(boxes.reduce(|| Bounds::EMPTY, Bounds::union)).as_vec3();
    if origin != Vec3::ZERO {
        rigid.iter_mut().flat_map(|mesh| &mut mesh.positions).for_each(|p| *p -= origin);
    }
    origin.as_dvec3()
}
