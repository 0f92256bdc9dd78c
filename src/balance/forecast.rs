//! Turns the work of a finished frame into the cost map of the next view.

use glam::DVec2;

use super::{
    Landmark,
    cost_map::{CostMap, DensityGrid, Footprint},
    work::{self, AREA, COVERED, PerKind, TRIANGLES, Tally},
};
use crate::{
    timing::{FrameTiming, WorkGrid},
    view::{Projector, Rect, View},
};

/// How far a region's work reaches past its halo, in pixels: both sides of a cut draw the clusters
/// that straddle it, and shade the tiles that it divides.
pub const SEAM: u32 = 5;
/// A camera that turns further than this many radians has cut to another view.
const CUT_TURN: f64 = 0.4;
/// A camera has also cut if it moves by this fraction of its distance from what it shows.
const CUT_MOVE: f64 = 0.4;
/// Level of detail keeps a landmark from drawing many more triangles than this per pixel.
const MOST_TRIANGLES_PER_PIXEL: f64 = 4.0;

/// A landmark is painted as a square that reaches this part of its radius.
const SQUARE_IN_SPHERE: f64 = 0.8;

/// The part of a cell that one GPU drew. Costs are milliseconds on the fastest GPU.
struct CostPatch {
    footprint: Footprint,
    distance: f64,
    /// The cost of its triangles, which stays the same as it grows on screen.
    geometry_ms: f64,
    ms_per_pixel: f64,
}

/// The measured cost of one frame, cell by cell.
pub struct CostSurvey {
    pub view: View,
    patches: Vec<CostPatch>,
    /// The frame's work, and its cost on the fastest GPU.
    total: Tally,
    /// The mean distance of the covered pixels.
    distance: f64,
}

impl CostSurvey {
    /// `tallies` holds each region's work, with its cost on the fastest GPU.
    pub fn new(timing: &FrameTiming, tallies: &[Tally]) -> Self {
        let (view, grid) = (timing.view, WorkGrid::over(timing.view.size));
        let total = tallies.iter().copied().fold(Tally::default(), Tally::plus);
        let mut patches = Vec::with_capacity(2 * grid.cell_count());
        let mut distances = 0.0;
        for (region, tally) in timing.regions.iter().zip(tallies) {
            let (own, rates) = (region.region, tally.rates());
            let reach = own.with_halo(timing.halo + SEAM, view.size);
            for (row, columns, cells) in work::cell_rows(region, grid) {
                let y =
                    PatchExtent::of(row, grid, [own.y, own.bottom()], [reach.y, reach.bottom()]);
                for (column, cell) in columns.zip(cells).filter(|(_, c)| **c != Default::default())
                {
                    let x = PatchExtent::of(
                        column,
                        grid,
                        [own.x, own.right()],
                        [reach.x, reach.right()],
                    );
                    let footprint = Rect::between([x.start, y.start], [x.end, y.end]).into();
                    let distance = f64::from(cell.distance);
                    let counts = work::counts(cell);
                    distances += distance * counts[COVERED];
                    let counted_area = f64::from(x.counted * y.counted);
                    patches.push(CostPatch::new(footprint, distance, counts, &rates, counted_area));
                }
            }
        }
        Self { view, patches, total, distance: distances / total.counts[COVERED] }
    }

    /// Whether `view` is too far from the surveyed one for its cells to be carried over.
    pub fn is_cut_to(&self, view: &View) -> bool {
        let (from, to) = (self.view.camera, view.camera);
        let turn = from.world_from_view().z_axis.angle_between(to.world_from_view().z_axis);
        self.distance > 0.0
            && (turn > CUT_TURN || from.eye.distance(to.eye) > CUT_MOVE * self.distance)
    }

    pub fn forecast(&self, view: &View, landmarks: &[Landmark]) -> CostMap {
        let mut canvas = DensityGrid::new(view.size);
        canvas.paint(view.size.rect().into(), self.total.rates()[AREA]);
        let before: Vec<ProjectedLandmark> =
            ProjectedLandmark::of_all(landmarks, &self.view).collect();
        let triangles: f64 = before.iter().map(|seen| seen.triangles * seen.part_in_frame).sum();
        let ms_per_triangle = self.total.ms[TRIANGLES] / triangles.max(1.0);
        if self.is_cut_to(view) {
            let shading_ms = self.total.total_ms() - self.total.ms[TRIANGLES] - self.total.ms[AREA];
            let ms_per_covered = shading_ms / self.total.counts[COVERED];
            paint_landmarks(&mut canvas, view, landmarks, ms_per_triangle, ms_per_covered);
        } else {
            self.carry(&mut canvas, view);
            // Triangles that have come into the frame since were not counted.
            for (before, now) in before.iter().zip(ProjectedLandmark::of_all(landmarks, view)) {
                if now.part_in_frame > before.part_in_frame {
                    let new = 1.0 - before.part_in_frame / now.part_in_frame;
                    canvas.paint(now.footprint, new * ms_per_triangle * now.triangles_per_pixel());
                }
            }
        }
        canvas.finish()
    }

