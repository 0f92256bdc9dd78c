//! An instance's record, and the class that decides its ids.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};

use super::{heap::Heap, materials::PlacedMaterial, meshes::PlacedMesh};
use crate::{
    layout::{self, *},
    scene,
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

/// Which kind of primitive draws a mesh. Lines go with points.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    Triangles,
    Points,
}

/// Plain materials have a pipeline of their own, and do not pay for what rich ones need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    Plain,
    Rich,
    Masked,
    Blended,
}

/// Ids rise by class, and within a class in the order that instances were added. Comparing an id thus
/// tells which pipeline shades it, and ties in depth break alike however a scene came about.
#[derive(Clone, Copy)]
pub struct Class(pub Shape, pub Finish);

impl Class {
    pub const COUNT: usize = 8;

    fn of(features: u32) -> Self {
        let finish = match features {
            _ if features & (FEATURE_BLEND | FEATURE_TRANSMISSION) != 0 => Finish::Blended,
            _ if features & FEATURE_MASK != 0 => Finish::Masked,
            _ if features & !PLAIN != 0 => Finish::Rich,
            _ => Finish::Plain,
        };
        Self(
            if features & (FEATURE_POINTS | FEATURE_LINES) == 0 {
                Shape::Triangles
            } else {
                Shape::Points
            },
            finish,
        )
    }

    pub fn index(self) -> usize {
        4 * self.0 as usize + self.1 as usize
    }

    /// The index of the class whose BVH it lies in. Plain and rich surfaces are rasterised together.
    pub fn bucket(self) -> usize {
        self.index() - usize::from(self.1 == Finish::Rich)
    }
}

#[derive(Clone)]
pub struct PlacedInstance {
    /// With the ids of its mesh and material. `node` means nothing unless `is_from_a_node`.
    pub source: scene::Instance,
    pub is_from_a_node: bool,
    /// Its own copy, if it is deformed.
    pub mesh: Arc<PlacedMesh>,
    /// What its mesh and material need together.
    pub features: u32,
    pub material_address: u32,
    /// For one that is animated, where it stands at the start.
    pub transform: DAffine3,
    pub is_animated: bool,
    pub is_hidden: bool,
    pub address: u32,
    /// Its place among the leaves of its bucket's BVH, if it has parents there.
    pub leaf: Option<u32>,
}

impl PlacedInstance {
    pub fn class(&self) -> Class {
        Class::of(self.features)
    }

    pub fn set_material(&mut self, id: usize, material: &PlacedMaterial) {
        (self.source.material, self.material_address) = (id, material.range.start);
        self.features = needed(self.mesh.features | material.features);
    }

    pub fn write(&self, heap: &mut Heap, transform: DAffine3) {
        let flags = flag(self.is_hidden, INSTANCE_HIDDEN);
        let record = layout::Instance {
            material: self.material_address,
            features: self.features,
            flags,
            ..Default::default()
        };
        heap.write(self.address, &[placed_at(transform, record)]);
    }
}

/// The instance that places the BVH's nodes above all real ones. Any of those may hold points or lines.
pub fn world_instance(origin: DVec3) -> layout::Instance {
    let record =
        layout::Instance { features: FEATURE_POINTS | FEATURE_LINES, ..Default::default() };
    placed_at(DAffine3::from_translation(origin), record)
}

/// What a mesh and its material need together: neither pays for what the other lacks.
fn needed(mut features: u32) -> u32 {
    const NORMAL_MAPS: u32 = 1 << TEXTURE_NORMAL | 1 << TEXTURE_CLEARCOAT_NORMAL;
    if features & FEATURE_ATTRIBUTES == 0 || features & (FEATURE_POINTS | FEATURE_LINES) != 0 {
        features &= !NORMAL_MAPS;
    }
    if features & NORMAL_MAPS == 0 {
        features &= !FEATURE_TANGENTS;
    }
    if features & (FEATURE_TEXTURES | FEATURE_COLORS) == 0 {
        features &= !(FEATURE_ATTRIBUTES | FEATURE_SECOND_UV | FEATURE_ONLY_UVS);
    }
    features
}

fn placed_at(transform: DAffine3, record: layout::Instance) -> layout::Instance {
    // A rotation and an even scale make this a multiple of the identity. Its largest row sum bounds
    // the square of any stretch.
    let products = transform.matrix3.transpose() * transform.matrix3;
    let stretch = (products.abs() * DVec3::ONE).max_element();
    layout::Instance {
        world_from_object: rows_of(transform),
        translation_low: split_precision(transform.translation).1.into(),
        mirrored: (transform.matrix3.determinant() < 0.0).into(),
        scale: stretch.sqrt() as f32,
        flags: record.flags
            | flag(
                !products.abs_diff_eq(DMat3::IDENTITY * stretch, 1e-5 * stretch),
                INSTANCE_STRETCHED,
            ),
        ..record
    }
}

pub fn rows_of(transform: DAffine3) -> [[f32; 4]; 3] {
    [0, 1, 2]
        .map(|row| transform.matrix3.row(row).extend(transform.translation[row]).as_vec4().into())
}

/// A position as two floats whose sum has nearly double precision.
pub fn split_precision(position: DVec3) -> (Vec3, Vec3) {
    let high = position.as_vec3();
    (high, (position - high.as_dvec3()).as_vec3())
}
