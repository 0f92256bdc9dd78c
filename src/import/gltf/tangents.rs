//! MikkTSpace tangents, for normal maps on meshes that come without any.

use std::collections::HashMap;

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::Vec3;

use crate::scene::{Mesh, Topology};

/// Gives the mesh tangents along its `set` of coordinates, and flat normals if it has none.
/// Vertices are split where the triangles round them disagree, as at a mirror seam.
pub fn generate_if_absent(mesh: &mut Mesh, set: usize) {
    let can_have_them = mesh.topology == Topology::Triangles && !mesh.uvs[set].is_empty();
    if !can_have_them || !mesh.tangents.is_empty() {
        return;
    }
    if mesh.normals.is_empty() {
        add_flat_normals(mesh);
    }
    let mut corners = Corners { mesh, set, tangents: vec![[0.0; 4]; mesh.indices.len()] };
    // The error type has no values.
    let _ = bevy_mikktspace::generate_tangents(&mut corners);
    let at_corners = corners.tangents;

    // A vertex keeps the first tangent that it meets; each other one gets a copy of the vertex.
    let mut tangents = vec![None; mesh.positions.len()];
    let mut sources: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    let mut copies = HashMap::new();
    for (index, tangent) in mesh.indices.iter_mut().zip(at_corners) {
        if *tangents[*index as usize].get_or_insert(tangent) != tangent {
            *index = *copies.entry((*index, tangent.map(f32::to_bits))).or_insert_with(|| {
                sources.push(*index);
                tangents.push(Some(tangent));
                sources.len() as u32 - 1
            });
        }
    }
    rearrange(mesh, &sources);
    let any = TangentSpace::default().tangent_encoded();
    mesh.tangents = tangents.into_iter().map(|tangent| tangent.unwrap_or(any)).collect();
}

fn add_flat_normals(mesh: &mut Mesh) {
    let unshared = (0..mesh.indices.len() as u32).collect();
    let sources = std::mem::replace(&mut mesh.indices, unshared);
    rearrange(mesh, &sources);
    let normal = |&[a, b, c]: &[Vec3; 3]| [(b - a).cross(c - a).normalize_or(Vec3::Z); 3];
    mesh.normals = mesh.positions.as_chunks().0.iter().flat_map(normal).collect();
}

/// Replaces the vertices with copies of `sources`. Indices and tangents are left to the caller.
fn rearrange(mesh: &mut Mesh, sources: &[u32]) {
    fn pick<T: Copy>(values: &mut Vec<T>, sources: &[u32]) {
        if !values.is_empty() {
            *values = sources.iter().map(|&source| values[source as usize]).collect();
        }
    }
    pick(&mut mesh.positions, sources);
    pick(&mut mesh.normals, sources);
    pick(&mut mesh.colors, sources);
    mesh.uvs.iter_mut().for_each(|uvs| pick(uvs, sources));
    mesh.influences.iter_mut().for_each(|set| pick(set, sources));
    for target in &mut mesh.morph_targets {
        for offsets in [&mut target.positions, &mut target.normals, &mut target.tangents] {
            pick(offsets, sources);
        }
    }
}

struct Corners<'a> {
    mesh: &'a Mesh,
    set: usize,
    tangents: Vec<[f32; 4]>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.indices[3 * face + corner] as usize
    }
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.primitive_count()
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.normals[self.vertex(face, corner)].normalize_or(Vec3::Z).into()
    }

    /// A normal map's green points up the image, and glTF's V runs down it.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.mesh.uvs[self.set][self.vertex(face, corner)];
        [uv.x, -uv.y]
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        let space = space.filter(|space| Vec3::from(space.tangent()).is_finite());
        self.tangents[3 * face + corner] = space.unwrap_or_default().tangent_encoded();
    }
}
