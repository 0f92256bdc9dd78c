//! Particles: the GPU against the CPU's reference, and frames that depend on their time alone.

use std::path::{Path, PathBuf};

use image::RgbaImage;
use splitframe::{
    balance::Mode,
    import,
    render::{Background, PackedScene},
    scene::{Rig, Scene, demo, particles::*},
    settings::Settings,
    span::Activity,
    split::{Engine, Options, Request, Script},
    testing::{Emulation, LoneRenderer},
    view::{Rect, Size},
};

use splitframe_test_layer::{Fault, FaultKind::DeviceLost, Machine, Stage as Phase};

use crate::{common::*, emulated::faults_in, identity};

const SIZE: Size = Size::new(96, 64);

fn pump() -> Scene {
    demo::build("pump", Some(3000)).unwrap()
}

fn fountain() -> Scene {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/fountain.toml");
    let mut scene = import::load(path).unwrap();
    for system in &mut scene.particles {
        (system.count, system.look.radius) = (system.count / 30, system.look.radius * 8.0);
    }
    scene
}

fn at(scene: &Scene, step: i64) -> Request {
    let settings = looking(SIZE, glam::DVec3::Z, glam::DVec3::ZERO).settings;
    let script = Script { rig: Rig::of(scene, 0.0), settings, background: Background::default() };
    script.request(SIZE, step as f64 * STEP_SECONDS)
}

/// Draws each of `steps` in turn, and returns the last frame.
fn play(engine: &mut Engine, scene: &Scene, steps: impl Iterator<Item = i64>) -> RgbaImage {
    let mut last = None;
    let keep = |frame: splitframe::split::Frame| {
        last = frame.image;
        Ok(())
    };
    engine.stream(steps.map(|step| at(scene, step)), true, keep).unwrap();
    last.unwrap()
}

#[test]
fn gpu_steps_match_the_reference() {
    const TOLERANCE: f32 = 1e-3;
    let mut longest_lived = fountain();
    longest_lived.particles.truncate(1);
    longest_lived.particles[0].supply = Supply::Steady { lifetime: 60.0 };
    // With every wall in use, this comes nearest to lavapipe's cap on the turns of loops.
    longest_lived.particles[0].walls = longest_lived.particles[0].walls.repeat(MAX_WALLS / 2);
    for scene in [pump(), fountain(), longest_lived] {
        let mut bench =
            LoneRenderer::new(&software(1), 1, PackedScene::new(scene.clone()).unwrap()).unwrap();
        for step in [0, 1, 100, 300, 216_000] {
            let mut request = at(&scene, step);
            request.view.camera.eye *= 4.0;
            bench.draw(&request, SIZE.rect()).unwrap();
            for (index, system) in scene.particles.iter().enumerate() {
                let (stepped, mut reference) =
                    (bench.particles(index).unwrap(), Reference::new(system));
                let expected = reference.at(step);
                assert!(stepped.len() == expected.len() && !stepped.is_empty());
                assert!(stepped.iter().zip(expected).all(|(gpu, cpu)| gpu.age == cpu.age));
                // Rounding can move a grazing bounce to the next step, after which paths part.
                let has_parted = |(gpu, cpu): &(&Particle, &Particle)| {
                    !gpu.position.abs_diff_eq(cpu.position, TOLERANCE)
                        || gpu.is_absorbed != cpu.is_absorbed
                };
                let parted = stepped.iter().zip(expected).filter(has_parted).count();
                let allowed = if system.pump().is_some() { 0 } else { stepped.len() / 200 };
                assert!(parted <= allowed, "{parted} of `{}` at step {step}", system.name);
            }
        }
    }
}

