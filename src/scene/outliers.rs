//! Finds the few primitives that lie so far from the rest that a view of all would show nothing.
//!
//! Primitives are sorted into ever wider shells round the scene's core. Shells are then peeled
//! from the outside, until one holds something that belongs to the scene.

use glam::DVec3;
use rayon::prelude::*;

use super::{Instance, Pose, Scene, Topology, fringe::inner_box};
use crate::view::Bounds;

const SAMPLES: u64 = 4096;
/// The core of a scene leaves out one sample in this many, at each end of each axis.
const FRINGE: usize = 20;
/// Each shell reaches four times as far from the core as the one before. The last has no end.
const SHELLS: usize = 16;
/// Far-off surfaces belong to the scene if they would cover this share of a view of everything.
const NOTICEABLE_AREA: f64 = 1e-3;
/// A line's width, as a share of such a view.
const LINE_WIDTH: f64 = 2e-3;
/// Far-off points belong if they are this share of the scene, and the rest stays large enough to see.
const NOTICEABLE_POINTS: f64 = 0.02;
const LARGE_ENOUGH: f64 = 20.0;
/// What is this many times smaller than a view is a speck in it.
pub(super) const SPECK: f64 = 100.0;
/// A ground or a sky box has no more triangles than this.
const BACKDROP_PRIMITIVES: u64 = 64;

/// Some of a scene's primitives.
#[derive(Clone)]
pub(super) struct Shell {
    pub bounds: Bounds,
    /// Its points, lines and triangles.
    pub counts: [u64; 3],
    /// The instances that they belong to.
    pub instances: Vec<usize>,
    length: f64,
    area: f64,
}

type Shells = [Shell; SHELLS];

/// The box round the bulk of a scene, and the outliers; `None` if there are none. `boxes` has one
/// for each instance, empty to ignore it.
pub(super) fn trim(scene: &Scene, pose: &Pose, boxes: &[Bounds]) -> Option<(Bounds, Shell)> {
    let core = core_of(sample(scene, pose, boxes))?;
    let fences: [_; SHELLS - 1] =
        std::array::from_fn(|shell| core.grown(2.0 * core.radius() * 4f64.powi(shell as i32)));
    if boxes.iter().all(|&bounds| fences[0].contains(bounds)) {
        return None;
    }
    // In fixed runs, so that the sums are the same on any number of cores.
    const RUN: usize = 256;
    let sort_run = |(run, boxes): (usize, &[Bounds])| {
        let mut shells = [Shell::EMPTY; SHELLS];
        for (index, &bounds) in (run * RUN..).zip(boxes).filter(|(_, bounds)| !bounds.is_empty()) {
            sort_into(&mut shells, &fences, (scene, pose), index, bounds);
        }
        shells
    };
    let mut shells = [Shell::EMPTY; SHELLS];
    for run in boxes.par_chunks(RUN).enumerate().map(sort_run).collect::<Vec<_>>() {
        shells.iter_mut().zip(&run).for_each(|(shell, part)| shell.add(part));
    }

    let total = shells.iter().map(Shell::count).sum();
    let within =
        |end: usize| shells[..end].iter().fold(Bounds::EMPTY, |all, it| all.union(it.bounds));
    let last_kept =
        (1..SHELLS).rev().find(|&at| shells[at].belongs(within(at), total)).unwrap_or(0);
    let mut outliers = Shell::EMPTY;
    shells[last_kept + 1..].iter().for_each(|shell| outliers.add(shell));
    (outliers.count() > 0).then_some((within(last_kept + 1), outliers))
}

