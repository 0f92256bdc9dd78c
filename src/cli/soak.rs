//! `splitframe soak`: many small frames with random changes between them, watching memory.

use std::sync::Arc;

use crate::{
    balance::{Mode, Strategy},
    render::PackedScene,
    split::{Engine, Script, count_of_gpus},
    view::Size,
};
use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use indicatif::HumanBytes;
use serde::Serialize;

use super::{
    args::{SceneArgs, SplitArgs},
    output,
};

const LARGEST_FRAME: Size = Size::new(128, 96);
const DEFAULT_TRIANGLES: u64 = 2000;
/// Memory is read after each round, always in the same state.
const ROUNDS: u64 = 16;
const MOST_FRAMES_UNCHANGED: u64 = 12;
/// Allocators keep some of what is freed, and links keep spare buffers.
const HOST_SLACK: u64 = 8 << 20;
const GPU_SLACK: u64 = 256 << 10;

#[derive(clap::Args)]
#[command(
    after_help = "Frames have random sizes up to --size, which is 128x96 by default. With no \
                        scene, it draws demo:statues with 2000 triangles."
)]
pub struct Args {
    /// How many frames to draw
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u64).range(2 * ROUNDS..=1 << 40))]
    frames: u64,
    /// Picks the changes
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    split: SplitArgs,
}

#[derive(Default, Serialize)]
struct SoakReport {
    frames: u64,
    switches: u64,
    resizes: u64,
    reloads: u64,
    /// The memory in use after each round.
    host_bytes: Vec<u64>,
    gpu_bytes: Vec<u64>,
}

struct Soak {
    engine: Engine,
    scene: Arc<PackedScene>,
    script: Script,
    largest: Size,
    size: Size,
    rng: Rng,
    report: SoakReport,
}

pub fn run(mut args: Args) -> Result<()> {
    if args.scene.scenes.is_empty() {
        args.scene.count.get_or_insert(DEFAULT_TRIANGLES);
    }
    let (scene, script) = args.scene.load()?;
    let mut engine = Engine::new(args.split.options())?;
    engine.load(scene.clone())?;
    let largest = args.scene.size.unwrap_or(LARGEST_FRAME);
    let (rng, report) = (Rng::with_seed(args.seed), SoakReport::default());
    let mut soak = Soak { engine, scene, script, largest, size: largest, rng, report };

    let progress = output::progress_bar(args.frames);
    for round in 1..=ROUNDS {
        // The reading takes the round's last frame.
        let end = args.frames * round / ROUNDS - 1;
        while soak.report.frames < end {
            soak.change()?;
            let count = soak.rng.u64(1..=MOST_FRAMES_UNCHANGED).min(end - soak.report.frames);
            (0..count).try_for_each(|_| soak.submit())?;
            progress.set_position(soak.report.frames);
        }
        soak.read_memory()?;
    }
    drop(progress);

    let Soak { engine, report, .. } = soak;
    let memories =
        [("host", &report.host_bytes, HOST_SLACK), ("GPU", &report.gpu_bytes, GPU_SLACK)];
    if args.json {
        output::print_json(&report)?;
    } else {
        let SoakReport { frames, switches, resizes, reloads, .. } = report;
        output::print(&format!(
            "{frames} frames on {}: {switches} mode switches, {resizes} resizes, {reloads} reloads",
            count_of_gpus(engine.gpus().len())
        ))?;
        for (name, readings, _) in memories {
            let [early, late] = early_and_late(readings).map(HumanBytes);
            output::print(&format!("{name} memory: {early} after warming up, {late} at the end"))?;
        }
    }
    for (name, readings, slack) in memories {
        let [early, late] = early_and_late(readings);
        ensure!(
            late <= early + slack,
            "{name} memory grew by {}; please report this, with the output of `splitframe gpus`",
            HumanBytes(late - early)
        );
    }
    Ok(())
}

impl Soak {
    /// Frames are still in flight, as they are when a user makes these changes.
    fn change(&mut self) -> Result<()> {
        match self.rng.u32(..5) {
            0 | 1 => {
                self.engine.set_mode(Mode::ALL[self.rng.usize(..Mode::ALL.len())]);
                self.engine.set_strategy(Strategy::ALL[self.rng.usize(..Strategy::ALL.len())]);
                self.report.switches += 1;
            }
            2 | 3 => {
                let Size { width, height } = self.largest;
                self.size = Size::new(self.rng.u32(1..=width), self.rng.u32(1..=height));
                self.report.resizes += 1;
            }
            _ => self.reload()?,
        }
        Ok(())
    }

    /// The frames that this drops do not count.
    fn reload(&mut self) -> Result<()> {
        self.report.frames -= self.engine.frames_in_flight() as u64;
        self.report.reloads += 1;
        self.engine.load(self.scene.clone())
    }

    fn submit(&mut self) -> Result<()> {
        while !self.engine.has_room() {
            self.engine.next_frame(true)?;
        }
        self.report.frames += 1;
        self.engine.submit(&self.script.request(self.size, self.report.frames as f64 / 60.0))
    }

    fn read_memory(&mut self) -> Result<()> {
        while self.engine.frames_in_flight() > 0 {
            self.engine.next_frame(true)?;
        }
        self.engine.set_mode(Mode::Sfr);
        self.engine.set_strategy(Strategy::Even);
        self.reload()?;
        self.engine.render(&self.script.request(self.largest, 0.0))?;
        self.report.frames += 1;
        let host = memory_stats::memory_stats().context("the system does not report memory use")?;
        self.report.host_bytes.push(host.physical_mem as u64);
        self.report.gpu_bytes.push(self.engine.allocated_bytes().iter().sum());
        Ok(())
    }
}

/// The most in the second quarter of the run, and the least in the last. Only steady growth puts
/// the second above the first.
fn early_and_late(readings: &[u64]) -> [u64; 2] {
    let quarter = readings.len() / 4;
    [readings[quarter..2 * quarter].iter().max(), readings[3 * quarter..].iter().min()]
        .map(|reading| reading.copied().unwrap_or(0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_leak_shows_but_warming_up_and_noise_do_not() {
        assert_eq!(early_and_late(&[1, 2, 3, 4, 5, 6, 7, 8]), [4, 7]);
        assert_eq!(early_and_late(&[1, 3, 5, 6, 5, 9, 9, 5]), [6, 5]);
    }
}