#[test]
fn frames_are_identical_on_any_devices_after_300_steps() {
    let mut scene = pump();
    scene.merge(fountain());
    let sought = draw(&scene, &at(&scene, 300));
    let bare = Scene { particles: Vec::new(), ..scene.clone() };
    assert!(differing(&sought, &draw(&bare, &at(&scene, 300)), 8) > 500);
    for count in 1..=3 {
        let mut engine = engine_with(software(count), &scene);
        for (mode, stride) in [(Mode::Sfr, 2), (Mode::Afr, 5)] {
            engine.set_mode(mode);
            let played = play(&mut engine, &scene, (0..=300).step_by(stride));
            assert_eq!(differing(&played, &sought, 0), 0, "{mode} on {count}");
        }
    }
}

#[test]
fn any_order_of_times_and_either_kind_of_atomic_gives_the_same_frames() {
    let scene = fountain();
    let emulation = Emulation { without_64_bit_atomics: true, ..Emulation::default() };
    let mut jumping = engine_with(Options { emulation, ..software(2) }, &scene);
    let mut fresh = engine_with(software(1), &scene);
    for step in [40, 41, 39, 216_000, 216_007, -5, 0, 1 << 32] {
        let request = Request { settings: Settings::default(), ..at(&scene, step) };
        load(&mut fresh, &scene);
        let expected = fresh.render(&request).unwrap();
        assert_shows_something(&expected);
        assert_eq!(differing(&jumping.render(&request).unwrap(), &expected, 0), 0, "step {step}");
    }
}

#[test]
fn catching_up_takes_several_submissions_and_gives_the_same_frames() {
    let mut scene = pump();
    scene.merge(fountain());
    let limited = |count| {
        let emulation = Emulation { max_particle_steps: Some(50_000), ..Emulation::default() };
        engine_with(Options { emulation, ..software(count) }, &scene)
    };
    let requests = [5000, 5001, 5002, 90, 91, 400].map(|step| at(&scene, step));
    let mut unlimited = engine_with(software(1), &scene);
    for mut engine in [limited(1), limited(2)] {
        let (mut expected, mut redraws) = (requests.iter(), Vec::new());
        let check = |frame: splitframe::split::Frame| {
            assert!(frame.image.unwrap() == unlimited.render(expected.next().unwrap()).unwrap());
            let spans = frame.timing.regions.iter().flat_map(|region| &region.spans);
            redraws.push(spans.filter(|span| span.activity == Activity::Discarded).count());
            Ok(())
        };
        engine.stream(requests, true, check).unwrap();
        assert!(redraws[0] >= 5 && redraws[3] >= 5, "{redraws:?}");
    }
}

#[test]
fn a_droplet_covers_the_same_share_of_a_frame_of_any_size() {
    let mut scene = fountain();
    scene.particles.truncate(1);
    (scene.particles[0].count, scene.particles[0].look.radius) = (3, 0.6);
    scene.instances.clear();
    let frame = |side| {
        let request = Script::of(&Scene { camera_path: None, ..scene.clone() })
            .request(Size::new(side, side), 0.0);
        Request { background: Background::Transparent, settings: at(&scene, 0).settings, ..request }
    };
    let [small, large] = [100, 900].map(|side| {
        let covered = draw(&scene, &frame(side)).pixels().filter(|pixel| pixel[3] > 0).count();
        covered as f64 / f64::from(side * side)
    });
    assert!(small > 0.05 && (large / small - 1.0).abs() < 0.03, "{small} and {large}");

    let reference = identity::Reference::new(scene.clone(), vec![frame(400); 2], software(1));
    let narrow =
        Emulation { without_64_bit_atomics: true, as_hardware: true, ..Emulation::default() };
    for emulation in [Emulation::default(), narrow] {
        reference.check(&mut reference.engine(Options { emulation, ..software(3) }));
    }
}

