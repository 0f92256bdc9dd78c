//! Mesh builders for the demos. Lathes and rings turn about +Y.

use std::f32::consts::TAU;

use glam::{Affine3A, Vec2, Vec3};
use rayon::prelude::*;

use crate::scene::Mesh;

/// Which edges of a surface's grid join up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Closure {
    Sheet,
    /// Each row is a ring.
    Tube,
    /// Each row is a ring, and the last leads back to the first.
    Torus,
}

/// One direction of a grid.
#[derive(Clone, Copy)]
struct Axis {
    cells: usize,
    wraps: bool,
}

impl Axis {
    fn vertices(self) -> usize {
        self.cells + usize::from(!self.wraps)
    }

    fn fraction(self, at: usize) -> f32 {
        at as f32 / self.cells as f32
    }

    /// The vertices before and after. At an open end, the end itself stands in.
    fn neighbours(self, at: usize) -> [usize; 2] {
        let last = self.vertices() - 1;
        let [before_first, after_last] = if self.wraps { [last, 0] } else { [0, last] };
        [at.checked_sub(1).unwrap_or(before_first), if at < last { at + 1 } else { after_last }]
    }
}

/// A smooth grid of `columns` by `rows` cells, through the points `row(v)(u)` for `u` and `v` from
/// 0 to 1. Seen from the front, `u` runs right when `v` runs up.
pub fn surface<Row: Fn(f32) -> Vec3>(
    [columns, rows]: [usize; 2],
    closure: Closure,
    row: impl Fn(f32) -> Row + Sync,
) -> Mesh {
    let u = Axis { cells: columns, wraps: closure != Closure::Sheet };
    let v = Axis { cells: rows, wraps: closure == Closure::Torus };
    let width = u.vertices();

    let mut positions = vec![Vec3::ZERO; width * v.vertices()];
    positions.par_chunks_mut(width).enumerate().for_each(|(j, positions)| {
        let point = row(v.fraction(j));
        for (i, position) in positions.iter_mut().enumerate() {
            *position = point(u.fraction(i));
        }
    });

    let mut normals = vec![Vec3::ZERO; positions.len()];
    normals.par_chunks_mut(width).enumerate().for_each(|(j, normals)| {
        let [below, above] = v.neighbours(j).map(|j| &positions[j * width..][..width]);
        for (i, normal) in normals.iter_mut().enumerate() {
            // Measured on the rows to either side, because at a pole this row is a single point.
            let [left, right] = u.neighbours(i);
            let across = (below[right] - below[left]) + (above[right] - above[left]);
            *normal = across.cross(above[i] - below[i]).normalize_or(Vec3::Y);
        }
    });

    let mut indices = vec![0; 6 * columns * rows];
    indices.par_chunks_mut(6 * columns).enumerate().for_each(|(j, indices)| {
        let (below, above) = (j * width, v.neighbours(j)[1] * width);
        for (left, cell) in indices.as_chunks_mut().0.iter_mut().enumerate() {
            let right = u.neighbours(left)[1];
            *cell = quad([below + left, below + right, above + right, above + left]);
        }
    });
    Mesh { indices, positions, normals, ..Mesh::default() }
}

fn quad([a, b, c, d]: [usize; 4]) -> [u32; 6] {
    [a, b, c, a, c, d].map(|index| index as u32)
}

/// The point `radius` from the Y axis, after `turns` from +Z towards +X.
pub fn polar(radius: f32, turns: f32, y: f32) -> Vec3 {
    let (sin, cos) = (turns * TAU).sin_cos();
    Vec3::new(radius * sin, y, radius * cos)
}

/// Turns a profile of (radius, height) points, which faces outward where it rises. Gentle bends
/// are shaded smoothly and sharp ones stay crisp.
pub fn lathe(sides: usize, profile: &[[f32; 2]]) -> Mesh {
    const CREASE_RADIANS: f32 = 0.75;
    let step = |to: usize| Vec2::from(profile[to]) - Vec2::from(profile[to - 1]);
    let ends_run = |&at: &usize| {
        at == profile.len() - 1 || step(at).angle_to(step(at + 1)).abs() > CREASE_RADIANS
    };
    let mut start = 0;
    merge((1..profile.len()).filter(ends_run).map(|end| {
        let run = &profile[std::mem::replace(&mut start, end)..=end];
        let rows = run.len() - 1;
        surface([sides, rows], Closure::Tube, |v| {
            let [radius, y] = run[(v * rows as f32).round() as usize];
            move |u| polar(radius, u, y)
        })
    }))
}

/// Places a tube's cross-section, drawn counter-clockwise in the XY plane, at `curve(t)`.
/// The section's Y leans towards `axis`, along which the curve must never run.
pub fn cross_section(curve: impl Fn(f32) -> Vec3, t: f32, axis: Vec3) -> impl Fn(Vec2) -> Vec3 {
    const STEP: f32 = 2e-3;
    let forward = (curve(t + STEP) - curve(t - STEP)).normalize();
    let x = axis.cross(forward).normalize();
    let (center, y) = (curve(t), forward.cross(x));
    move |point| center + x * point.x + y * point.y
}

