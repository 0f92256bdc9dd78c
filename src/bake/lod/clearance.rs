//! Measures how far each meshlet lies from a surface just over or under it that looks different.
//!
//! Simplified layers that pass through each other show in blotches, which are far wider than the
//! error that caused them: a lining through its coat, a bottle through its label.

use std::sync::atomic::{AtomicBool, Ordering};

use glam::{DAffine3, DVec3, Vec3A};
use rayon::prelude::*;

use super::segment_bvh::{Bvh, Segment};
use crate::{
    bake::{BakedMesh, BakedMeshlet},
    layout::*,
};

/// The triangles of each meshlet that look along their normals for a neighbour.
const PROBES: usize = 3;
/// How far they look, as a share of their mesh's radius.
const REACH: f32 = 0.1;
/// Surfaces at a steeper angle cross in a line, which moves no more than they do.
const PARALLEL_COSINE: f32 = 0.8;
/// Vertex colours that differ by no more than this look alike.
const SAME_COLOR: u8 = 24;
/// After each mesh's first instance, others are probed until they add up to this many meshlets.
const EXTRA_MESHLETS: usize = 1 << 15;

/// One instance of a mesh.
pub struct Surface {
    pub mesh: usize,
    pub material: usize,
    /// Those of the mesh and the material together.
    pub features: u32,
    pub placed: DAffine3,
}

/// For each meshlet of each mesh, that distance in the mesh's own units; infinite without such a
/// surface. Instances count as they stand at the start.
pub fn measure_clearances(
    meshes: &[&BakedMesh],
    instances: &[Surface],
    is_cancelled: &AtomicBool,
) -> Vec<Vec<f32>> {
    let mut clearances =
        Vec::from_iter(meshes.iter().map(|it| vec![f32::INFINITY; it.meshlets.len()]));
    let is_surface = |instance: &&Surface| {
        instance.features & (FEATURE_POINTS | FEATURE_LINES) == 0
            && meshes[instance.mesh].root.is_some()
            && instance.placed.matrix3.determinant().is_normal()
    };
    let surfaces = Vec::from_iter(instances.iter().filter(is_surface));
    if !surfaces.iter().any(|surface| may_differ(surface, surfaces[0])) {
        return clearances;
    }
    let world = World::new(meshes, surfaces);
    let (mut is_probed, mut extra) = (vec![false; meshes.len()], 0);
    let is_chosen = |&(_, surface): &(usize, &&Surface)| {
        if std::mem::replace(&mut is_probed[surface.mesh], true) {
            extra += meshes[surface.mesh].meshlets.len();
            return extra <= EXTRA_MESHLETS;
        }
        true
    };
    let meshlets_of = |(surface, it): (usize, &&Surface)| {
        (0..meshes[it.mesh].meshlets.len()).map(move |meshlet| Place { surface, meshlet })
    };
    let places =
        Vec::from_iter(world.surfaces.iter().enumerate().filter(is_chosen).flat_map(meshlets_of));
    let wanted = places.into_par_iter().filter(|_| !is_cancelled.load(Ordering::Relaxed));
    let gaps: Vec<_> = wanted.flat_map_iter(|place| world.gaps_at(place)).collect();
    for (Place { surface, meshlet }, gap) in gaps {
        let clearance = &mut clearances[world.surfaces[surface].mesh][meshlet];
        *clearance = clearance.min(gap);
    }
    clearances
}

fn may_differ(one: &Surface, other: &Surface) -> bool {
    one.material != other.material
        || (one.features | other.features) & (FEATURE_TEXTURES | FEATURE_COLORS) != 0
}

/// One meshlet of one instance.
#[derive(Clone, Copy, PartialEq)]
struct Place {
    surface: usize,
    meshlet: usize,
}

/// Where a segment passes through a triangle.
#[derive(Clone, Copy)]
struct Hit {
    place: Place,
    triangle: usize,
    /// From 0 to 1.
    along: f32,
    /// Of the angle between the segment and the triangle's normal.
    cosine: f32,
    /// The segment's length, in the units of the triangle's mesh.
    length: f32,
}

struct World<'a> {
    meshes: &'a [&'a BakedMesh],
    surfaces: Vec<&'a Surface>,
    /// What the boxes in `instances` are relative to.
    origin: DVec3,
    instances: Bvh,
    meshlets: Vec<Bvh>,
}

