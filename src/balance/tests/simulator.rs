//! A seeded stand-in for a renderer: statues of spheres on a floor, drawn by GPUs that are unequal,
//! noisy and late to report. The tests and the benchmark share it.

use std::{collections::VecDeque, f64::consts::TAU, time::Instant};

use glam::{DVec2, DVec3};

use crate::{
    balance::{Landmark, Mode, Pacer, Schedule, Strategy},
    timing::{CellWork, FrameTiming, Pass, RegionTiming, WorkGrid, percentile},
    view::{Camera, Projection, Rect, Size, View},
};

/// The frame at which [`tour`] jumps to another view.
pub const CUT: usize = 120;
const CLUSTER_RADIUS: f64 = 0.07;
const FLOOR_RADIUS: f64 = 11.0;

/// Circles the statues while looking from side to side, with one cut.
pub fn tour(frame: usize) -> Camera {
    let t = frame as f64 / 60.0;
    let (angle, distance, height) =
        if frame < CUT { (0.4 * t, 15.0 - t, 4.0) } else { (3.5 - 0.3 * t, 8.0 + t, 2.0 + t) };
    Camera {
        eye: DVec3::new(distance * angle.sin(), height, distance * angle.cos()),
        target: DVec3::new(3.0 * (1.5 * t).sin(), 1.2, 0.0),
        up: DVec3::Y,
        projection: Projection::default(),
    }
}

pub fn still(_frame: usize) -> Camera {
    tour(0)
}

pub struct Random(pub u64);

impl Random {
    pub fn between(&mut self, low: f64, high: f64) -> f64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        low + (high - low) * (self.0 >> 11) as f64 / (1u64 << 53) as f64
    }

    /// A factor near 1, with this standard deviation.
    fn noise(&mut self, deviation: f64) -> f64 {
        1.0 + deviation * (0..3).map(|_| self.between(-1.0, 1.0)).sum::<f64>()
    }
}

struct Ball {
    center: DVec3,
    radius: f64,
    clusters: Vec<DVec3>,
    /// How costly its triangles and its material are. No counter shows these.
    raster_cost: f64,
    shade_cost: f64,
}

fn statues(random: &mut Random) -> Vec<Ball> {
    let mut balls = Vec::new();
    for _ in 0..12 {
        let (x, z) = (random.between(-6.0, 6.0), random.between(-4.0, 4.0));
        let (raster_cost, shade_cost) = (random.between(0.85, 1.15), random.between(0.8, 1.4));
        let (detail, mut y) = (random.between(100.0, 1200.0), 0.0);
        for _ in 0..3 {
            let radius = random.between(0.3, 0.8);
            let center = DVec3::new(x, y + radius, z);
            let on_surface = |_| {
                let (up, angle) = (random.between(-1.0, 1.0), random.between(0.0, TAU));
                let around = DVec2::from_angle(angle) * (1.0 - up * up).sqrt();
                center + radius * DVec3::new(around.x, up, around.y)
            };
            let clusters = (0..(detail * radius) as usize).map(on_surface).collect();
            balls.push(Ball { center, radius, clusters, raster_cost, shade_cost });
            y += 1.6 * radius;
        }
    }
    balls
}

/// What a view shows: each cluster's centre, radius and cost, and each tile's distance and cost.
struct Picture {
    clusters: Vec<(DVec2, f64, f64)>,
    tiles: Vec<(f64, f64)>,
    columns: u32,
}

impl Picture {
    fn of(balls: &[Ball], view: &View) -> Self {
        let (projector, eye) = (view.projector(), view.camera.eye);
        let (columns, rows) = (view.size.width.div_ceil(8), view.size.height.div_ceil(8));
        let center = |x: u32, y: u32| DVec2::new(x.into(), y.into()) * 8.0 + 4.0;
        let floor = |tile| {
            let ray = projector.unproject(center(tile % columns, tile / columns), 1.0) - eye;
            let distance = -eye.y / ray.y;
            let hit = distance > 0.0 && (eye + ray * distance).length() < FLOOR_RADIUS;
            if hit { (distance, 0.8) } else { (f64::INFINITY, 0.0) }
        };
        let mut tiles: Vec<(f64, f64)> = (0..columns * rows).map(floor).collect();
        let mut clusters = Vec::new();
        for ball in balls {
            let (middle, distance) = projector.project(ball.center);
            if distance < 2.0 * ball.radius {
                continue;
            }
            let scale = projector.pixels_per_unit(distance);
            let cluster = |&at| (projector.project(at).0, CLUSTER_RADIUS * scale, ball.raster_cost);
            clusters.extend(ball.clusters.iter().map(cluster));
            let (radius, near) = (ball.radius * scale, distance - ball.radius);
            let [min, max] = [-radius, radius + 8.0].map(|r| ((middle + r) / 8.0).as_uvec2());
            for y in min.y..max.y.min(rows) {
                for x in min.x..max.x.min(columns) {
                    let tile = &mut tiles[(y * columns + x) as usize];
                    if center(x, y).distance(middle) < radius && near < tile.0 {
                        *tile = (near, ball.shade_cost);
                    }
                }
            }
        }
        Self { clusters, tiles, columns }
    }

