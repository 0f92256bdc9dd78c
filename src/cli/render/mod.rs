//! `splitframe render`: images, posters, sequences and videos, of one scene or of many.

mod encode;
mod names;
mod rows;
mod video;
mod writers;

use std::{
    f64::consts::TAU,
    ops::Range,
    panic::resume_unwind,
    path::{Path, PathBuf},
    sync::Arc,
    thread,
};

use crate::{
    flags::with_flags,
    profile::Trace,
    render::{Background, PackedScene},
    scene::Period,
    split::{Band, Engine, Frame, MAX_TILE_SIDE, Request, Script},
    view::Rect,
    viewer::{Extra, stream_with_overlay},
};
use anyhow::{Context, Result, bail, ensure};
use glam::DQuat;
use serde::Serialize;

pub use self::encode::write_image;
use self::{
    encode::FileFormat,
    names::{FRAME_FIELD, MODEL_FIELD, OutputNames},
};
use super::{
    args::{FrameArgs, SceneArgs, SplitArgs, TraceArgs},
    output,
    usage::BadUsage,
};

const TURNTABLE_FRAMES: u64 = 240;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  splitframe render model.glb -o model.png --background transparent
  splitframe render model.glb -o light.exr --set samples=64
  splitframe render model.glb -o turn.mp4 --turntable
  splitframe render model.glb -o poster.png --size 32768x16384
  splitframe render *.glb -o 'thumbnails/{model}.jpg' --size 512x512
  splitframe render demo:hall -o 'hall-{frame}.png' --frames 100..200 --skip-existing")]
pub struct Args {
    /// A .png, .jpg, .exr (linear) or .mp4 file. {frame} becomes 0000, 0001 and so on; with
    /// {model}, each SCENE is rendered alone and under its own name
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Leave files that exist as they are, and draw only the others
    #[arg(long)]
    skip_existing: bool,
    /// Draw in tiles of this side [default: 2048, for a frame with a side over 8192]
    #[arg(long, value_name = "PIXELS", value_parser = clap::value_parser!(u32).range(64..=i64::from(MAX_TILE_SIDE)), conflicts_with = "overlay")]
    tile: Option<u32>,
    /// Print each frame's file and regions as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    frames: FrameArgs,
    /// Circle the camera's target once in N frames [default: the count of --frames, or 240]
    #[arg(long, value_name = "N", require_equals = true, value_parser = clap::value_parser!(u64).range(1..=1_000_000), conflicts_with = "model_camera", help_heading = "Frames")]
    turntable: Option<Option<u64>>,
    #[command(flatten)]
    split: SplitArgs,
    /// Draw the profiler into the image, with any of these views, as in --overlay=timeline,heat
    #[arg(long, value_name = "VIEWS", num_args = 0.., require_equals = true, value_delimiter = ',', help_heading = "Profiling")]
    overlay: Option<Vec<Extra>>,
    #[command(flatten)]
    trace: TraceArgs,
}

#[derive(Default, Serialize)]
struct RenderReport {
    frames: Vec<FrameReport>,
    skipped: Vec<PathBuf>,
    failed: Vec<Failure>,
}

#[derive(Serialize)]
struct FrameReport {
    file: PathBuf,
    regions: Vec<RegionReport>,
}

#[derive(Serialize)]
struct RegionReport {
    gpu: usize,
    #[serde(flatten)]
    rect: Rect,
}

#[derive(Serialize)]
struct Failure {
    model: String,
    error: String,
}

/// A scene, and its frames that are still to be drawn.
struct RenderJob {
    scene: SceneArgs,
    names: OutputNames,
    frames: Vec<u64>,
}

/// What the jobs of one command share.
struct Batch<'a> {
    args: &'a Args,
    format: FileFormat,
    /// The GPUs open while the first model is read, and are taken up once one has been.
    opened: Option<Result<Engine>>,
    engine: Option<Engine>,
    trace: Option<Trace>,
    report: RenderReport,
}