    /// Paints each patch where the surface that it showed now appears.
    fn carry(&self, canvas: &mut DensityGrid, view: &View) {
        let (from, to) = (self.view.projector(), view.projector());
        let [old, new] = [self.view.size, view.size].map(|size| Footprint::from(size.rect()));
        for patch in &self.patches {
            let Some(mut moved) = patch.moved(&from, &to, new.max / old.max) else { continue };
            let density = patch.ms_per_pixel + patch.geometry_ms / moved.area();
            let Footprint { min, max } = patch.footprint;
            let at_edge = [min.cmple(old.min), max.cmpge(old.max)];
            if (at_edge[0] | at_edge[1]).any() {
                // A surface that ran off the frame, such as a floor, goes on into the part exposed.
                canvas.paint(moved, density - patch.ms_per_pixel);
                moved.min = DVec2::select(at_edge[0], new.min, moved.min);
                moved.max = DVec2::select(at_edge[1], new.max, moved.max);
                canvas.paint(moved, patch.ms_per_pixel);
            } else {
                canvas.paint(moved, density);
            }
        }
    }
}

/// The cost map of a scene that has not been drawn yet, at a software device's rates.
pub fn first_guess(view: &View, landmarks: &[Landmark]) -> CostMap {
    let mut canvas = DensityGrid::new(view.size);
    canvas.paint(view.size.rect().into(), 3e-6);
    paint_landmarks(&mut canvas, view, landmarks, 25e-6, 50e-6);
    canvas.finish()
}

fn paint_landmarks(
    canvas: &mut DensityGrid,
    view: &View,
    landmarks: &[Landmark],
    ms_per_triangle: f64,
    ms_per_covered: f64,
) {
    let mut layers = DensityGrid::new(view.size);
    for sighting in
        ProjectedLandmark::of_all(landmarks, view).filter(|seen| seen.part_in_frame > 0.0)
    {
        canvas.paint(sighting.footprint, ms_per_triangle * sighting.triangles_per_pixel());
        layers.paint(sighting.footprint, 1.0);
    }
    // Every layer's triangles are drawn, but a pixel is shaded once.
    layers.paint_onto(canvas, |layers| ms_per_covered * layers.min(1.0));
}

/// A patch's extent along one axis.
struct PatchExtent {
    start: u32,
    end: u32,
    /// The length that its work was counted over: at the region's edge, that includes the seam.
    counted: u32,
}

impl PatchExtent {
    fn of(index: u32, grid: WorkGrid, own: [u32; 2], reach: [u32; 2]) -> Self {
        let (start, end) = ((index * grid.cell).max(own[0]), ((index + 1) * grid.cell).min(own[1]));
        let first = if start == own[0] { reach[0] } else { start };
        let last = if end == own[1] { reach[1] } else { end };
        Self { start, end, counted: last - first }
    }
}

impl CostPatch {
    fn new(
        footprint: Footprint,
        distance: f64,
        counts: PerKind,
        rates: &PerKind,
        counted_area: f64,
    ) -> Self {
        let geometry_ms = counts[TRIANGLES] * rates[TRIANGLES];
        let per_pixel = 1.0 / counted_area;
        Self {
            footprint,
            distance,
            geometry_ms: geometry_ms * per_pixel * footprint.area(),
            ms_per_pixel: (work::dot(&counts, rates) - geometry_ms) * per_pixel,
        }
    }

    /// Its footprint in another view, unless it is behind the eye.
    /// With no distance it keeps its place, in a frame `resized` by that factor.
    fn moved(&self, from: &Projector, to: &Projector, resized: DVec2) -> Option<Footprint> {
        let Footprint { min, max } = self.footprint;
        if self.distance <= 0.0 {
            return Some(Footprint { min: min * resized, max: max * resized });
        }
        let (center, distance) = to.project(from.unproject((min + max) / 2.0, self.distance));
        let growth = to.pixels_per_unit(distance) / from.pixels_per_unit(self.distance);
        (growth > 0.0).then(|| Footprint::around(center, (max - min) * growth / 2.0))
    }
}

/// A landmark as one view shows it.
struct ProjectedLandmark {
    footprint: Footprint,
    triangles: f64,
    part_in_frame: f64,
}

impl ProjectedLandmark {
    fn of_all(landmarks: &[Landmark], view: &View) -> impl Iterator<Item = Self> {
        let (projector, frame) = (view.projector(), Footprint::from(view.size.rect()));
        let back = view.camera.world_from_view().z_axis;
        landmarks.iter().map(move |&Landmark { center, radius, triangles }| {
            // A sphere that reaches behind the eye is taken to lie just in front of it.
            let (mut pixel, distance) = projector.project(center);
            if distance < radius {
                pixel = projector.project(center - back * (radius - distance)).0;
            }
            let reach = SQUARE_IN_SPHERE * radius * projector.pixels_per_unit(distance.max(radius));
            let footprint = Footprint::around(pixel, DVec2::splat(reach.max(0.5)));
            let in_frame = if distance > -radius { footprint.within(frame).area() } else { 0.0 };
            let triangles = triangles.min(MOST_TRIANGLES_PER_PIXEL * footprint.area());
            Self { footprint, triangles, part_in_frame: in_frame / footprint.area() }
        })
    }

    fn triangles_per_pixel(&self) -> f64 {
        self.triangles / self.footprint.area()
    }
}