    /// The work of a region, and its noiseless times on a software device.
    fn draw(&self, region: Rect, frame: Size, halo: u32) -> RegionTiming {
        let (grid, drawn) = (WorkGrid::over(frame), region.with_halo(halo, frame));
        let work = vec![CellWork::default(); grid.cell_count()];
        let mut timing = RegionTiming { region, work, ..Default::default() };
        let cell = |x: u32, y: u32| {
            let x = x.clamp(region.x, region.right() - 1) / grid.cell;
            (y.clamp(region.y, region.bottom() - 1) / grid.cell * grid.columns + x) as usize
        };
        let min = DVec2::new(drawn.x.into(), drawn.y.into());
        let max = DVec2::new(drawn.right().into(), drawn.bottom().into());
        for &(center, radius, cost) in &self.clusters {
            if (center + radius).cmpgt(min).all() && (center - radius).cmplt(max).all() {
                let work = &mut timing.work[cell(center.x as u32, center.y as u32)];
                work.clusters += 1;
                work.triangles += 128;
                timing.passes[Pass::Raster] += 128.0 * 25e-6 * cost;
            }
        }
        for y in (drawn.y / 8 * 8..drawn.bottom()).step_by(8) {
            for x in (drawn.x / 8 * 8..drawn.right()).step_by(8) {
                let (distance, cost) = self.tiles[(y / 8 * self.columns + x / 8) as usize];
                timing.passes[Pass::Tiles] += 64.0 * 2e-6;
                if distance.is_finite() {
                    let pixels = Rect { x, y, width: 8, height: 8 }.intersect(drawn).area() as u32;
                    let (work, distance) = (&mut timing.work[cell(x, y)], distance as f32);
                    work.distance =
                        if work.pixels == 0 { distance } else { work.distance.min(distance) };
                    work.pixels += pixels;
                    work.lights += 3 * pixels;
                    work.large_tiles += 1;
                    timing.passes[Pass::Shade] += 64.0 * 45e-6 * cost;
                    timing.passes[Pass::RasterLarge] += 64.0 * 9e-6;
                }
            }
        }
        timing
    }
}

/// A frame that was drawn, and when it was submitted and shown, in milliseconds.
pub struct Shown {
    pub timing: FrameTiming,
    pub submitted: f64,
    pub shown: f64,
}

/// GPUs with a queue each, behind a schedule.
pub struct Rig {
    pub schedule: Schedule,
    pub size: Size,
    pub halo: u32,
    pub speeds: Vec<f64>,
    /// Scales the work of a frame, but not its fixed costs.
    pub load: f64,
    /// By GPU.
    pub animate_ms: Vec<f64>,
    pub copy_ms_per_frame: f64,
    /// The standard deviation of a region's time, as a part of it.
    pub noise: f64,
    pub counts_work: bool,
    pub paced: bool,
    /// The most frames that any GPU has had outstanding.
    pub longest_queue: usize,
    balls: Vec<Ball>,
    random: Random,
    pacer: Pacer,
    in_flight: VecDeque<Shown>,
    free_at: Vec<f64>,
    now: f64,
    ready: f64,
    frame: u64,
}

impl Rig {
    pub fn new(speeds: &[f64], mode: Mode, strategy: Strategy, may_rest: bool) -> Self {
        let mut random = Random(7);
        let balls = statues(&mut random);
        let mut rig = Self {
            schedule: Schedule::new(speeds.len(), mode, strategy, may_rest),
            size: Size::new(1280, 720),
            halo: 0,
            speeds: speeds.to_vec(),
            load: 1.0,
            animate_ms: vec![0.0; speeds.len()],
            copy_ms_per_frame: 0.3,
            noise: 0.01,
            counts_work: true,
            paced: true,
            longest_queue: 0,
            balls,
            random,
            pacer: Pacer::default(),
            in_flight: VecDeque::new(),
            free_at: vec![0.0; speeds.len()],
            now: 0.0,
            ready: 0.0,
            frame: 0,
        };
        rig.schedule.set_landmarks(rig.landmarks());
        rig
    }

