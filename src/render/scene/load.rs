//! Packs a whole scene, by the same steps that edits take.

use std::{mem, sync::Arc};

use anyhow::Result;
use rayon::prelude::*;

use super::{
    animation::PoseLayout,
    contents::{Contents, NewInstance},
    heap::Heap,
    instances::world_instance,
    landmarks,
    lights::PlacedLight,
    packed::{Fixed, PackedScene},
};
use crate::{
    bake::{BakedMesh, LightingTables},
    error::too_large,
    layout::{self, SceneHeader, texels_of},
    render::primitives::PrimitiveState,
    scene::{Instance, Scene, environment::Environment, or_unit},
    view::Bounds,
};

impl PackedScene {
    /// Takes the scene, so that each mesh can be freed as soon as it is baked.
    pub fn new(mut scene: Scene) -> Result<Self> {
        scene.validate()?;
        let mut heap = Heap::new();
        let (pose_layout, instances) =
            (PoseLayout::new(&mut heap, &scene), scene.instances.clone());
        scene.instances.retain(|instance| scene.meshes[instance.mesh].primitive_count() > 0);
        let pose = scene.pose(Some(0.0));
        let instance_bounds = scene.instance_bounds(&pose);
        let others = scene.bounds_without_meshes(&pose);
        let bounds = instance_bounds.iter().copied().fold(others, Bounds::union);
        let bounds = if bounds.is_empty() { or_unit(bounds) } else { bounds };
        let subject = or_unit(scene.bulk_of(&instance_bounds, &pose).union(others));

        let (meshes, environment) = (mem::take(&mut scene.meshes), scene.environment.take());
        let (meshes, tables): (Vec<_>, _) = rayon::join(
            || meshes.into_par_iter().map(|mesh| BakedMesh::new(&mesh)).collect(),
            || LightingTables::new(&Environment::new(environment.as_ref())),
        );
        let landmarks = landmarks::choose((&scene, &pose), &meshes, &instance_bounds);
        let header = SceneHeader {
            world_instance: heap.push(&[world_instance(subject.center())]).start,
            environment_levels: heap.push(&tables.radiance).start,
            environment_last_level: tables.last_level,
            environment_side: tables.radiance_side,
            irradiance_table: heap.push(&tables.irradiance).start,
            irradiance_side: tables.irradiance_side,
            albedo_table: heap.push(tables.albedos).start,
            ..SceneHeader::default()
        };

        let mut contents = Contents::new(subject.center(), pose_layout);
        let animated_nodes = scene.animated_nodes();
        let is_animated =
            |instance: &Instance| instance.skin.is_some() || animated_nodes[instance.node];
        // Animated instances lie together, so that a pose changes few pages.
        let record = texels_of::<layout::Instance>();
        heap.check_room(instances.len() * record as usize)?;
        let animated_count = instances.iter().filter(|it| is_animated(it)).count();
        let [mut next_still, mut next_animated] =
            [instances.len() - animated_count, animated_count]
                .map(|count| heap.allocate(count as u32 * record).start);
        meshes.into_iter().try_for_each(|mesh| contents.add_mesh(&mut heap, mesh).map(drop))?;
        mem::take(&mut scene.images)
            .into_iter()
            .for_each(|image| _ = contents.images.add(image.into()));
        mem::take(&mut scene.materials)
            .into_iter()
            .for_each(|material| _ = contents.add_material(&mut heap, material));
        for source in instances {
            let (is_animated, transform) =
                (is_animated(&source), pose.world_from_instance(&scene, &source));
            let next = if is_animated { &mut next_animated } else { &mut next_still };
            let address = mem::replace(next, *next + record);
            contents.add_instance(
                &mut heap,
                NewInstance { source, is_from_a_node: true, is_animated, transform, address },
            )?;
        }
        for source in mem::take(&mut scene.lights) {
            let transform =
                (!animated_nodes[source.node]).then(|| pose.world_from_node[source.node]);
            contents.lights.add(PlacedLight { source, transform, is_hidden: false });
        }

        let mut packed = Self {
            heap,
            contents: Arc::new(contents),
            fixed: Arc::new(Fixed {
                header,
                environment_unit: tables.unit,
                bounds,
                subject,
                landmarks,
            }),
            // A valid scene can fail only by being over a limit.
            primitives: PrimitiveState::new(&mut scene).map_err(|error| too_large!("{error:#}"))?,
            source: Arc::new(Scene { instances: Vec::new(), ..scene }),
            refines: None,
            is_released: false,
            pose: (0.0, Arc::new(pose)),
            snapshot: None,
        };
        packed.commit()?;
        Ok(packed)
    }
}
