//! `splitframe render`: images and sequences.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
    thread,
};

use anyhow::{Context, Result};
use crossbeam::channel;
use image::{ImageFormat, RgbImage, RgbaImage, buffer::ConvertBuffer, codecs::jpeg::JpegEncoder};
use serde::Serialize;
use splitframe::{
    render::Background,
    split::{Engine, Frame},
    view::Rect,
    viewer::{Extra, stream_with_overlay},
};

use super::{
    args::{FrameArgs, SceneArgs, SplitArgs, TraceArgs},
    bad_usage, output,
};

const FRAME_FIELD: &str = "{frame}";
const JPEG_QUALITY: u8 = 92;

#[derive(clap::Args)]
pub struct Args {
    /// A .png or .jpg file; in a sequence, {frame} becomes 0000, 0001 and so on
    #[arg(short, long, value_name = "FILE")]
    output: String,
    /// Print each frame's file and regions as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneArgs,
    #[command(flatten)]
    frames: FrameArgs,
    #[command(flatten)]
    split: SplitArgs,
    /// Draw the profiler into the image, with any of these views, as in --overlay=timeline,heat
    #[arg(long, value_name = "VIEWS", num_args = 0.., require_equals = true, value_delimiter = ',', help_heading = "Profiling")]
    overlay: Option<Vec<Extra>>,
    #[command(flatten)]
    trace: TraceArgs,
}

#[derive(Serialize)]
struct Report {
    frames: Vec<Written>,
}

#[derive(Serialize)]
struct Written {
    file: PathBuf,
    regions: Vec<Region>,
}

#[derive(Serialize)]
struct Region {
    gpu: usize,
    #[serde(flatten)]
    rect: Rect,
}

pub fn run(args: Args) -> Result<()> {
    let frames = args.frames.frames.clone().unwrap_or(0..1);
    if frames.end - frames.start > 1 && !args.output.contains(FRAME_FIELD) {
        bad_usage("a sequence needs {frame} in its output, as in -o frame-{frame}.png");
    }
    let format = match ImageFormat::from_path(&args.output) {
        Ok(ImageFormat::Jpeg) if args.scene.background == Some(Background::Transparent) => {
            bad_usage("JPEG has no transparency; write a .png")
        }
        Ok(format @ (ImageFormat::Png | ImageFormat::Jpeg)) => format,
        _ => bad_usage("the output must end in .png or .jpg"),
    };
    let file = |frame: u64| PathBuf::from(args.output.replace(FRAME_FIELD, &format!("{frame:04}")));
    output::check_writable(&file(frames.start), &args.scene.sources())?;

    let (scene, script) = args.scene.load()?;
    let mut trace = args.trace.create(&args.scene)?;
    let mut engine = Engine::new(args.split.options())?;
    engine.load(scene)?;
    if let Some(trace) = &mut trace {
        trace.begin_run(&args.scene.title(), engine.gpus().len())?;
    }
    let progress = output::progress_bar(frames.end - frames.start);
    let mut report = Report { frames: Vec::new() };
    write_in_parallel(format, |write| {
        let requests = frames.clone().map(|frame| args.frames.request(&args.scene, &script, frame));
        let take = |mut frame: Frame| {
            frame.timing.frame = frames.start + report.frames.len() as u64;
            trace.iter_mut().try_for_each(|trace| trace.add(&frame.timing))?;
            let file = file(frame.timing.frame);
            let regions =
                frame.timing.regions.iter().map(|part| Region { gpu: part.gpu, rect: part.region });
            report.frames.push(Written { file: file.clone(), regions: regions.collect() });
            progress.inc(1);
            write(file, frame.image.context("the frame was not read back")?)
        };
        match &args.overlay {
            Some(extras) => stream_with_overlay(&mut engine, requests, extras, take),
            None => engine.stream(requests, true, take),
        }
    })?;
    if args.json { output::print_json(&report) } else { Ok(()) }
}

/// Gives `produce` a function that queues an image, which all cores then encode and write.
fn write_in_parallel(
    format: ImageFormat,
    produce: impl FnOnce(&dyn Fn(PathBuf, RgbaImage) -> Result<()>) -> Result<()>,
) -> Result<()> {
    let (queue, images) = channel::bounded::<(PathBuf, RgbaImage)>(1);
    let (failures, failed) = channel::unbounded();
    let produced = thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                for error in images
                    .iter()
                    .filter_map(|(file, image)| write_image(&file, &image, format).err())
                {
                    let _ = failures.send(error);
                }
            });
        }
        let (queue, failed) = (queue, &failed);
        produce(&|file, image| {
            failed.try_recv().map_or_else(|_| Ok(queue.send((file, image))?), Err)
        })
    });
    failed.try_recv().map_or(produced, Err)
}

pub fn write_image(file: &Path, image: &RgbaImage, format: ImageFormat) -> Result<()> {
    let mut bytes = Cursor::new(Vec::new());
    match format {
        ImageFormat::Jpeg => {
            let opaque: RgbImage = image.convert();
            opaque.write_with_encoder(JpegEncoder::new_with_quality(&mut bytes, JPEG_QUALITY))?;
        }
        _ => image.write_to(&mut bytes, format)?,
    }
    output::write_file(file, bytes.get_ref())
}