pub fn run(args: Args) -> Result<()> {
    let format = args.format()?;
    let mut report = RenderReport::default();
    let mut jobs = args.jobs(&mut report.skipped)?;
    let files = jobs.iter().flat_map(|job| job.names.files(&job.frames));
    args.trace.check(&args.scene, files.chain(report.skipped.iter().cloned()))?;
    let total = jobs.len();
    let trace_exists = args.trace.file.iter().any(|file| file.exists());
    if total > 1 && (trace_exists || jobs.iter().any(RenderJob::replaces_a_file)) {
        // One model's output may be a later one's texture, which only reading that model can tell.
        jobs.iter().for_each(|job| drop(job.scene.import()));
    }
    jobs.retain(|job| !job.frames.is_empty());
    if format == FileFormat::Video && !jobs.is_empty() {
        video::check_installed()?;
    }

    let mut batch = Batch { args: &args, format, opened: None, engine: None, trace: None, report };
    for job in &jobs {
        let done = match batch.load(job) {
            // Without a GPU, every other model would only fail in the same way.
            Ok(loaded) => batch.start(job).map(|()| batch.draw(job, loaded))?,
            Err(error) => Err(error),
        };
        match done.map_err(|error| job.scene.name_in(error)) {
            Err(error) if total > 1 => {
                output::print_error(&error);
                let failure =
                    Failure { model: job.scene.title(), error: with_flags(&format!("{error:#}")) };
                batch.report.failed.push(failure);
            }
            done => done?,
        }
    }
    if args.json {
        output::print_json(&batch.report)?;
    }
    let failed = batch.report.failed.len();
    ensure!(failed == 0, "{failed} of {total} models were not rendered");
    Ok(())
}

impl Args {
    /// Fails if the other options do not suit it.
    fn format(&self) -> Result<FileFormat> {
        let Some(format) = FileFormat::of(Path::new(&self.output)) else {
            bail!(BadUsage("the output must end in .png, .jpg, .exr or .mp4".into()))
        };
        let (frames, is_numbered) = (self.range(), self.output.contains(FRAME_FIELD));
        let is_video = format == FileFormat::Video;
        let conflicts = [
            (
                !is_video && frames.end - frames.start > 1 && !is_numbered,
                "a sequence needs {frame} in its output, as in -o frame-{frame}.png",
            ),
            (is_video && is_numbered, "a video is one file; leave out {frame}"),
            (
                is_video && self.frames.frames.is_none() && self.turntable.is_none(),
                "a video needs --frames or --turntable",
            ),
            (
                self.turntable == Some(None) && frames.start > 0,
                "part of a turntable needs the length of the whole, as in --turntable=240",
            ),
            (
                self.scene.background == Some(Background::Transparent) && !format.has_alpha(),
                "JPEG and MP4 have no transparency; write a .png or .exr",
            ),
            (
                self.overlay.is_some() && format == FileFormat::Exr,
                "the overlay has no linear form; write a .png",
            ),
        ];
        let conflict = conflicts.into_iter().find(|(applies, _)| *applies);
        conflict.map_or(Ok(format), |(_, why)| bail!(BadUsage(why.into())))
    }

    fn frames_per_turn(&self) -> Option<u64> {
        let count = self.frames.frames.as_ref().map(|frames| frames.end);
        self.turntable.map(|length| length.or(count).unwrap_or(TURNTABLE_FRAMES))
    }

    fn range(&self) -> Range<u64> {
        self.frames.frames.clone().unwrap_or(0..self.frames_per_turn().unwrap_or(1))
    }

    fn jobs(&self, skipped: &mut Vec<PathBuf>) -> Result<Vec<RenderJob>> {
        let alone =
            |model: &PathBuf| SceneArgs { scenes: vec![model.clone()], ..self.scene.clone() };
        let scenes = match &self.scene.scenes[..] {
            models @ [_, _, ..] if self.output.contains(MODEL_FIELD) => {
                names::check_distinct(models).map_err(BadUsage)?;
                models.iter().map(alone).collect()
            }
            _ => vec![self.scene.clone()],
        };
        let job = |scene: SceneArgs| {
            let names = OutputNames::new(&self.output, &scene.sources()[0]);
            let is_done = |&frame: &u64| self.skip_existing && names.file(frame).is_file();
            let (done, frames): (Vec<_>, _) = self.range().partition(is_done);
            skipped.extend(names.files(&done));
            let is_still = self.frames.frames.is_none() && self.range().count() == 1;
            let framed = if is_still { Period::Moment } else { Period::Whole };
            RenderJob { scene: SceneArgs { framed, ..scene }, names, frames }
        };
        Ok(scenes.into_iter().map(job).collect())
    }

