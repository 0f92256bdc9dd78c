//! `splitframe bench`: times a run of frames, or compares several.

use std::{path::PathBuf, time::Instant};

use crate::{
    balance::{Mode, Strategy},
    gpu::Selection,
    split::{Engine, Extrapolation, Script, count_of_gpus},
    timing::{FrameTiming, RegionTiming},
};
use anyhow::Result;
use serde::Serialize;

use super::{
    args::{FrameArgs, GPUS_HELP, PipelineArgs, SceneArgs, TraceArgs, within},
    chart::{self, Bar},
    frame_log::FrameLog,
    output,
    statistics::Statistics,
};

const DEFAULT_FRAMES: u64 = 120;
/// This many frames let shaders compile, lists grow and the split settle.
const WARM_UP_FRAMES: usize = 8;

#[derive(clap::Args)]
#[command(
    after_help = "Give --gpus or --project several times, or lists of modes and balancers, to \
                        compare every combination. Speed-ups are relative to the first."
)]
pub struct Args {
    /// Print one JSON object: the first run, with all of them under "runs"
    #[arg(long)]
    json: bool,
    /// Also draw the runs' frame rates into an SVG file
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    frames: FrameArgs,
    #[arg(long, default_value = "auto", help = GPUS_HELP, help_heading = "GPUs")]
    gpus: Vec<Selection>,
    #[arg(long, value_enum, value_delimiter = ',', default_value = "sfr", help_heading = "GPUs")]
    mode: Vec<Mode>,
    #[arg(
        long,
        value_enum,
        value_delimiter = ',',
        default_value = "predictive",
        help_heading = "GPUs"
    )]
    balancer: Vec<Strategy>,
    /// Draw each region in turn on one GPU, and report what this many would reach: a count such
    /// as 8, or speeds such as 1,1,0.5
    #[arg(long, value_name = "SPEEDS", value_parser = speeds, help_heading = "GPUs")]
    project: Vec<Speeds>,
    #[command(flatten)]
    pipeline: PipelineArgs,
    /// Write a row of times for every frame of every run
    #[arg(long, value_name = "FILE", help_heading = "Profiling")]
    csv: Option<PathBuf>,
    #[command(flatten)]
    trace: TraceArgs,
}

#[derive(Clone)]
struct Speeds(Vec<f64>);

#[derive(Serialize)]
struct BenchRun {
    label: String,
    speedup: f64,
    #[serde(flatten)]
    statistics: Statistics,
}

#[derive(Serialize)]
struct BenchReport<'a> {
    #[serde(flatten)]
    first: &'a BenchRun,
    runs: &'a [BenchRun],
}

pub fn run(args: Args) -> Result<()> {
    args.trace.check(&args.scene, args.chart.iter().chain(&args.csv).cloned())?;
    for file in args.chart.iter().chain(&args.csv) {
        output::check_writable(file, &args.scene.sources())?;
    }
    let (scene, script) = args.scene.load()?;
    args.chart.iter().chain(&args.csv).try_for_each(|file| output::check_not_input(file))?;
    let (mut trace, mut log) =
        (args.trace.create(&args.scene)?, FrameLog::new(&args.scene.title()));
    let mut projections: Vec<_> = args.project.iter().map(|speeds| Some(&speeds.0[..])).collect();
    projections.extend(projections.is_empty().then_some(None));
    let mut runs: Vec<BenchRun> = Vec::new();
    for gpus in &args.gpus {
        let mut engine = Engine::new(args.pipeline.options(gpus))?;
        engine.load(scene.clone())?;
        for &speeds in &projections {
            for (&mode, &strategy) in args
                .mode
                .iter()
                .flat_map(|mode| args.balancer.iter().map(move |strategy| (mode, strategy)))
            {
                engine.set_mode(mode);
                engine.set_strategy(strategy);
                let machine = speeds.map_or(gpus.to_string(), |speeds| {
                    format!("{} projected", count_of_gpus(speeds.len()))
                });
                let label = format!("{machine}, {mode}, {strategy}");
                let (start, timings) = measure(&args, &script, &mut engine, speeds, &label)?;
                let statistics = Statistics::new(&engine, speeds, start, &timings);
                if args.csv.is_some() {
                    log.add_run(&label, start, &timings);
                }
                // The trace is written only now, so that writing it does not affect the times.
                if let Some(trace) = &mut trace {
                    let title = format!("{}, {label}", args.scene.title());
                    trace.begin_run(&title, statistics.gpus.len())?;
                    timings.iter().try_for_each(|timing| trace.add(timing))?;
                }
                let speedup =
                    runs.first().map_or(1.0, |first| statistics.fps / first.statistics.fps);
                runs.push(BenchRun { label, speedup, statistics });
            }
        }
    }

    if let Some(file) = &args.csv {
        output::write_file(file, log.to_csv().as_bytes())?;
    }
    let title = format!("{} frames at {}", runs[0].statistics.frames, args.scene.frame_size());
    if let Some(file) = &args.chart {
        let bar = |run: &BenchRun| Bar {
            label: run.label.clone(),
            value: run.statistics.fps,
            caption: format!(
                "{:.1} fps, {:.2}x ({})",
                run.statistics.fps, run.speedup, run.statistics.measured_on
            ),
            is_projected: run.statistics.projected,
        };
        output::write_file(
            file,
            chart::svg(&title, &Vec::from_iter(runs.iter().map(bar))).as_bytes(),
        )?;
    }
    if args.json {
        return output::print_json(&BenchReport { first: &runs[0], runs: &runs });
    }
    let details = if let [run] = &runs[..] { run.statistics.gpu_table() } else { String::new() };
    output::print(&format!("{title}\n\n{}\n\n{details}", comparison(&runs)))
}