fn sort_into(
    shells: &mut Shells,
    fences: &[Bounds],
    (scene, pose): (&Scene, &Pose),
    index: usize,
    bounds: Bounds,
) {
    let instance = &scene.instances[index];
    let mesh = &scene.meshes[instance.mesh];
    let corners = mesh.topology.corners();
    if fences[0].contains(bounds) {
        shells[0].bounds = shells[0].bounds.union(bounds);
        shells[0].counts[corners - 1] += mesh.primitive_count() as u64;
        return;
    }
    let place = scene.vertex_placer(instance, pose);
    for primitive in mesh.indices.chunks_exact(corners) {
        let [a, b, c] = std::array::from_fn(|corner| place(primitive[corner % corners] as usize));
        let bounds = Bounds::from_iter([a, b, c]);
        let shell = &mut shells[fences.iter().take_while(|fence| !fence.contains(bounds)).count()];
        shell.bounds = shell.bounds.union(bounds);
        shell.counts[corners - 1] += 1;
        match mesh.topology {
            Topology::Points => {}
            Topology::Lines => shell.length += a.distance(b),
            Topology::Triangles => shell.area += (b - a).cross(c - a).length() / 2.0,
        }
        if shell.instances.last() != Some(&index) {
            shell.instances.push(index);
        }
    }
}

impl Shell {
    const EMPTY: Self = Self {
        bounds: Bounds::EMPTY,
        counts: [0; 3],
        instances: Vec::new(),
        length: 0.0,
        area: 0.0,
    };

    fn count(&self) -> u64 {
        self.counts.iter().sum()
    }

    fn add(&mut self, other: &Self) {
        self.bounds = self.bounds.union(other.bounds);
        self.counts = std::array::from_fn(|kind| self.counts[kind] + other.counts[kind]);
        self.instances.extend(&other.instances);
        self.length += other.length;
        self.area += other.area;
    }

    /// Whether a view of what lies `inside` it should widen to show it too.
    fn belongs(&self, inside: Bounds, total: u64) -> bool {
        let width = 2.0 * inside.union(self.bounds).radius();
        let widening = width / (2.0 * inside.radius());
        let area = self.area + self.length * LINE_WIDTH * width;
        let is_backdrop = self.count() <= BACKDROP_PRIMITIVES && widening > SPECK;
        inside.is_empty()
            || area > NOTICEABLE_AREA * width * width && !is_backdrop
            || self.counts[0] as f64 > NOTICEABLE_POINTS * total as f64 && widening < LARGE_ENOUGH
    }
}

/// Corners of primitives, spread evenly over all instances that have a box.
fn sample(scene: &Scene, pose: &Pose, boxes: &[Bounds]) -> Vec<DVec3> {
    let shown = || scene.instances.iter().zip(boxes).filter(|(_, bounds)| !bounds.is_empty());
    let corners = |instance: &Instance| &scene.meshes[instance.mesh].indices;
    let total: u64 = shown().map(|(instance, _)| corners(instance).len() as u64).sum();
    // Seeded and not evenly spaced, which could keep step with the rows of a scan.
    let mut random = fastrand::Rng::with_seed(0);
    let mut picks = match total {
        ..=SAMPLES => Vec::from_iter(0..total),
        _ => Vec::from_iter((0..SAMPLES).map(|_| random.u64(..total))),
    };
    picks.sort_unstable();
    let (mut points, mut first) = (Vec::new(), 0);
    for (instance, _) in shown() {
        let (corners, left) = (corners(instance), &picks[points.len()..]);
        let own = &left[..left.partition_point(|&pick| pick < first + corners.len() as u64)];
        if !own.is_empty() {
            let place = scene.vertex_placer(instance, pose);
            points.extend(own.iter().map(|&pick| place(corners[(pick - first) as usize] as usize)));
        }
        first += corners.len() as u64;
    }
    points
}

/// The box round most of the points; `None` if that has no size.
fn core_of(mut points: Vec<DVec3>) -> Option<Bounds> {
    // Scanners write one and the same point for every ray that met nothing.
    const MOST_COPIES: usize = 8;
    // Even a scene of few triangles has room in its fringe for the corners of a few.
    const LEAST_FRINGE: usize = 12;
    points.sort_unstable_by_key(|point| point.to_array().map(f64::to_bits));
    let kept = points.chunk_by(DVec3::eq).flat_map(|same| same.iter().take(MOST_COPIES));
    let points = Vec::from_iter(kept.copied());
    let fringe = (points.len() / FRINGE).max(LEAST_FRINGE).min(points.len() / 4);
    (!points.is_empty()).then(|| inner_box(&points, fringe)).filter(|core| core.min != core.max)
}
