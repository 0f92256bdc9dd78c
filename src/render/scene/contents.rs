//! The meshes, materials, instances and lights of a scene, and what is derived from them.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use anyhow::Result;
use glam::{DAffine3, DVec3};

use super::{
    animation::PoseLayout,
    buckets::Buckets,
    deformation::{PoseAddresses, posable_copy},
    heap::Heap,
    instances::PlacedInstance,
    lights::PlacedLight,
    materials::PlacedMaterial,
    meshes::PlacedMesh,
    table::{Table, unique_number},
    textures::{SourceImage, TextureSet},
};
use crate::{
    bake::BakedMesh,
    layout::{self, texels_of},
    scene::{Instance, Material},
};

#[derive(Clone)]
pub struct Contents {
    /// It changes with every edit.
    pub version: u64,
    pub meshes: Table<MeshEntry>,
    pub images: Table<SourceImage>,
    pub materials: Table<PlacedMaterial>,
    pub instances: Table<PlacedInstance>,
    pub lights: Table<PlacedLight>,
    /// The instances that each pose moves, and those that have their own copy of their mesh.
    pub animated: BTreeSet<usize>,
    pub deformed: BTreeSet<usize>,
    pub pose_layout: PoseLayout,
    pub has_lods: bool,

    pub buckets: Buckets,
    pub textures: Arc<TextureSet>,
    pub deformation_table: Range<u32>,
    pub light_table: Range<u32>,
    /// What [`Self::commit`] must build anew.
    pub are_textures_stale: bool,
    pub are_deformations_stale: bool,
}

#[derive(Clone)]
pub struct MeshEntry {
    /// The same in every version of a scene, and with or without levels of detail.
    pub serial: u64,
    pub baked: Arc<BakedMesh>,
    pub placed: Arc<PlacedMesh>,
    /// Whether levels of detail have been built for it, even if none came of that.
    pub is_simplified: bool,
}

/// An instance that is about to be added.
pub struct NewInstance {
    pub source: Instance,
    pub is_from_a_node: bool,
    pub is_animated: bool,
    pub transform: DAffine3,
    /// Room for its record.
    pub address: u32,
}

impl Contents {
    pub fn new(origin: DVec3, pose_layout: PoseLayout) -> Self {
        Self {
            version: unique_number(),
            meshes: Table::new("mesh"),
            images: Table::new("image"),
            materials: Table::new("material"),
            instances: Table::new("instance"),
            lights: Table::new("light"),
            animated: BTreeSet::new(),
            deformed: BTreeSet::new(),
            pose_layout,
            has_lods: false,
            buckets: Buckets::new(origin),
            textures: Arc::default(),
            deformation_table: 0..0,
            light_table: 0..0,
            are_textures_stale: false,
            are_deformations_stale: false,
        }
    }

    pub fn add_mesh(&mut self, heap: &mut Heap, baked: BakedMesh) -> Result<usize> {
        heap.check_room(baked.texel_count())?;
        let placed = Arc::new(PlacedMesh::new(heap, &baked));
        Ok(self.meshes.add(MeshEntry {
            serial: unique_number(),
            baked: Arc::new(baked),
            placed,
            is_simplified: false,
        }))
    }

    pub fn add_material(&mut self, heap: &mut Heap, material: Material) -> usize {
        self.are_textures_stale |= !material.textures.is_empty();
        let material = PlacedMaterial::new(heap, material);
        self.write_material(heap, &material);
        self.materials.add(material)
    }

    /// While the textures are stale, it is left to [`Self::commit`].
    pub fn write_material(&self, heap: &mut Heap, material: &PlacedMaterial) {
        if !self.are_textures_stale {
            material.write(heap, &self.textures);
        }
    }

    pub fn add_instance(&mut self, heap: &mut Heap, new: NewInstance) -> Result<usize> {
        let NewInstance { source, is_from_a_node, is_animated, transform, address } = new;
        let (MeshEntry { baked, placed, .. }, material) =
            (self.meshes.get(source.mesh)?, self.materials.get(source.material)?);
        let inputs = baked.deformation.as_ref().filter(|_| is_from_a_node);
        let pose = inputs.map_or(PoseAddresses::default(), |it| {
            self.pose_layout.addresses(&source, it.morph_targets as usize)
        });
        let copy = posable_copy(heap, baked, placed, pose)?;
        let (is_deformed, mesh) = (copy.is_some(), copy.map_or_else(|| placed.clone(), Arc::new));
        let mut instance = PlacedInstance {
            source,
            is_from_a_node,
            mesh,
            features: 0,
            material_address: 0,
            transform,
            is_animated,
            is_hidden: false,
            address,
            leaf: None,
        };
        instance.set_material(source.material, material);
        instance.write(heap, transform);
        self.buckets.add(heap, &instance);
        let id = self.instances.add(instance);
        self.animated.extend(is_animated.then_some(id));
        self.deformed.extend(is_deformed.then_some(id));
        self.are_deformations_stale |= is_deformed;
        Ok(id)
    }

    pub fn is_stale(&self) -> bool {
        self.are_textures_stale
            || self.are_deformations_stale
            || self.buckets.is_stale
            || self.light_table.len() != self.light_texels()
    }

    /// Builds anew whatever edits have left stale. After a failure it can be tried again.
    pub fn commit(&mut self, heap: &mut Heap) -> Result<()> {
        if self.are_textures_stale {
            let materials = self.materials.items.values();
            self.textures = Arc::new(self.textures.updated(
                heap,
                &self.images,
                materials.clone().map(|it| &it.source),
            )?);
            self.are_textures_stale = false;
            materials.for_each(|material| material.write(heap, &self.textures));
        }
        if std::mem::take(&mut self.are_deformations_stale) {
            let all =
                self.deformed.iter().flat_map(|id| &self.instances.items[id].mesh.deformations);
            heap.free(self.deformation_table.clone());
            self.deformation_table = heap.push(&Vec::from_iter(all.copied()));
        }
        if self.light_table.len() != self.light_texels() {
            heap.free(self.light_table.clone());
            self.light_table = heap.allocate(self.light_texels() as u32);
        }
        if self.buckets.is_stale {
            self.buckets.rebuild(heap, self.instances.items.values_mut())?;
        }
        Ok(())
    }

    fn light_texels(&self) -> usize {
        self.lights.items.len() * texels_of::<layout::Light>() as usize
    }
}