/// When the warm-up ended, and the frames after it, numbered as `--frames` counts them.
fn measure(
    args: &Args,
    script: &Script,
    engine: &mut Engine,
    speeds: Option<&[f64]>,
    label: &str,
) -> Result<(Instant, Vec<FrameTiming>)> {
    let frames = args.frames.frames.clone().unwrap_or(0..DEFAULT_FRAMES);
    let gpu_count = speeds.map_or(engine.gpus().len(), <[f64]>::len);
    let takes_turns = engine.schedule().mode() == Mode::Afr;
    let warm_up = if takes_turns { WARM_UP_FRAMES.max(3 * gpu_count) } else { WARM_UP_FRAMES };
    let progress = output::progress_bar(warm_up as u64 + frames.end - frames.start)
        .with_message(label.to_owned());
    let numbers = std::iter::repeat_n(frames.start, warm_up).chain(frames.clone());
    let mut requests = numbers.map(|frame| args.frames.request(&args.scene, script, frame));
    let mut timings = Vec::new();
    let mut keep = |mut timing: FrameTiming| {
        timing.regions.iter_mut().for_each(RegionTiming::merge_work);
        timings.push(timing);
        progress.inc(1);
        Ok(())
    };
    match speeds {
        Some(speeds) => {
            let mut projection = Extrapolation::new(engine, speeds);
            requests.try_for_each(|request| keep(projection.draw(&request)?))?;
        }
        None => engine.stream(requests, false, |frame| keep(frame.timing))?,
    }
    let mut timed = timings.split_off(warm_up);
    timed.iter_mut().zip(frames).for_each(|(timing, number)| timing.frame = number);
    Ok((timings[warm_up - 1].assembled, timed))
}

fn comparison(runs: &[BenchRun]) -> String {
    let header = [
        "Run",
        "fps",
        "speed-up",
        "median ms",
        "p99 ms",
        "latency ms",
        "balance",
        "p5",
        "measured on",
    ];
    let row = |BenchRun { label, speedup, statistics }: &BenchRun| {
        let Statistics { fps, frame_ms, latency_ms, balance, measured_on, .. } = statistics;
        let figures = [
            *fps,
            *speedup,
            frame_ms.median,
            frame_ms.p99,
            latency_ms.median,
            balance.median,
            balance.p5,
        ];
        let figures = figures.map(|figure| format!("{figure:.2}"));
        [label.clone()].into_iter().chain(figures).chain([(*measured_on).to_owned()]).collect()
    };
    output::table(&Vec::from_iter(
        [header.map(String::from).to_vec()].into_iter().chain(runs.iter().map(row)),
    ))
}

fn speeds(text: &str) -> Result<Speeds, String> {
    let speeds = match text.parse::<usize>() {
        Ok(count) => vec![1.0; count.min(Selection::MAX_GPUS + 1)],
        Err(_) => text.split(',').map(within(0.001, 1000.0)).collect::<Result<_, _>>()?,
    };
    let fits = (1..=Selection::MAX_GPUS).contains(&speeds.len());
    fits.then_some(Speeds(speeds))
        .ok_or_else(|| format!("expected from 1 to {} GPUs", Selection::MAX_GPUS))
}
