//! Indexed geometry and its vertex attributes.

use glam::{Vec2, Vec3};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    Points,
    Lines,
    /// Counter-clockwise from the front.
    #[default]
    Triangles,
}

impl Topology {
    /// Indices in one primitive.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}

/// A list of primitives. Each attribute is either empty or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    pub topology: Topology,
    /// Whole primitives; strips, fans and loops are already unrolled.
    pub indices: Vec<u32>,
    /// Keep these near zero and put a large offset in the node, which has double precision.
    pub positions: Vec<Vec3>,
    /// Without them, triangles are shaded flat, and points and lines are unlit.
    pub normals: Vec<Vec3>,
    /// The fourth component is the bitangent's sign.
    pub tangents: Vec<[f32; 4]>,
    /// Texture coordinates, with (0, 0) at the image's top left.
    pub uvs: [Vec<Vec2>; 2],
    /// sRGB colour and linear alpha; they multiply the base colour.
    pub colors: Vec<[u8; 4]>,
    /// Each set holds four influences for every vertex. A vertex's weights sum to one.
    pub influences: Vec<Vec<Influences>>,
    pub morph_targets: Vec<MorphTarget>,
}

impl Mesh {
    pub fn primitive_count(&self) -> usize {
        self.indices.len() / self.topology.corners()
    }

    /// The fewest joints that a skin for it must have; zero if it takes no skin. Shaders read a
    /// joint even where its weight is zero.
    pub(crate) fn joints_needed(&self) -> usize {
        let joints = self.influences.iter().flatten().flat_map(|four| four.joints);
        joints.max().map_or(0, |last| usize::from(last) + 1)
    }
}

/// Four joints, as positions in a skin's list, and how much each moves a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Influences {
    pub joints: [u16; 4],
    pub weights: [f32; 4],
}

/// Offsets added to a mesh's attributes. Each list is empty or as long as the mesh's positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    pub tangents: Vec<Vec3>,
}
