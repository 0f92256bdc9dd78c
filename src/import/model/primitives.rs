//! Polygons, polylines and points, and how they become a mesh's indices.

use anyhow::Result;
use earcut::{Earcut, utils3d::project3d_to_2d};
use glam::Vec3;

use crate::{
    import::limits::{POLYGON_CORNERS, PRIMITIVES},
    scene::{Mesh, Topology},
};

/// Primitives of one kind. Polygons wait here until their positions are known.
#[derive(Default)]
pub struct Primitives {
    topology: Topology,
    indices: Vec<u32>,
    polygon_corners: Vec<u32>,
    polygon_sizes: Vec<u32>,
    count: u64,
    too_short: usize,
}

impl Primitives {
    pub fn new(topology: Topology) -> Self {
        Self { topology, ..Self::default() }
    }

    /// One point for each of `count` vertices.
    pub fn cloud(count: usize) -> Result<Self> {
        PRIMITIVES.check(count as u64)?;
        Ok(Self { indices: (0..count as u32).collect(), ..Self::new(Topology::Points) })
    }

    /// Adds a polygon, a polyline or some points.
    pub fn push(&mut self, corners: &[u32]) -> Result<()> {
        let needed = self.topology.corners();
        match self.topology {
            _ if corners.len() < needed => self.too_short += 1,
            Topology::Lines => self.indices.extend(corners.windows(2).flatten()),
            Topology::Triangles if corners.len() > 3 => {
                POLYGON_CORNERS.check(corners.len() as u64)?;
                self.polygon_corners.extend_from_slice(corners);
                self.polygon_sizes.push(corners.len() as u32);
            }
            _ => self.indices.extend_from_slice(corners),
        }
        self.count += (corners.len() + 1).saturating_sub(needed) as u64;
        PRIMITIVES.check(self.count)
    }

    pub fn is_empty(&self) -> bool {
        self.indices.is_empty() && self.polygon_sizes.is_empty()
    }

    /// The mesh, and how many primitives lacked corners or named one that does not exist.
    pub(super) fn into_mesh(self, positions: Vec<Vec3>) -> (Mesh, usize) {
        let Self { topology, mut indices, polygon_corners, polygon_sizes, too_short, .. } = self;
        let mut rest = &polygon_corners[..];
        let mut triangulator = Triangulator::default();
        for polygon in polygon_sizes.iter().filter_map(|&size| rest.split_off(..size as usize)) {
            triangulator.split(polygon, &positions, &mut indices);
        }
        let before = indices.len();
        let in_range = |corners: &&[u32]| corners.iter().all(|&i| (i as usize) < positions.len());
        if !in_range(&&indices[..]) {
            indices =
                indices.chunks(topology.corners()).filter(in_range).flatten().copied().collect();
        }
        let discarded = too_short + (before - indices.len()) / topology.corners();
        (Mesh { topology, indices, positions, ..Mesh::default() }, discarded)
    }
}

/// Splits polygons into triangles, keeping its buffers between them.
#[derive(Default)]
struct Triangulator {
    earcut: Earcut<f64>,
    points: Vec<[f64; 3]>,
    flattened: Vec<[f64; 2]>,
    ears: Vec<u32>,
}

impl Triangulator {
    /// Appends two triangles fewer than `polygon` has corners, wound as it is.
    fn split(&mut self, polygon: &[u32], positions: &[Vec3], indices: &mut Vec<u32>) {
        let at = |corner: u32| positions.get(corner as usize).unwrap_or(&Vec3::NAN).as_dvec3();
        if let [a, b, c, d] = *polygon {
            // The halves of a concave quad face opposite ways when it is cut on the wrong diagonal.
            let [ab, ac, ad] = [b, c, d].map(|corner| at(corner) - at(a));
            let folds = ab.cross(ac).dot(ac.cross(ad)) < 0.0;
            return indices.extend(if folds { [b, c, d, b, d, a] } else { [a, b, c, a, c, d] });
        }
        self.points.clear();
        self.points.extend(polygon.iter().map(|&corner| (at(corner) - at(polygon[0])).to_array()));
        self.ears.clear();
        if self.points.as_flattened().iter().all(|coordinate| coordinate.is_finite())
            && project3d_to_2d(&self.points, polygon.len(), &mut self.flattened)
        {
            self.earcut.earcut_slice(&self.flattened, &[], &mut self.ears);
        }
        let end = indices.len() + 3 * (polygon.len() - 2);
        if self.ears.is_empty() {
            indices.extend(polygon[1..].windows(2).flat_map(|pair| [polygon[0], pair[0], pair[1]]));
        } else {
            indices.extend(self.ears.iter().map(|&ear| polygon[ear as usize]));
        }
        // Corners in line with their neighbours make no ear, but still count, as empty triangles.
        indices.resize(end, polygon[0]);
    }
}
