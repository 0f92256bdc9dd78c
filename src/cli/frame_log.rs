//! `bench --csv`: a row for each timed frame of each run.

use std::{fmt::Write, time::Instant};

use crate::{
    span::{Activity, ms_between, ms_in},
    table::safe_cell,
    timing::{FrameTiming, Pass, RegionTiming},
};

pub struct FrameLog {
    scene: String,
    /// Each row is kept with the number of GPUs that it has cells for.
    rows: Vec<(String, usize)>,
}

impl FrameLog {
    pub fn new(scene: &str) -> Self {
        Self { scene: safe_cell(scene).into_owned(), rows: Vec::new() }
    }

    /// `start` is when the frame before the first was assembled.
    pub fn add_run(&mut self, label: &str, mut start: Instant, frames: &[FrameTiming]) {
        for frame in frames {
            let mut row = format!("{},{},{}", self.scene, safe_cell(label), frame.frame);
            let frame_ms =
                ms_between(std::mem::replace(&mut start, frame.assembled), frame.assembled);
            let compose_ms = ms_in(&frame.spans, Activity::Compose);
            for value in [frame_ms, frame.latency_ms(), compose_ms, frame.balance()] {
                let _ = write!(row, ",{value:.4}");
            }
            let gpu_count = frame.regions.iter().map(|region| region.gpu + 1).max().unwrap_or(0);
            for gpu in 0..gpu_count {
                match frame.regions.iter().find(|region| region.gpu == gpu) {
                    Some(region) => {
                        row.extend(gpu_values(frame, region).map(|value| format!(",{value:.4}")))
                    }
                    None => row.extend(gpu_columns().map(|_| ',')),
                }
            }
            self.rows.push((row, gpu_count));
        }
    }

    pub fn to_csv(&self) -> String {
        let most = self.rows.iter().map(|&(_, gpu_count)| gpu_count).max().unwrap_or(0);
        let mut text = "scene,run,frame,frame_ms,latency_ms,compose_ms,balance".to_owned();
        text.extend(
            (0..most).flat_map(|gpu| gpu_columns().map(move |name| format!(",gpu{gpu}_{name}"))),
        );
        let width = gpu_columns().count();
        for (row, gpu_count) in &self.rows {
            let _ = write!(text, "\n{row}{}", ",".repeat(width * (most - gpu_count)));
        }
        text + "\n"
    }
}

fn gpu_columns() -> impl Iterator<Item = String> {
    let times = ["draw", "copy"].into_iter().chain(Pass::ALL.map(Pass::name));
    ["share".to_owned()].into_iter().chain(times.map(|name| format!("{name}_ms")))
}

fn gpu_values(frame: &FrameTiming, region: &RegionTiming) -> impl Iterator<Item = f64> {
    let passes = Pass::ALL.map(|pass| region.passes[pass]);
    [frame.share_of(region), region.draw_ms(), region.copy_ms].into_iter().chain(passes)
}
