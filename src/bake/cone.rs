//! A normal cone: it bounds the directions that a meshlet's triangles face, so that culling can drop
//! it from behind.

use glam::{Vec3, Vec3A};

use crate::layout::MESHLET_SIZE;

/// The default is never seen from behind.
#[derive(Clone, Copy, Default)]
pub(super) struct Cone {
    pub axis: Vec3,
    /// Of the widest angle between the axis and a normal.
    pub cosine: f32,
    /// No triangle's inner radius is smaller. Snapping can turn a thin triangle round.
    pub thinnest: f32,
}

impl Cone {
    pub fn around(triangles: impl Iterator<Item = [Vec3; 3]>) -> Self {
        // Covers the rounding of the axis when it is packed.
        const WIDENING: f32 = 1e-3;
        let (mut normals, mut thinnest) = (Vec::with_capacity(MESHLET_SIZE as usize), f32::MAX);
        for [a, b, c] in triangles.map(|corners| corners.map(Vec3A::from)) {
            let (edges, across) = ([b - a, c - b, a - c], (b - a).cross(c - a));
            // Two corners in one place snap alike, so such a triangle never shows.
            if !edges.contains(&Vec3A::ZERO) {
                let longest = edges.map(Vec3A::length_squared).into_iter().fold(0.0, f32::max);
                let double_area = across.length();
                thinnest = thinnest.min(double_area / (3.0 * longest.sqrt()));
                normals.push(across / double_area);
            }
        }
        let Some(axis) = normals.iter().sum::<Vec3A>().try_normalize() else {
            return Self::default();
        };
        let cosine = normals.iter().map(|normal| normal.dot(axis)).fold(1.0, f32::min) - WIDENING;
        if cosine > 0.0 { Self { axis: axis.into(), cosine, thinnest } } else { Self::default() }
    }
}
