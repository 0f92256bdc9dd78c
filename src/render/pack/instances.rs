//! Orders instances into layers, and gives each of their clusters a slot.

use anyhow::{Result, ensure};
use glam::{DAffine3, DVec3, Vec3};

use super::{
    deformation::Deformer,
    geometry::PackedMesh,
    heap::{Heap, texels_of},
    materials::PackedMaterial,
    motion::MotionBuilder,
};
use crate::{
    render::layout::{self, *},
    scene::{self, Pose, Scene},
};

/// Features that add little to a shader.
const PLAIN: u32 = FEATURE_FLAT
    | FEATURE_POINTS
    | FEATURE_LINES
    | FEATURE_DOUBLE_SIDED
    | FEATURE_UNLIT
    | FEATURE_EMISSIVE
    | FEATURE_SPECULAR
    | FEATURE_GLOSSINESS;

/// Instances that are rasterised together.
#[derive(Clone, Copy, Debug)]
pub struct Layer {
    pub first_batch: u32,
    pub batch_count: u32,
    /// All that any of them needs.
    pub features: u32,
}

/// Ids rise in this order, so comparing an id tells a pixel's class.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    Plain,
    Rich,
    Masked,
    Blended,
}

impl Class {
    fn of(features: u32) -> Self {
        match features {
            _ if features & (FEATURE_BLEND | FEATURE_TRANSMISSION) != 0 => Self::Blended,
            _ if features & FEATURE_MASK != 0 => Self::Masked,
            _ if features & !PLAIN != 0 => Self::Rich,
            _ => Self::Plain,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Parts<'a> {
    pub scene: &'a Scene,
    pub pose: &'a Pose,
    pub meshes: &'a [PackedMesh],
    pub materials: &'a [PackedMaterial],
}

#[derive(Default)]
pub(super) struct Placed {
    pub slot_count: u32,
    pub opaque: Option<Layer>,
    pub masked: Option<Layer>,
    pub blended: Option<Layer>,
    pub plain_features: Option<u32>,
    pub rich_features: Option<u32>,
}

impl Parts<'_> {
    pub fn place(
        &self,
        heap: &mut Heap,
        deformer: &mut Deformer,
        motion: &mut MotionBuilder,
        constants: &mut Frame,
    ) -> Result<Placed> {
        const MAX_SLOTS: usize = 1 << (32 - CLUSTER_SHIFT);
        let total = |count: fn(&PackedMesh) -> usize| {
            self.scene.instances.iter().map(|i| count(&self.meshes[i.mesh])).sum()
        };
        let slots: usize = total(|mesh| mesh.clusters.len());
        ensure!(
            slots < MAX_SLOTS,
            "the scene has {slots} clusters, counting every instance's, and the limit is {MAX_SLOTS}; draw fewer instances"
        );
        let mut next_batch = heap.reserve(total(|mesh| mesh.boxes.len()))?;
        let (mut owners, mut placed) = (Vec::with_capacity(slots), Placed::default());

        let mut ordered: Vec<_> = self
            .scene
            .instances
            .iter()
            .map(|instance| (instance, self.features(instance)))
            .collect();
        ordered.sort_by_key(|&(_, features)| Class::of(features));
        for (instance, features) in ordered {
            let (mesh, first_slot) = (&self.meshes[instance.mesh], owners.len() as u32);
            let posed_clusters = deformer.add_instance(heap, instance, mesh, motion);
            let record = layout::Instance {
                first_slot,
                clusters: posed_clusters.unwrap_or(mesh.clusters_address),
                material: self.materials[instance.material].address,
                features,
                ..Default::default()
            };
            let address = if motion.moves(instance) {
                motion.add_instance(*instance, record)
            } else {
                heap.push(&[placed_at(
                    self.pose.world_from_instance(self.scene, instance),
                    record,
                )])?
            };
            owners.resize(owners.len() + mesh.clusters.len(), address);
            motion.note_slots(instance, first_slot..owners.len() as u32);

            let class = Class::of(features);
            let layer = placed.note(class, features).get_or_insert(Layer {
                first_batch: next_batch,
                batch_count: 0,
                features,
            });
            layer.features |= features;
            for (index, batch) in (0..).zip(mesh.clusters.chunks(BATCH_SIZE as usize)) {
                let rest_box = mesh.boxes_address + index * texels_of::<layout::Box>();
                let bounds = posed_clusters.map_or(rest_box, |_| deformer.endless_box);
                let (first_slot, slot_count) =
                    (first_slot + index * BATCH_SIZE, batch.len() as u32);
                heap.write(
                    next_batch,
                    &[Batch { instance: address, bounds, first_slot, slot_count }],
                );
                (next_batch, layer.batch_count) = (next_batch + 1, layer.batch_count + 1);
            }
            if class == Class::Plain {
                constants.first_rich_id = (owners.len() as u32) << CLUSTER_SHIFT;
            }
        }
        constants.first_particle_id = (slots as u32) << CLUSTER_SHIFT;
        constants.first_symbol_id = constants.first_particle_id;
        constants.owners = heap.push(&owners)?;
        Ok(Placed { slot_count: slots as u32, ..placed })
    }

    /// What the mesh and its material need together: neither pays for what the other lacks.
    fn features(&self, instance: &scene::Instance) -> u32 {
        const NORMAL_MAPS: u32 = 1 << TEXTURE_NORMAL | 1 << TEXTURE_CLEARCOAT_NORMAL;
        let mut features =
            self.meshes[instance.mesh].features | self.materials[instance.material].features;
        if features & FEATURE_ATTRIBUTES == 0 || features & (FEATURE_POINTS | FEATURE_LINES) != 0 {
            features &= !NORMAL_MAPS;
        }
        if features & NORMAL_MAPS == 0 {
            features &= !FEATURE_TANGENTS;
        }
        if features & (FEATURE_TEXTURES | FEATURE_COLORS) == 0 {
            features &= !(FEATURE_ATTRIBUTES | FEATURE_SECOND_UV);
        }
        features
    }
}

impl Placed {
    /// Adds to what a class's shader needs, and returns the layer that the class is drawn in.
    fn note(&mut self, class: Class, features: u32) -> &mut Option<Layer> {
        let (shaded, layer) = match class {
            Class::Plain => (&mut self.plain_features, &mut self.opaque),
            Class::Rich => (&mut self.rich_features, &mut self.opaque),
            Class::Masked => (&mut self.rich_features, &mut self.masked),
            Class::Blended => return &mut self.blended,
        };
        *shaded.get_or_insert(0) |= features;
        layer
    }
}

pub(super) fn placed_at(transform: DAffine3, record: layout::Instance) -> layout::Instance {
    layout::Instance {
        world_from_object: rows_of(transform),
        translation_low: split_precision(transform.translation).1.into(),
        mirrored: (transform.matrix3.determinant() < 0.0).into(),
        ..record
    }
}

pub(super) fn rows_of(transform: DAffine3) -> [[f32; 4]; 3] {
    [0, 1, 2]
        .map(|row| transform.matrix3.row(row).extend(transform.translation[row]).as_vec4().into())
}

/// A position as two floats whose sum has nearly double precision.
pub fn split_precision(position: DVec3) -> (Vec3, Vec3) {
    let high = position.as_vec3();
    (high, (position - high.as_dvec3()).as_vec3())
}