/// A bar that follows `curve` in `steps`, `depth` thick along Z and `width` thick across that.
pub fn beam(steps: usize, [width, depth]: [f32; 2], curve: impl Fn(f32) -> Vec3 + Sync) -> Mesh {
    let corners = [[1.0, -1.0], [1.0, 1.0], [-1.0, 1.0], [-1.0, -1.0]];
    let corner = |at: usize| Vec2::from(corners[at % 4]) * Vec2::new(width, depth) / 2.0;
    merge((0..4).map(|side| {
        surface([1, steps], Closure::Sheet, |v| {
            let place = cross_section(&curve, v, Vec3::Z);
            move |u| place(corner(side).lerp(corner(side + 1), u))
        })
    }))
}

/// A box between two opposite corners.
pub fn cuboid(min: [f32; 3], max: [f32; 3]) -> Mesh {
    let (min, size) = (Vec3::from(min), Vec3::from(max) - Vec3::from(min));
    merge((0..3).flat_map(|axis| {
        let [out, right, up] = [0, 1, 2].map(|turn| Vec3::AXES[(axis + turn) % 3] * size);
        [(min + out, right, up), (min, up, right)].map(|(corner, right, up)| {
            surface([1, 1], Closure::Sheet, |v| move |u| corner + right * u + up * v)
        })
    }))
}

/// A flat polygon that faces +Z. Its outline runs counter-clockwise, all in sight of its first
/// corner.
pub fn fan(outline: &[Vec2]) -> Mesh {
    Mesh {
        indices: (2..outline.len() as u32).flat_map(|at| [0, at - 1, at]).collect(),
        positions: outline.iter().map(|corner| corner.extend(0.0)).collect(),
        normals: vec![Vec3::Z; outline.len()],
        ..Mesh::default()
    }
}

/// The point on the unit circle after `turns`.
pub fn circle(turns: f32) -> Vec2 {
    Vec2::from_angle(turns * TAU)
}

/// A cosine with a period of one.
pub fn wave(turns: f32) -> f32 {
    (turns * TAU).cos()
}

/// The cubic B-spline that starts and ends at the outer points and is drawn towards the others.
pub fn spline(points: &[[f32; 2]], t: f32) -> Vec2 {
    let spans = points.len() - 1;
    let span = ((t * spans as f32) as usize).min(spans - 1);
    let t = t * spans as f32 - span as f32;
    let [b, c] = [span, span + 1].map(|at| Vec2::from(points[at]));
    let a = points.get(span.wrapping_sub(1)).map_or(2.0 * b - c, |&point| point.into());
    let d = points.get(span + 2).map_or(2.0 * c - b, |&point| point.into());
    let [ab, bc, cd] = [a.lerp(b, (t + 2.0) / 3.0), b.lerp(c, (t + 1.0) / 3.0), c.lerp(d, t / 3.0)];
    ab.lerp(bc, (t + 1.0) / 2.0).lerp(bc.lerp(cd, t / 2.0), t)
}

/// Moves and turns a mesh.
pub fn placed(mut mesh: Mesh, place: Affine3A) -> Mesh {
    mesh.positions.iter_mut().for_each(|point| *point = place.transform_point3(*point));
    mesh.normals.iter_mut().for_each(|normal| *normal = place.transform_vector3(*normal));
    mesh
}

/// Joins the positions, normals and triangles of several meshes.
pub fn merge(parts: impl IntoIterator<Item = Mesh>) -> Mesh {
    let mut whole = Mesh::default();
    for part in parts {
        let first = whole.positions.len() as u32;
        whole.indices.extend(part.indices.iter().map(|index| first + index));
        whole.positions.extend(part.positions);
        whole.normals.extend(part.normals);
    }
    whole
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    /// Positive for a closed mesh that faces outward.
    fn volume(mesh: &Mesh) -> f32 {
        let corners = |triangle: &[u32; 3]| triangle.map(|index| mesh.positions[index as usize]);
        let triangles = mesh.indices.as_chunks().0.iter().map(corners);
        triangles.map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
    }

    #[test]
    fn a_turned_cylinder_faces_outward_with_crisp_rims() {
        let cylinder = lathe(200, &[[0.0, 0.0], [1.0, 0.0], [1.0, 2.0], [0.0, 2.0]]);
        assert!((volume(&cylinder) - 2.0 * PI).abs() < 0.01);
        assert!(cylinder.normals.iter().all(|n| n.y.abs() < 1e-4 || n.y.abs() > 0.9999));
    }

    #[test]
    fn boxes_and_beams_face_outward() {
        assert_eq!(volume(&cuboid([1.0, -2.0, 0.0], [3.0, 1.0, 4.0])), 24.0);
        let ring = beam(200, [0.5, 2.0], |t| circle(t).extend(0.0));
        assert!((volume(&ring) - TAU).abs() < 0.01);
    }

    #[test]
    fn a_tube_around_a_circle_is_a_torus() {
        let torus = surface([100, 100], Closure::Torus, |v| {
            let place = cross_section(|t| polar(2.0, t, 0.0), v, Vec3::Y);
            move |u| place(circle(u) * 0.5)
        });
        assert!((volume(&torus) - PI * PI).abs() < 0.02);
    }
}