#[test]
fn a_region_leaves_distant_particles_unstepped() {
    let (scene, step) = (pump(), 40);
    let (mut bench, request) = (
        LoneRenderer::new(&software(1), 1, PackedScene::new(scene.clone()).unwrap()).unwrap(),
        at(&scene, step),
    );
    let mut reference = Reference::new(&scene.particles[0]);
    let expected = reference.at(step);
    let mut stepped_share = |region| {
        bench.draw(&request, region).unwrap();
        let stepped = bench.particles(0).unwrap();
        let pairs = stepped.iter().zip(expected);
        pairs.filter(|(gpu, cpu)| gpu.position.abs_diff_eq(cpu.position, 1e-3)).count() * 100
            / stepped.len()
    };
    assert!((10..70).contains(&stepped_share(Rect { width: 40, ..SIZE.rect() })));
    assert_eq!(stepped_share(SIZE.rect()), 100);
}

#[test]
fn live_changes_give_the_same_frames_to_a_gpu_that_joins_later() {
    let scene = pump();
    let mut engine = engine_with(software(2), &scene);
    let unchanged = play(&mut engine, &scene, [150].into_iter());
    // The first change rewrites steps that the GPUs have already taken.
    for (step, stroke) in [(20, 1.0), (80, 2.3)] {
        let settings = PumpSettings { stroke, rate: 24.0, water_cut: 0.1, ..Default::default() };
        engine.edit().unwrap().change_pump(0, step as f64 * STEP_SECONDS, settings).unwrap();
        play(&mut engine, &scene, (step..=step + 60).step_by(10));
    }
    let played = play(&mut engine, &scene, [150].into_iter());
    let mut newcomer = Engine::new(software(1)).unwrap();
    newcomer.load(engine.scene().unwrap().clone()).unwrap();
    assert_eq!(differing(&newcomer.render(&at(&scene, 150)).unwrap(), &played, 0), 0);
    assert!(differing(&unchanged, &played, 8) > 50);
}

#[test]
fn meshes_hide_the_droplets_behind_them() {
    let (mut scene, from_behind) = (pump(), glam::DVec3::new(1.2, 0.55, -6.0));
    let request = looking(SIZE, from_behind, from_behind.with_z(0.0));
    let full = draw(&scene, &request);
    scene.particles[0].count = 0;
    assert_shows_something(&full);
    assert_eq!(differing(&full, &draw(&scene, &request), 0), 0);
}

#[test]
fn a_count_that_cannot_fit_is_refused_before_anything_is_allocated() {
    let emulation = Emulation { max_bank_bytes: Some(1 << 26), ..Emulation::default() };
    let mut engine = Engine::new(Options { emulation, ..software(1) }).unwrap();
    let before = engine.allocated_bytes();
    let packed = PackedScene::new(demo::build("pump", Some(100_000_000)).unwrap()).unwrap();
    let message = format!("{:#}", engine.load(packed).unwrap_err());
    assert!(message.contains("the 100000000 particles of `oil` need 3.03 GiB"), "{message}");
    assert_eq!(engine.allocated_bytes(), before);
}

#[test]
fn a_range_of_frames_and_a_lost_gpu_give_the_frames_of_a_plain_run() {
    let folder = tempfile::tempdir().unwrap();
    let render = "render demo:pump --count 3000 --size 96x64 --fps 10 --quality fast -o";
    let run = |options| succeed(&mut splitframe(folder.path(), &format!("{render} {options}")));
    run("plain{frame}.png --frames 12 --gpus software:1");
    run("range{frame}.png --frames 11..12 --gpus software:2");
    run("time.png --time 1.1 --gpus software:2");
    let machine = Machine::new(&[1, 1]).fault(Fault::new(1, Phase::Draw, DeviceLost).after(6));
    let mut losing = splitframe(folder.path(), &format!("{render} lost{{frame}}.png --frames 12"));
    losing.args(["--gpus", "all"]).envs(machine.install(folder.path()).unwrap());
    assert_eq!(faults_in(&stderr_of(&succeed(&mut losing))), 1);

    let last_of = |name: &str| {
        let paths = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
        let is_named =
            |path: &PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(name);
        read_image(paths.filter(is_named).max().unwrap())
    };
    for name in ["range", "time", "lost"] {
        assert_eq!(differing(&last_of(name), &last_of("plain"), 0), 0, "{name}");
    }
}
