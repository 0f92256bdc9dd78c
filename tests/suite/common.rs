//! Ways to draw a frame and to run the program.

use std::{
    path::Path,
    process::{Command, Output},
    sync::{LockResult, Mutex, MutexGuard},
};

use glam::DVec3;
use image::RgbaImage;
use proptest::test_runner::{Config, RngSeed};
use splitframe::{
    gpu::Selection,
    render::{Background, PackedScene},
    scene::Scene,
    settings::{Quality, Settings},
    split::{Engine, Options, Request},
    testing::Emulation,
    view::{Camera, Projection, Size, View},
};

/// `count` software devices or, if `SPLITFRAME_TEST_GPU` is an index, that GPU opened so often.
///
/// Also waits until no other test of this process has a device: Debian 12's validation layer can
/// crash if one thread makes or destroys a device while another uses one.
pub fn software(count: usize) -> Options {
    static DEVICES: Mutex<()> = Mutex::new(());
    // Each test has a thread of its own, and holds its turn until that ends.
    thread_local!(static TURN: LockResult<MutexGuard<'static, ()>> = DEVICES.lock());
    TURN.with(|_| ());
    // SAFETY: the tests reach the environment only through `std::env`.
    #[allow(unsafe_code)]
    unsafe {
        splitframe::gpu::share_cores_among_software_devices();
    }
    let gpus = match std::env::var("SPLITFRAME_TEST_GPU") {
        Ok(index) => vec![index; count].join(",").parse().unwrap(),
        Err(_) => Selection::Software(count),
    };
    // Test scenes are too light for it to pay, yet every feature must hold up under it.
    let emulation = Emulation { always_uses_hiz: true, ..Emulation::default() };
    Options { gpus, emulation, validate: true, ..Options::default() }
}

pub fn engine_with(options: Options, scene: &Scene) -> Engine {
    let mut engine = Engine::new(options).unwrap();
    load(&mut engine, scene);
    engine
}

pub fn load(engine: &mut Engine, scene: &Scene) {
    engine.load(PackedScene::new(scene.clone()).unwrap()).unwrap();
}

/// One frame on one software device.
pub fn draw(scene: &Scene, request: &Request) -> RgbaImage {
    engine_with(software(1), scene).render(request).unwrap()
}

/// A frame on black, without anti-aliasing or ambient occlusion.
pub fn looking(size: Size, eye: DVec3, target: DVec3) -> Request {
    let camera = Camera { eye, target, up: DVec3::Y, projection: Projection::default() };
    Request {
        view: View { size, camera, time: 0.0 },
        settings: Quality::Fast.apply_to(Settings::default()),
        background: Background::Color([0; 3]),
    }
}

/// Fills a square frame with two units of the plane z = 0, without tone mapping.
pub fn head_on(side: u32) -> Request {
    let mut request = looking(Size::new(side, side), DVec3::Z * 3.0, DVec3::ZERO);
    request.view.camera.projection = Projection::Orthographic { height: 2.0 };
    request.settings.tone_mapping = false;
    request
}

/// How many pixels are exactly this opaque colour.
pub fn count_of(image: &RgbaImage, [red, green, blue]: [u8; 3]) -> usize {
    image.pixels().filter(|pixel| pixel.0 == [red, green, blue, 255]).count()
}

/// How many pixels differ by more than `tolerance` in any channel.
pub fn differing(one: &RgbaImage, other: &RgbaImage, tolerance: u8) -> usize {
    assert_eq!(one.dimensions(), other.dimensions());
    let pairs = one.pixels().zip(other.pixels());
    pairs.filter(|(a, b)| a.0.iter().zip(b.0).any(|(a, b)| a.abs_diff(b) > tolerance)).count()
}

/// False for a picture that is nearly all one colour, which would make any comparison pass.
pub fn shows_something(image: &RgbaImage) -> bool {
    let blank = RgbaImage::from_pixel(image.width(), image.height(), image[(0, 0)]);
    differing(image, &blank, 2) * 200 > image.pixels().len()
}

pub fn assert_shows_something(image: &RgbaImage) {
    assert!(shows_something(image), "the picture is blank");
}

pub fn seeded(cases: u32) -> Config {
    let rng_seed = RngSeed::Fixed(0x5f17);
    Config { cases, rng_seed, failure_persistence: None, max_shrink_iters: 32, ..Config::default() }
}

/// The program with validation on and no display, in `folder`. `arguments` are split at spaces.
pub fn splitframe(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_splitframe"));
    command.args(arguments.split_whitespace()).current_dir(folder).env("SPLITFRAME_VALIDATE", "1");
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("RUST_LOG");
    command
}

/// Leaves out the warning that a real card is unused, which depends on who runs the tests.
pub fn stderr_of(output: &Output) -> String {
    let text = String::from_utf8_lossy(&output.stderr);
    let is_about_host = |line: &str| line.contains("WARN") && line.contains("no working Vulkan");
    text.split_inclusive('\n').filter(|line| !is_about_host(line)).collect()
}

pub fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, stderr_of(&output));
    output
}

pub fn json_of(command: &mut Command) -> serde_json::Value {
    serde_json::from_slice(&succeed(command.arg("--json")).stdout).unwrap()
}

/// Expects exit status 1 and one line of error, and returns that line.
pub fn failure_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let message = stderr_of(&output);
    assert_eq!(output.status.code(), Some(1), "{command:?}: {message}");
    assert!(message.starts_with("error: ") && message.lines().count() == 1, "{message}");
    assert!(output.stdout.is_empty());
    message
}

pub fn read_image(path: impl AsRef<Path>) -> RgbaImage {
    image::open(path).unwrap().into_rgba8()
}