    pub fn landmarks(&self) -> Vec<Landmark> {
        let landmark = |ball: &Ball| Landmark {
            center: ball.center,
            radius: ball.radius,
            triangles: 128.0 * ball.clusters.len() as f64,
        };
        let floor = Landmark { center: DVec3::ZERO, radius: FLOOR_RADIUS, triangles: 64.0 };
        self.balls.iter().map(landmark).chain([floor]).collect()
    }

    pub fn calibrated(mut self) -> Self {
        let time = |speed| 60.0 * self.load * self.random.noise(self.noise) / speed;
        let times: Vec<f64> = self.speeds.iter().map(time).collect();
        self.schedule.calibrate(&times);
        self
    }

    /// Draws until `frames` more have been shown. `camera` takes a frame's number.
    pub fn run(&mut self, frames: usize, camera: impl Fn(usize) -> Camera) -> Run {
        let mut picture: Option<(View, Picture)> = None;
        let show = |_| {
            while self.in_flight.len() < self.schedule.frames_in_flight() {
                let view = View { size: self.size, camera: camera(self.frame as usize), time: 0.0 };
                picture.take_if(|(shown, _)| *shown != view);
                let new = || (view, Picture::of(&self.balls, &view));
                self.submit(view, &picture.get_or_insert_with(new).1);
            }
            let frame = self.in_flight.pop_front().expect("frames are in flight");
            self.now = frame.shown;
            self.schedule.observe(&frame.timing);
            frame
        };
        Run((0..frames).map(show).collect())
    }

    fn submit(&mut self, view: View, picture: &Picture) {
        let plan = self.schedule.plan(self.frame, &view, self.halo).unwrap();
        let regions: Vec<_> = plan.iter().map(|&(gpu, r)| self.draw(gpu, r, picture)).collect();
        for region @ &RegionTiming { gpu, .. } in &regions {
            self.free_at[gpu] = self.free_at[gpu].max(self.now) + region.busy_ms();
            self.ready = self.ready.max(self.free_at[gpu]);
            let earlier = self.in_flight.iter().flat_map(|frame| &frame.timing.regions);
            self.longest_queue =
                self.longest_queue.max(1 + earlier.filter(|r| r.gpu == gpu).count());
        }
        let paced = 1e3 * self.pacer.show_at(self.ready / 1e3, self.schedule.frames_in_flight());
        let (frame, halo, unused) = (self.frame, self.halo, Instant::now());
        self.in_flight.push_back(Shown {
            timing: FrameTiming {
                frame,
                view,
                halo,
                regions,
                submitted: unused,
                assembled: unused,
                spans: Vec::new(),
            },
            submitted: self.now,
            shown: if self.paced { paced } else { self.ready },
        });
        self.frame += 1;
    }

    fn draw(&mut self, gpu: usize, region: Rect, picture: &Picture) -> RegionTiming {
        let mut timing = RegionTiming { gpu, ..picture.draw(region, self.size, self.halo) };
        timing.passes = timing.passes.scaled(self.load);
        // Each pass also costs a little to start, which its time does not tell apart.
        for pass in [Pass::Cull, Pass::Raster, Pass::RasterLarge, Pass::Tiles, Pass::Shade] {
            timing.passes[pass] += 0.02;
        }
        timing.passes[Pass::Animate] = self.animate_ms[gpu];
        timing.passes = timing.passes.scaled(self.random.noise(self.noise) / self.speeds[gpu]);
        match gpu {
            0 => timing.compose_ms = 0.2,
            _ => {
                timing.copy_ms =
                    self.copy_ms_per_frame * region.area() as f64 / self.size.area() as f64
            }
        }
        if !self.counts_work {
            timing.work.clear();
        }
        timing
    }
}

pub struct Run(pub Vec<Shown>);

impl Run {
    pub fn after(mut self, frames: usize) -> Self {
        Self(self.0.split_off(frames))
    }

    pub fn fps(&self) -> f64 {
        1e3 * self.intervals().count() as f64 / self.intervals().sum::<f64>()
    }

    pub fn balance(&self, fraction: f64) -> f64 {
        percentile(self.0.iter().map(|frame| frame.timing.balance()), fraction)
    }

    /// The 99th-percentile interval between frames, over the median.
    pub fn jitter(&self) -> f64 {
        percentile(self.intervals(), 0.99) / percentile(self.intervals(), 0.5)
    }

    pub fn latency_ms(&self) -> f64 {
        percentile(self.0.iter().map(|frame| frame.shown - frame.submitted), 0.5)
    }

    fn intervals(&self) -> impl Iterator<Item = f64> {
        self.0.windows(2).map(|pair| pair[1].shown - pair[0].shown)
    }
}
