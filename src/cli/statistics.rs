//! Sums up the timings of a run of frames.

use std::{collections::BTreeMap, time::Instant};

use crate::{
    render::Raster,
    span::{Activity, ms_in},
    split::{Engine, LinkKind},
    timing::{FrameTiming, Pass, RegionTiming, median, percentile},
};
use serde::Serialize;

use super::output;

#[derive(Serialize)]
pub struct Statistics {
    pub mode: String,
    pub balancer: String,
    /// `real GPUs`, `software devices` or `projected`.
    pub measured_on: &'static str,
    pub projected: bool,
    pub frames: usize,
    pub fps: f64,
    pub frame_ms: Spread,
    pub latency_ms: Spread,
    pub balance: Balance,
    /// What the scene takes on each GPU, without the buffers that frames are drawn in.
    pub scene_bytes: u64,
    pub gpus: Vec<GpuShare>,
}

#[derive(Serialize)]
pub struct Spread {
    pub median: f64,
    pub p99: f64,
}

#[derive(Serialize)]
pub struct Balance {
    pub median: f64,
    pub p5: f64,
    pub frames: Vec<f64>,
}

/// Times are medians over the frames that the GPU took part in.
#[derive(Serialize)]
pub struct GpuShare {
    name: String,
    link: LinkKind,
    raster: Raster,
    busy_ms: f64,
    /// Its own thread's work, and its share of splitting frames and learning from them.
    cpu_ms: f64,
    /// The triangles, lines, points and particles that culling left.
    primitives: u64,
    memory_bytes: u64,
    /// This GPU's fraction of all the pixels drawn.
    share: f64,
    passes: BTreeMap<&'static str, f64>,
}

impl Spread {
    fn of(values: impl Iterator<Item = f64> + Clone) -> Self {
        Self { median: median(values.clone()), p99: percentile(values, 0.99) }
    }
}

impl Statistics {
    /// `start` is when the frame before the first was assembled. `speeds` marks a projection.
    pub fn new(
        engine: &Engine,
        speeds: Option<&[f64]>,
        start: Instant,
        frames: &[FrameTiming],
    ) -> Self {
        let ends = || frames.iter().map(|frame| frame.assembled);
        let intervals = ends()
            .zip([start].into_iter().chain(ends()))
            .map(|(end, before)| (end - before).as_secs_f64() * 1e3);
        let balances: Vec<_> = frames.iter().map(FrameTiming::balance).collect();
        let real = engine.gpus();
        let gpu = |position: usize| {
            let status = &real[if speeds.is_some() { 0 } else { position }];
            let name = match speeds {
                Some(speeds) => {
                    format!("{} x {} (projected)", speeds[position], status.adapter.name)
                }
                None => status.adapter.name.clone(),
            };
            GpuShare::new(name, status.link.kind, engine.raster(), frames, position)
        };
        let is_software = real.iter().any(|gpu| gpu.adapter.kind == crate::gpu::AdapterKind::Cpu);
        Self {
            mode: engine.schedule().mode().to_string(),
            balancer: engine.schedule().strategy().to_string(),
            measured_on: match speeds {
                Some(_) => "projected",
                None if is_software => "software devices",
                None => "real GPUs",
            },
            projected: speeds.is_some(),
            frames: frames.len(),
            fps: 1e3 * frames.len() as f64 / intervals.clone().sum::<f64>(),
            frame_ms: Spread::of(intervals),
            latency_ms: Spread::of(frames.iter().map(FrameTiming::latency_ms)),
            balance: Balance {
                median: median(balances.clone()),
                p5: percentile(balances.clone(), 0.05),
                frames: balances,
            },
            scene_bytes: engine.scene_bytes(),
            gpus: (0..speeds.map_or(real.len(), <[f64]>::len)).map(gpu).collect(),
        }
    }

    /// Each GPU's times, by pass.
    pub fn gpu_table(&self) -> String {
        let ran = |name: &&str| self.gpus.iter().any(|gpu| gpu.passes.contains_key(name));
        let columns: Vec<_> =
            Pass::ALL.map(Pass::name).into_iter().chain(["copy", "compose"]).filter(ran).collect();
        let header = ["GPU", "link", "share", "busy ms", "CPU ms"]
            .iter()
            .chain(&columns)
            .chain(&["name"])
            .map(|&name| name.to_owned());
        let row = |(position, gpu): (usize, &GpuShare)| {
            let lead = [
                position.to_string(),
                gpu.link.to_string(),
                format!("{:.0}%", 100.0 * gpu.share),
                format!("{:.2}", gpu.busy_ms),
                format!("{:.2}", gpu.cpu_ms),
            ];
            let times =
                columns.iter().map(|name| format!("{:.2}", gpu.passes.get(name).unwrap_or(&0.0)));
            lead.into_iter().chain(times).chain([gpu.name.clone()]).collect()
        };
        output::table(&Vec::from_iter(
            [header.collect()].into_iter().chain(self.gpus.iter().enumerate().map(row)),
        ))
    }
}

impl GpuShare {
    fn new(
        name: String,
        link: LinkKind,
        raster: Raster,
        frames: &[FrameTiming],
        position: usize,
    ) -> Self {
        let regions = || {
            frames.iter().flat_map(|frame| &frame.regions).filter(|region| region.gpu == position)
        };
        let typical = |part: &dyn Fn(&RegionTiming) -> f64| median(regions().map(part));
        let passes = Pass::ALL.map(|pass| (pass.name(), typical(&|region| region.passes[pass])));
        let transfers = [
            ("copy", typical(&|region| region.copy_ms)),
            ("compose", typical(&|region| region.compose_ms)),
        ];
        let shared = |frame: &FrameTiming| {
            let own = [Activity::Submit, Activity::Learn].map(|it| ms_in(&frame.spans, it));
            own.iter().sum::<f64>() / frame.regions.len() as f64
        };
        let all_pixels: u64 = frames.iter().map(|frame| frame.view.size.area()).sum();
        Self {
            name,
            link,
            raster,
            busy_ms: typical(&RegionTiming::busy_ms),
            cpu_ms: typical(&RegionTiming::cpu_ms) + median(frames.iter().map(shared)),
            primitives: typical(&|region| region.primitives() as f64) as u64,
            memory_bytes: regions().map(|region| region.allocated_bytes).max().unwrap_or(0),
            share: regions().map(|region| region.region.area()).sum::<u64>() as f64
                / all_pixels as f64,
            passes: passes.into_iter().chain(transfers).filter(|&(_, ms)| ms > 0.0).collect(),
        }
    }
}
