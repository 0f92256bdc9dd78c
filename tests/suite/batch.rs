//! Posters, linear light, videos, many models in a run, and balancers from outside.

use std::{fs, path::Path, process::Command};

use half::f16;
use image::{Rgba, RgbaImage};
use splitframe::{
    balance::{self, BadSplit, Balancer, Member, Strategy},
    render::{Background, PixelFormat},
    scene::{Scene, demo},
    settings::Settings,
    split::{Engine, Request, Script},
    timing::FrameTiming,
    view::{MAX_POSTER_SIDE, Rect, Size},
};
use splitframe_test_layer::{Fault, FaultKind, Machine, Stage};
use tempfile::tempdir;

use crate::{
    common::*,
    emulated::{faults_in, on},
};

const SMALL: &str = "render --size 96x70 --quality fast --gpus software:2";
const TRIANGLE: &str = "v 0 0 0\nv 2 0 0\nv 0 1 0\nvt 0 0\nf 1/1 2/1 3/1\n";

fn statues(size: Size) -> (Scene, Request) {
    let scene = demo::build("statues", Some(4000)).unwrap();
    let request = Script::of(&scene).request(size, 0.0);
    (scene, request)
}

fn pixels(
    engine: &mut Engine,
    request: Request,
    format: PixelFormat,
    tile: Option<u32>,
) -> Vec<u8> {
    let mut all = Vec::new();
    let append = |band: splitframe::split::Band| {
        all.extend(band.pixels);
        Ok(())
    };
    engine.stream_bands([request], format, tile, append).unwrap();
    assert_eq!(all.len() as u64, format.bytes(request.view.size.area()));
    all
}

fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

#[test]
fn tiles_and_splits_equal_one_gpu_in_both_formats() {
    let (scene, plain) = statues(Size::new(150, 85));
    let settings = Settings { samples: 2, render_scale: 1.5, ..plain.settings };
    let resampled = Request { settings, background: Background::Transparent, ..plain };
    let (mut one, mut two) = (engine_with(software(1), &scene), engine_with(software(2), &scene));
    for request in [plain, resampled] {
        let image = one.render(&request).unwrap();
        assert_shows_something(&image);
        assert!(pixels(&mut two, request, PixelFormat::Srgb, Some(37)) == *image);
        let whole = pixels(&mut one, request, PixelFormat::Linear, None);
        for tile in [None, Some(37)] {
            assert!(pixels(&mut two, request, PixelFormat::Linear, tile) == whole, "{tile:?}");
        }
    }

    let widest = statues(Size::new(MAX_POSTER_SIDE, 6)).1;
    let tiled = pixels(&mut two, widest, PixelFormat::Srgb, None);
    assert!(tiled == pixels(&mut one, widest, PixelFormat::Srgb, Some(5000)));
    let refusal =
        two.stream_bands([Request { settings, ..widest }], PixelFormat::Srgb, None, |_| Ok(()));
    assert!(refusal.unwrap_err().to_string().contains("render_scale"));
}

#[test]
fn tiles_go_to_every_gpu_and_outlive_any_one() {
    let teams = on(Machine::new(&[1, 1])).render("--gpus all --tile 64").teams.concat();
    assert!(teams.contains(&0) && teams.contains(&1), "{teams:?}");
    for gpu in 0..2 {
        let fault = Fault::new(gpu, Stage::Draw, FaultKind::DeviceLost).after(1);
        let log = on(Machine::new(&[1, 1]).fault(fault)).render("--gpus all --tile 64").log;
        assert!(faults_in(&log) > 0, "{log}");
    }
}

#[test]
fn linear_pixels_are_the_light_that_srgb_shows_and_do_not_clip() {
    let (scene, base) = statues(Size::new(96, 54));
    let mut engine = engine_with(software(1), &scene);
    let settings =
        Settings { tone_mapping: false, antialias: false, exposure: 0.0, ..base.settings };
    let request = Request { settings, background: Background::Environment, ..base };
    let shown = engine.render(&request).unwrap();
    let mut light = |settings| {
        let bytes = pixels(&mut engine, Request { settings, ..request }, PixelFormat::Linear, None);
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&half| f16::from_ne_bytes(half).to_f32())
            .collect::<Vec<_>>()
    };
    let linear = light(settings);
    let srgb = |x: f32| if x <= 0.0031308 { 12.92 * x } else { 1.055 * x.powf(1.0 / 2.4) - 0.055 };
    let encoded = linear.iter().map(|&x| (255.0 * srgb(x.min(1.0))).round() as u8).collect();
    assert_eq!(differing(&RgbaImage::from_raw(96, 54, encoded).unwrap(), &shown, 1), 0);

    let brighter = light(Settings { exposure: 6.0, tone_mapping: true, ..settings });
    assert!(brighter.iter().any(|&x| x > 30.0));
    for (index, (dim, bright)) in linear.iter().zip(brighter).enumerate() {
        let expected = if index % 4 == 3 { 1.0 } else { 64.0 * dim };
        assert!((bright - expected).abs() <= 0.003 * expected + 1e-4, "{dim} {bright}");
    }
}

/// Two columns, with a gap of this many pixels between them.
struct Columns(u32);

impl Balancer for Columns {
    fn split(&mut self, request: &balance::Request) -> Vec<Rect> {
        let Size { width, height } = request.view.size;
        vec![Rect::between([0, 0], [7, height]), Rect::between([7 + self.0, 0], [width, height])]
    }

    fn observe(&mut self, _: &FrameTiming, _: &[Member]) {}
}

