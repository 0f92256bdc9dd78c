//! Vertex normals for meshes whose files give none, or wrong ones.

use glam::Vec3;
use rayon::prelude::*;

use crate::scene::{Mesh, Topology};

/// A corner whose smooth normal is further than this from its face's is on a crease. The corners
/// of a six-sided tube are not, and those of a box are. This is the cosine of 40 degrees.
const CREASE: f32 = 0.766;
/// The same for judging whether a surface is smooth: the cosine of 20 degrees.
const GENTLE: f32 = 0.94;
/// With fewer triangles than this, facets are likely to be meant.
const DENSE: usize = 1000;
/// The fewest triangles that are worth a thread.
const RUN: usize = 1 << 14;

/// Gives a mesh the normals from its file, which must be unit vectors or zero. Triangles are wound
/// to agree with them, and take their own normal where one is zero.
pub fn use_normals(mesh: &mut Mesh, normals: Vec<Vec3>) {
    let unusable = |&&vertex: &&u32| normals[vertex as usize] == Vec3::ZERO;
    let has_zeros = normals.contains(&Vec3::ZERO);
    let is_mostly_unusable =
        || mesh.indices.iter().filter(unusable).count() * 2 > mesh.indices.len();
    if normals.is_empty() || has_zeros && is_mostly_unusable() {
        return;
    }
    mesh.normals = normals;
    if mesh.topology == Topology::Triangles {
        mesh.indices.as_chunks_mut().0.par_iter_mut().with_min_len(RUN).for_each(|triangle| {
            let face = weighted_normal(&mesh.positions, triangle);
            if triangle.iter().map(|&i| mesh.normals[i as usize].dot(face)).sum::<f32>() < 0.0 {
                triangle.swap(1, 2);
            }
        });
        if has_zeros {
            flatten_corners(mesh, |normal, _| normal == Vec3::ZERO);
        }
    }
    fill_zeros(&mut mesh.normals);
}

/// For each vertex, the sum of the normals of the triangles round it, weighted by their areas.
pub fn summed_normals(mesh: &Mesh) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; mesh.positions.len()];
    for triangle in mesh.indices.as_chunks().0 {
        let face = weighted_normal(&mesh.positions, triangle);
        triangle.iter().for_each(|&vertex| sums[vertex as usize] += face);
    }
    sums
}

/// Shades a mesh smoothly with its summed normals, keeping creases sharp.
pub fn smooth(mesh: &mut Mesh, mut sums: Vec<Vec3>) {
    sums.iter_mut().for_each(|sum| *sum = unit(*sum));
    mesh.normals = sums;
    flatten_corners(mesh, |normal, face| normal.dot(face) < CREASE);
    fill_zeros(&mut mesh.normals);
}

/// Whether a mesh samples a curved surface finely, as a scan or a sculpture does and CAD does not.
pub fn looks_smooth(mesh: &Mesh, sums: &[Vec3]) -> bool {
    let (mut total, mut sharp) = (0.0, 0.0);
    for triangle in mesh.indices.as_chunks().0 {
        let face = weighted_normal(&mesh.positions, triangle).as_dvec3();
        let area = face.length();
        let is_gentle = |&vertex: &u32| {
            let sum = sums[vertex as usize].as_dvec3();
            sum.dot(face) >= f64::from(GENTLE) * sum.length() * area
        };
        total += area;
        sharp += if triangle.iter().all(is_gentle) { 0.0 } else { area };
    }
    mesh.primitive_count() >= DENSE && sharp < 0.25 * total
}

/// A unit vector or zero, however small or large `vector` is.
fn unit(vector: Vec3) -> Vec3 {
    vector.as_dvec3().normalize_or_zero().as_vec3()
}

fn weighted_normal(positions: &[Vec3], triangle: &[u32; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
    (b - a).cross(c - a)
}

/// Gives each corner that `strays` from its face a vertex of its own, with the face's normal.
fn flatten_corners(mesh: &mut Mesh, strays: impl Fn(Vec3, Vec3) -> bool) {
    fn copy<T: Copy>(attribute: &mut Vec<T>, vertex: usize) {
        attribute.extend(attribute.get(vertex).copied());
    }
    for triangle in mesh.indices.as_chunks_mut().0 {
        let face = unit(weighted_normal(&mesh.positions, triangle));
        for corner in triangle {
            let vertex = *corner as usize;
            if strays(mesh.normals[vertex], face) && face != Vec3::ZERO {
                *corner = mesh.normals.len() as u32;
                mesh.normals.push(face);
                copy(&mut mesh.positions, vertex);
                copy(&mut mesh.uvs[0], vertex);
                copy(&mut mesh.colors, vertex);
            }
        }
    }
}

/// A zero would become NaN when it is normalised for shading.
fn fill_zeros(normals: &mut [Vec3]) {
    normals.iter_mut().filter(|normal| **normal == Vec3::ZERO).for_each(|normal| *normal = Vec3::Y);
}
