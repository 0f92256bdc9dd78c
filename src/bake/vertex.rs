//! The words that a vertex is stored in.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::{
    layout::*,
    scene::{Mesh, Topology},
};

/// Every word that a vertex can have. A mesh stores only [`stored_attributes`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Vertex {
    /// Position, then packed normal.
    pub texel: Texel,
    /// Coordinates, colour and packed tangent, then the second coordinates.
    pub attributes: [u32; 8],
}

const COLOR_WORD: usize = 2;

impl Vertex {
    pub fn texel_of(mesh: &Mesh, index: usize) -> Texel {
        let [x, y, z] = mesh.positions[index].to_array().map(f32::to_bits);
        [x, y, z, mesh.normals.get(index).map_or(0, |&normal| pack_direction(normal))]
    }

    pub fn attribute_of(mesh: &Mesh, index: usize, word: usize) -> u32 {
        let tangent = |&[x, y, z, sign]: &[f32; 4]| {
            pack_direction(Vec3::new(x, y, z)) & !1 | u32::from(sign < 0.0)
        };
        match word {
            0 | 1 | 4 | 5 => mesh.uvs[word / 4].get(index).map_or(0, |uv| uv[word % 2].to_bits()),
            COLOR_WORD => mesh.colors.get(index).map_or(!0, |&color| u32::from_le_bytes(color)),
            3 => mesh.tangents.get(index).map_or(0, tangent),
            _ => 0,
        }
    }

    pub fn position(&self) -> Vec3 {
        Vec3::from_slice(&self.texel.map(f32::from_bits))
    }

    pub fn move_to(&mut self, position: Vec3) {
        self.texel[..3].copy_from_slice(&position.to_array().map(f32::to_bits));
    }

    pub fn normal(&self) -> Vec3 {
        unpack_direction(self.texel[3])
    }

    pub fn color(&self) -> [u8; 4] {
        self.attributes[COLOR_WORD].to_le_bytes()
    }

    pub fn uvs(&self) -> [Vec2; 2] {
        [0, 4].map(|word| Vec2::from_slice(&self.attributes.map(f32::from_bits)[word..]))
    }
}

pub(super) fn features_of(mesh: &Mesh) -> u32 {
    let [has_uv, has_second_uv] = mesh.uvs.each_ref().map(|uvs| !uvs.is_empty());
    let has_tangents = !mesh.tangents.is_empty() && !mesh.normals.is_empty();
    let attributes = flag(!mesh.colors.is_empty(), FEATURE_COLORS)
        | flag(has_second_uv, FEATURE_SECOND_UV)
        | flag(has_tangents, FEATURE_TANGENTS);
    let is_stroke = mesh.topology != Topology::Triangles;
    attributes
        | flag(has_uv || attributes != 0, FEATURE_ATTRIBUTES)
        | flag(!has_uv && attributes == FEATURE_COLORS, FEATURE_ONLY_COLORS)
        | flag(has_uv && attributes == 0, FEATURE_ONLY_UVS)
        | flag(mesh.normals.is_empty(), if is_stroke { FEATURE_UNLIT } else { FEATURE_FLAT })
        | flag(mesh.topology == Topology::Points, FEATURE_POINTS)
        | flag(mesh.topology == Topology::Lines, FEATURE_LINES)
}

/// Which of a vertex's attribute words its mesh stores. Their count divides or fills texels, so
/// one fetch reads a set.
pub fn stored_attributes(features: u32) -> std::ops::Range<usize> {
    match features {
        _ if features & FEATURE_ATTRIBUTES == 0 => 0..0,
        _ if features & FEATURE_ONLY_COLORS != 0 => COLOR_WORD..COLOR_WORD + 1,
        _ if features & FEATURE_ONLY_UVS != 0 => 0..2,
        _ if features & FEATURE_SECOND_UV == 0 => 0..4,
        _ => 0..8,
    }
}

/// Octahedral encoding, in two signed halves of a word.
pub(super) fn pack_direction(direction: Vec3) -> u32 {
    let point = direction.xz() / direction.abs().element_sum();
    let folded = if direction.y < 0.0 { fold_corners(point) } else { point };
    bytemuck::cast((folded * 32767.0).round().as_i16vec2().to_array())
}

fn unpack_direction(word: u32) -> Vec3 {
    let point = Vec2::from(bytemuck::cast::<_, [i16; 2]>(word).map(f32::from)) / 32767.0;
    let y = 1.0 - point.abs().element_sum();
    let unfolded = if y < 0.0 { fold_corners(point) } else { point };
    Vec3::new(unfolded.x, y, unfolded.y).normalize()
}

fn fold_corners(point: Vec2) -> Vec2 {
    (1.0 - Vec2::new(point.y, point.x).abs()).copysign(point)
}
