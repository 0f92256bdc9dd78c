//! Repairs that every importer applies to the meshes it reads.

use glam::{DVec3, Vec2, Vec3};

use crate::{scene::Mesh, view::Bounds};

/// Drops the primitives that touch a NaN or infinite position, and returns how many there were.
/// Every number left in the mesh is finite. Indices must already be in range.
pub(super) fn discard_unusable(mesh: &mut Mesh) -> usize {
    let before = mesh.primitive_count();
    if !mesh.positions.iter().all(|position| position.is_finite()) {
        let usable = |corners: &&[u32]| {
            corners.iter().all(|&index| mesh.positions[index as usize].is_finite())
        };
        let primitives = mesh.indices.chunks_exact(mesh.topology.corners());
        mesh.indices = primitives.filter(usable).flatten().copied().collect();
        // Standing in for the lost positions with a real one leaves the mesh's extent as it was.
        let real = mesh.indices.first().map_or(Vec3::ZERO, |&i| mesh.positions[i as usize]);
        mesh.positions.iter_mut().filter(|p| !p.is_finite()).for_each(|p| *p = real);
    }
    if !mesh.normals.iter().all(|normal| normal.is_finite()) {
        mesh.normals.clear();
    }
    if !mesh.tangents.as_flattened().iter().all(|part| part.is_finite()) {
        mesh.tangents.clear();
    }
    mesh.uvs.iter_mut().flatten().filter(|uv| !uv.is_finite()).for_each(|uv| *uv = Vec2::ZERO);
    let targets = mesh.morph_targets.iter_mut();
    let offsets = targets.flat_map(|t| [&mut t.positions, &mut t.normals, &mut t.tangents]);
    offsets.flatten().filter(|offset| !offset.is_finite()).for_each(|offset| *offset = Vec3::ZERO);
    before - mesh.primitive_count()
}

/// The point to measure from so that single precision resolves what lies in `bounds`.
pub(super) fn origin_for(bounds: Bounds) -> DVec3 {
    let far = !bounds.is_empty() && bounds.center().length() > 4.0 * bounds.radius();
    if far { bounds.center() } else { DVec3::ZERO }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drops_only_the_primitives_that_touch_a_bad_position() {
        let positions = vec![Vec3::X, Vec3::Y, Vec3::Z, Vec3::NAN];
        let mut mesh = Mesh { indices: vec![0, 1, 3, 0, 1, 2], positions, ..Mesh::default() };
        assert_eq!(discard_unusable(&mut mesh), 1);
        assert_eq!(mesh.indices, [0, 1, 2]);
        assert!(mesh.positions.iter().all(|position| position.is_finite()));
    }

    #[test]
    fn only_what_is_far_for_its_size_gets_a_new_origin() {
        let at = |x| Bounds { min: DVec3::X * x, max: DVec3::X * (x + 2.0) };
        assert_eq!(origin_for(at(1000.0)), DVec3::X * 1001.0);
        assert_eq!(origin_for(at(1.0)), DVec3::ZERO);
    }
}
