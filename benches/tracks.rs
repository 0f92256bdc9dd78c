//! Frame times for 2,000 to 10 million targets, beside drawing each one on the CPU with tiny-skia,
//! and the time to load a million rows.
//!
//! `cargo bench --bench tracks -- [GPUS [SIZE [MOST_TARGETS]]]`

use std::{fmt::Write, fs, time::Instant};

use anyhow::{Context, Result};
use image::imageops;
use splitframe::{
    import,
    render::{Background, PackedScene},
    scene::{Rig, demo, tracks::*},
    settings::{Quality, Settings},
    split::{Engine, Options, Request},
    view::{Size, View},
};
use tiny_skia::{ColorU8, FilterQuality, Pixmap, PixmapPaint, Transform};

const COUNTS: [usize; 5] = [2000, 10_000, 100_000, 1_000_000, 10_000_000];
const SPRITE_SIDE: u32 = 16;
/// The baseline draws no more than this many, and is scaled up for more.
const MOST_ON_CPU: usize = 100_000;
/// Each figure is the mean of as many frames as fit in about this time.
const SECONDS: f64 = 0.4;

#[allow(unsafe_code)]
fn main() -> Result<()> {
    // SAFETY: this program reaches the environment only through `std::env`.
    unsafe { splitframe::gpu::share_cores_among_software_devices() };
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| !it.starts_with("--")).collect();
    let argument = |at: usize, default| arguments.get(at).map_or(default, String::as_str);
    let gpus = argument(0, "auto").parse().ok().context("GPUS is a value of --gpus")?;
    let size: Size = argument(1, "3840x2160").parse().map_err(anyhow::Error::msg)?;
    let most: usize = argument(2, "10000000").parse()?;

    let mut engine = Engine::new(Options { gpus, ..Options::default() })?;
    engine.gpus().iter().for_each(|gpu| println!("{}", gpu.adapter));
    println!("16-pixel symbols at {size}, in milliseconds a frame");
    println!("{:>10} {:>10} {:>13} {:>10}", "targets", "moving", "all replaced", "tiny-skia");
    for count in COUNTS.into_iter().filter(|&count| count <= most) {
        let scene = demo::build("tracks", Some(count as u64))?;
        let tracks = scene.tracks.clone().context("the demo has tracks")?;
        let view =
            View { size, camera: Rig::of(&scene, 0.0).camera_at(0.0, size.aspect()), time: 0.0 };
        let settings = Quality::Fast.apply_to(Settings::default());
        let request = Request { view, settings, background: Background::default() };
        let targets = tracks.targets_at(0.0, Compass::MAP);
        engine.load(PackedScene::new(scene)?)?;
        let moving = frame_ms(&mut engine, request, || None)?;
        let replaced =
            frame_ms(&mut engine, request, || Some(Targets::generate(count, |at| targets[at])))?;
        let baseline = baseline_ms(&tracks, &targets, &view)?;
        let scaled = if count > MOST_ON_CPU { " (scaled)" } else { "" };
        println!("{count:>10} {moving:>10.2} {replaced:>13.2} {baseline:>10.1}{scaled}");
    }
    println!("a million rows load in {:.2} s", load_seconds()?);
    Ok(())
}

/// Wall-clock time, with the GPUs kept busy. It includes making and uploading any new targets.
fn frame_ms(
    engine: &mut Engine,
    mut request: Request,
    new_targets: impl Fn() -> Option<Targets>,
) -> Result<f64> {
    let mut run = |seconds: f64| -> Result<f64> {
        let (start, mut frames) = (Instant::now(), 0);
        while frames == 0 || start.elapsed().as_secs_f64() < seconds {
            if !engine.has_room() {
                engine.next_frame(false)?;
            }
            if let Some((targets, layer)) = new_targets().zip(engine.symbols()) {
                layer.set_targets(targets)?;
            }
            request.view.time += 1.0 / 60.0;
            engine.submit(&request)?;
            frames += 1;
        }
        while engine.frames_in_flight() > 0 {
            engine.next_frame(false)?;
        }
        Ok(start.elapsed().as_secs_f64() * 1e3 / f64::from(frames))
    };
    run(0.0)?;
    run(SECONDS)
}

/// One thread blits a turned, filtered sprite for each target. Sprites are scaled and tinted first.
fn baseline_ms(tracks: &Tracks, targets: &Targets, view: &View) -> Result<f64> {
    let sprites_of =
        |symbol| tracks.affiliations.iter().map(|side| sprite(symbol, side.color)).collect();
    let sprites: Vec<Vec<_>> = tracks.symbols.iter().map(sprites_of).collect::<Result<_>>()?;
    let mut frame = Pixmap::new(view.size.width, view.size.height).context("an empty frame")?;
    let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
    let (projector, half) = (view.projector(), SPRITE_SIDE as f32 / 2.0);
    let stride = targets.len().div_ceil(MOST_ON_CPU);
    frame.fill(tiny_skia::Color::BLACK);
    let start = Instant::now();
    for target in (0..targets.len()).step_by(stride).map(|at| targets[at]) {
        let center = projector.project(target.position).0.as_vec2();
        let place = Transform::from_translate(-half, -half)
            .post_rotate(target.heading)
            .post_translate(center.x, center.y);
        let sprite = &sprites[usize::from(target.kind)][usize::from(target.affiliation)];
        frame.draw_pixmap(0, 0, sprite.as_ref(), &paint, place, None);
    }
    std::hint::black_box(frame.data());
    Ok(start.elapsed().as_secs_f64() * 1e3 * stride as f64)
}

fn sprite(symbol: &Symbol, color: [u8; 3]) -> Result<Pixmap> {
    let mut sprite = Pixmap::new(SPRITE_SIDE, SPRITE_SIDE).context("an empty sprite")?;
    let small = imageops::thumbnail(&*symbol.image, SPRITE_SIDE, SPRITE_SIDE);
    for (to, from) in sprite.pixels_mut().iter_mut().zip(small.pixels()) {
        let tinted = |at: usize| (u16::from(from[at]) * u16::from(color[at]) / 255) as u8;
        *to = ColorU8::from_rgba(tinted(0), tinted(1), tinted(2), from[3]).premultiply();
    }
    Ok(sprite)
}

/// Reads a million AIS reports of 20,000 ships, in the 17 columns that NOAA publishes.
fn load_seconds() -> Result<f64> {
    let mut text = String::from(
        "MMSI,BaseDateTime,LAT,LON,SOG,COG,Heading,VesselName,IMO,CallSign,VesselType,Status,\
         Length,Width,Draft,Cargo,TransceiverClass\n",
    );
    let mut random = fastrand::Rng::with_seed(1);
    for row in 0..1_000_000 {
        let (ship, minute, second) = (row % 20_000, row / 20_000, random.u8(..60));
        let [lat, lon, course] = [60.0, -120.0, 360.0].map(|span| random.f64() * span);
        writeln!(
            text,
            "3670{ship:05},2022-01-03T00:{minute:02}:{second:02},{lat:.5},{lon:.5},12.5,{course:.1},\
             511,VESSEL {ship},IMO82{ship:05},WD{ship:05},{},0,28,11,3.3,52,A",
            30 + ship % 60
        )?;
    }
    let file = tempfile::Builder::new().suffix(".csv").tempfile()?;
    fs::write(&file, text)?;
    let start = Instant::now();
    std::hint::black_box(import::load(&file)?);
    Ok(start.elapsed().as_secs_f64())
}