    fn request(&self, script: &Script, frame: u64, delay: f64) -> Request {
        let mut request = self.frames.request(&self.scene, script, frame);
        request.view.time += delay;
        if let Some(length) = self.frames_per_turn() {
            let mut camera = self.frames.request(&self.scene, script, 0).view.camera;
            let angle = TAU * (frame % length) as f64 / length as f64;
            let turn = DQuat::from_axis_angle(camera.up.normalize(), angle);
            camera.eye = camera.target + turn * (camera.eye - camera.target);
            request.view.camera = camera;
        }
        request
    }
}

impl RenderJob {
    fn replaces_a_file(&self) -> bool {
        self.names.files(&self.frames).any(|file| file.exists())
    }

    /// Fails before anything is drawn if any frame's file is one that the scene is made of.
    fn load(&self) -> Result<(Arc<PackedScene>, Script)> {
        let first = self.names.file(self.frames[0]);
        self.names.make_folder(&first)?;
        output::check_writable(&first, &self.scene.sources())?;
        let loaded = self.scene.load()?;
        self.names.files(&self.frames).try_for_each(|file| output::check_not_input(&file))?;
        Ok(loaded)
    }
}

impl Batch<'_> {
    fn load(&mut self, job: &RenderJob) -> Result<(Arc<PackedScene>, Script)> {
        thread::scope(|scope| {
            let loading = scope.spawn(|| job.load());
            if self.engine.is_none() {
                self.opened.get_or_insert_with(|| Engine::new(self.args.split.options()));
            }
            loading.join().unwrap_or_else(|panic| resume_unwind(panic))
        })
    }

    fn start(&mut self, job: &RenderJob) -> Result<()> {
        if let Some(opened) = self.opened.take() {
            self.trace = self.args.trace.create(&self.args.scene)?;
            self.engine = Some(opened?);
        }
        let gpu_count = self.engine.as_ref().map_or(0, |engine| engine.gpus().len());
        self.trace.iter_mut().try_for_each(|trace| trace.begin_run(&job.scene.title(), gpu_count))
    }

    fn draw(&mut self, job: &RenderJob, (scene, script): (Arc<PackedScene>, Script)) -> Result<()> {
        let Self { args, format, trace, .. } = self;
        let engine = self.engine.as_mut().context("no GPU is open")?;
        let is_still = job.scene.framed == Period::Moment;
        let delay = if is_still { job.scene.delay_of_still(&scene) } else { 0.0 };
        engine.load(scene)?;
        // A batch never goes back to an earlier model.
        engine.release_host_copy();
        let (size, count) = (job.scene.frame_size(), job.frames.len() as u64);
        let progress =
            output::percent_bar(count * u64::from(size.height)).with_message(job.scene.title());
        let mut written: Vec<FrameReport> = Vec::new();
        writers::with_writers(*format, size, args.frames.fps, count, |writers| {
            let mut take = |band: Band| {
                if band.rect.y == 0 {
                    let file = job.names.file(job.frames[written.len()]);
                    job.names.make_folder(&file)?;
                    written.push(FrameReport { file, regions: Vec::new() });
                }
                let index = written.len() - 1;
                for mut timing in band.timings {
                    timing.frame = job.frames[index];
                    trace.iter_mut().try_for_each(|trace| trace.add(&timing))?;
                    let regions = timing
                        .regions
                        .iter()
                        .map(|it| RegionReport { gpu: it.gpu, rect: it.region });
                    written[index].regions.extend(regions);
                }
                progress.inc(band.rect.height.into());
                writers.add(&written[index].file, band.pixels)
            };
            let requests = job.frames.iter().map(|&frame| args.request(&script, frame, delay));
            match &args.overlay {
                Some(extras) => stream_with_overlay(engine, requests, extras, |frame| {
                    let Frame { timing, image } = frame;
                    let pixels = image.context("the frame was not read back")?.into_raw();
                    take(Band { rect: size.rect(), pixels, timings: vec![timing] })
                }),
                None => engine.stream_bands(requests, format.pixels(), args.tile, take),
            }
        })?;
        self.report.frames.extend(written);
        Ok(())
    }
}