impl<'a> World<'a> {
    fn new(meshes: &'a [&'a BakedMesh], surfaces: Vec<&'a Surface>) -> Self {
        let origin = surfaces[0].placed.translation;
        let box_of = |(index, surface): (usize, &&Surface)| {
            let bounds = meshes[surface.mesh].root?.bounds;
            Some((index, bounds.transformed(DAffine3::from_translation(-origin) * surface.placed)))
        };
        let over_meshlets = |mesh: &&BakedMesh| {
            Bvh::new(mesh.meshlets.iter().map(|meshlet| meshlet.leaf.bounds).enumerate())
        };
        let instances = Bvh::new(surfaces.iter().enumerate().filter_map(box_of));
        let meshlets = meshes.par_iter().map(over_meshlets).collect();
        Self { meshes, surfaces, origin, instances, meshlets }
    }

    /// The gaps that a meshlet's probes find, for it and for the meshlets across them.
    fn gaps_at(&self, place: Place) -> Vec<(Place, f32)> {
        let surface = self.surfaces[place.surface];
        let radius = self.meshes[surface.mesh].root.map_or(0.0, |it| it.bounds.extent().length());
        let (triangles, mut gaps) = (self.triangles(place), Vec::new());
        for (triangle, &[a, b, c]) in
            triangles.iter().enumerate().step_by(triangles.len().div_ceil(PROBES))
        {
            let Some(normal) = (b - a).cross(c - a).try_normalize() else { continue };
            let (center, reach) = ((a + b + c) / 3.0, normal * (REACH * radius));
            let segment = Segment { start: center - reach, span: 2.0 * reach };
            let mut hits = self.hits(place.surface, segment, |other| may_differ(surface, other));
            hits.retain(|hit| {
                hit.cosine.abs() > PARALLEL_COSINE && self.looks_different(place, triangle, hit)
            });
            // Where solids touch, what pokes from one into the other is inside it, and unseen.
            let leaves = |surface: usize, toward: f32| {
                let segment = Segment { start: center, span: toward * 2.0 * radius * normal };
                let walls = self
                    .hits(place.surface, segment, |it| std::ptr::eq(it, self.surfaces[surface]));
                walls
                    .iter()
                    .any(|it| it.cosine > 0.0 && (it.place, it.triangle) != (place, triangle))
            };
            hits.retain(|hit| {
                let is_ahead = hit.along > 0.5 - 1e-4;
                let is_in_slit = || is_ahead && leaves(place.surface, -1.0);
                let is_sunk = || {
                    !is_ahead
                        && hit.place.surface != place.surface
                        && leaves(hit.place.surface, 1.0)
                };
                hit.cosine > 0.0 || !(is_in_slit() || is_sunk())
            });
            for Hit { place: across, along, length, .. } in hits {
                let share = (along - 0.5).abs();
                gaps.extend([(place, share * segment.span.length()), (across, share * length)]);
            }
        }
        gaps
    }

    /// Whether a picture would change if the two triangles changed places.
    fn looks_different(&self, place: Place, triangle: usize, hit: &Hit) -> bool {
        let [own, other] = [place, hit.place].map(|place| self.surfaces[place.surface]);
        let features = own.features | other.features;
        let show_together = hit.cosine > 0.0 || features & FEATURE_DOUBLE_SIDED != 0;
        let colors_differ = || {
            let pairs =
                self.color(place, triangle).into_iter().zip(self.color(hit.place, hit.triangle));
            pairs.into_iter().any(|(a, b)| a.abs_diff(b) > SAME_COLOR)
        };
        (place, triangle) != (hit.place, hit.triangle)
            && show_together
            && (own.material != other.material
                || features & FEATURE_TEXTURES != 0
                || colors_differ())
    }

    /// Where a segment in the space of one surface's mesh passes through those that are wanted.
    fn hits(
        &self,
        from: usize,
        segment: Segment,
        is_wanted: impl Fn(&Surface) -> bool,
    ) -> Vec<Hit> {
        let world_from_mesh = self.surfaces[from].placed;
        let seen_from = |space: DAffine3| {
            let moved = space.inverse() * world_from_mesh;
            Segment {
                start: moved.transform_point3(segment.start.as_dvec3()).as_vec3a(),
                span: moved.transform_vector3(segment.span.as_dvec3()).as_vec3a(),
            }
        };
        let mut hits = Vec::new();
        self.instances.visit(seen_from(DAffine3::from_translation(self.origin)), &mut |surface| {
            let instance = self.surfaces[surface];
            if !is_wanted(instance) {
                return;
            }
            let segment = seen_from(instance.placed);
            self.meshlets[instance.mesh].visit(segment, &mut |meshlet| {
                let place = Place { surface, meshlet };
                for (triangle, corners @ [a, b, c]) in self.triangles(place).into_iter().enumerate()
                {
                    hits.extend(segment.crossing(corners).map(|along| {
                        let cosine = (b - a).cross(c - a).normalize().dot(segment.span.normalize());
                        Hit { place, triangle, along, cosine, length: segment.span.length() }
                    }));
                }
            });
        });
        hits
    }

    fn meshlet(&self, place: Place) -> (&BakedMesh, &BakedMeshlet) {
        let mesh = self.meshes[self.surfaces[place.surface].mesh];
        (mesh, &mesh.meshlets[place.meshlet])
    }

    fn triangles(&self, place: Place) -> Vec<[Vec3A; 3]> {
        let (mesh, meshlet) = self.meshlet(place);
        let positions = Vec::from_iter(mesh.vertices(meshlet).map(|it| Vec3A::from(it.position())));
        mesh.triangles(meshlet).map(|corners| corners.map(|corner| positions[corner])).collect()
    }

    /// The colour of the triangle's first corner.
    fn color(&self, place: Place, triangle: usize) -> [u8; 4] {
        let (mesh, meshlet) = self.meshlet(place);
        let corner = mesh.triangles(meshlet).nth(triangle).map_or(0, |corners| corners[0]);
        let vertex = mesh.vertices(meshlet).nth(corner);
        vertex.filter(|_| mesh.features & FEATURE_COLORS != 0).map_or([u8::MAX; 4], |it| it.color())
    }
}