#[test]
fn an_outside_balancer_splits_frames_and_a_bad_one_costs_no_gpu() {
    let (scene, request) = statues(Size::new(64, 36));
    let mut engine = engine_with(software(2), &scene);
    let expected = engine.render(&request).unwrap();
    engine.set_balancer(|| Columns(0));
    load(&mut engine, &scene);
    engine.submit(&request).unwrap();
    let frame = engine.next_frame(true).unwrap();
    assert_eq!(frame.timing.regions[0].region, Size::new(7, 36).rect());
    assert!(frame.image.unwrap() == expected);

    engine.set_balancer(|| Columns(1));
    let error = engine.render(&request).unwrap_err();
    assert!(error.is::<BadSplit>() && error.to_string().contains("left out 36 pixels"), "{error}");
    engine.set_strategy(Strategy::Even);
    assert!(engine.render(&request).unwrap() == expected && engine.gpus().len() == 2);
}

#[test]
fn every_format_holds_the_picture_and_tiles_change_no_file() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("a.obj"), TRIANGLE).unwrap();
    for (extension, more) in [("png", ""), ("jpg", ""), ("exr", "--background transparent")] {
        for output in [format!("whole.{extension}"), format!("tiled.{extension} --tile 67")] {
            succeed(&mut splitframe(folder.path(), &format!("{SMALL} a.obj {more} -o {output}")));
        }
        let bytes = |name| fs::read(at(&format!("{name}.{extension}"))).unwrap();
        assert!(bytes("whole") == bytes("tiled"), "{extension}");
    }
    let png = read_image(at("whole.png"));
    assert_shows_something(&png);
    assert!(differing(&png, &read_image(at("whole.jpg")), 24) < 20);
    let exr = image::open(at("whole.exr")).unwrap().into_rgba32f();
    for (shown, Rgba([red, _, _, alpha])) in png.pixels().zip(exr.pixels().copied()) {
        let is_covered = *shown != png[(0, 0)];
        assert_eq!((red > 0.0, alpha), (is_covered, f32::from(is_covered)));
    }
}

#[test]
fn a_turntable_is_the_same_in_parts_and_skips_what_exists() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.obj"), TRIANGLE).unwrap();
    let run =
        |more: &str| json_of(&mut splitframe(folder.path(), &format!("{SMALL} a.obj {more}")));
    run("-o all{frame}.png --turntable --frames 4");
    fs::write(folder.path().join("part0002.png"), "kept").unwrap();
    let report = run("-o part{frame}.png --turntable=4 --frames 1..5 --skip-existing");
    assert_eq!(report["skipped"], serde_json::json!(["part0002.png"]));
    let bytes = |name: &str| fs::read(folder.path().join(format!("{name}.png"))).unwrap();
    assert!(bytes("part0002") == b"kept" && bytes("part0003") == bytes("all0003"));
    assert!(bytes("part0004") == bytes("all0000") && bytes("all0000") != bytes("all0001"));
}

#[test]
fn a_bad_model_spares_the_rest_and_no_model_loses_a_texture() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for name in ["a.obj", "c.obj"] {
        fs::write(at(name), TRIANGLE).unwrap();
    }
    fs::write(at("b.glb"), "glTF").unwrap();
    fs::write(at("d.obj"), format!("mtllib d.mtl\nusemtl m\n{TRIANGLE}")).unwrap();
    fs::write(at("d.mtl"), "newmtl m\nmap_Kd a.png\nmap_Ka f0001.png\n").unwrap();
    for name in ["a.png", "f0001.png"] {
        RgbaImage::from_pixel(1, 1, Rgba([255; 4])).save(at(name)).unwrap();
    }

    let arguments = format!("{SMALL} a.obj b.glb c.obj d.obj -o {{model}}.png");
    let output = splitframe(folder.path(), &arguments).output().unwrap();
    let message = stderr_of(&output);
    assert_eq!(output.status.code(), Some(1));
    for part in ["a.png is also an input", "b.glb", "2 of 4 models"] {
        assert!(message.contains(part), "{message}");
    }
    ["c.png", "d.png"].iter().for_each(|name| assert_shows_something(&read_image(at(name))));

    let sequence = format!("{SMALL} d.obj -o f{{frame}}.png --frames 2");
    let message = failure_of(&mut splitframe(folder.path(), &sequence));
    assert!(message.contains("f0001.png is also an input") && !at("f0000.png").exists());
    ["a.png", "f0001.png"].iter().for_each(|name| assert_eq!(read_image(at(name)).width(), 1));
}

#[test]
fn a_video_is_whole_or_absent() {
    let folder = tempdir().unwrap();
    fs::write(folder.path().join("a.obj"), TRIANGLE).unwrap();
    let run = |more: &str| {
        splitframe(
            folder.path(),
            &format!("render a.obj --quality fast --turntable=5 -o a.mp4 {more}"),
        )
    };
    let message = failure_of(run("--size 8x8").env("PATH", folder.path()));
    assert!(message.contains("MP4 needs ffmpeg"), "{message}");
    let message = failure_of(&mut run("--size 32768x2"));
    assert!(message.contains("ffmpeg failed"), "{message}");
    assert_eq!(names_in(folder.path()), ["a.obj"]);

    succeed(&mut run("--size 95x53"));
    let mut probe = Command::new("ffprobe");
    probe.args(["-v", "error", "-show_entries", "stream=width,height,nb_frames", "-of", "csv"]);
    let found = succeed(probe.arg(folder.path().join("a.mp4"))).stdout;
    assert_eq!(String::from_utf8(found).unwrap().trim(), "stream,96,54,5");
}

#[test]
fn completions_know_the_options() {
    for shell in ["bash", "zsh", "fish"] {
        let script =
            succeed(&mut splitframe(Path::new("."), &format!("completions {shell}"))).stdout;
        assert!(String::from_utf8(script).unwrap().contains("skip-existing"), "{shell}");
    }
}
