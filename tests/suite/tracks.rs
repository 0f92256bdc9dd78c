//! Symbols by their pixels, and track files from the command line and in the window.

use std::sync::Arc;

use glam::{DVec2, DVec3};
use image::{Rgba, RgbaImage};
use splitframe::{
    balance::Mode,
    import,
    render::{Background, Group},
    scene::{Rig, Scene, demo, tracks::*},
    settings::Settings,
    split::{Engine, Options, Request, Script},
    testing::Emulation,
    view::{Size, View},
};
use tempfile::tempdir;

use crate::{common::*, desktop::Desktop, identity::Reference};

const SIZE: Size = Size::new(96, 64);
const BLACK: [u8; 3] = [0; 3];
const WHITE: [u8; 3] = [255; 3];
const OWN: [u8; 3] = [10, 200, 30];
const HOSTILE: u16 = 2;

/// A bar from the centre to the nose, a quarter as wide as the symbol.
fn needle(color: [u8; 3]) -> Symbol {
    let alpha = |x, y| if (24..40).contains(&x) && y < 32 { 255 } else { 0 };
    let image = RgbaImage::from_fn(64, 64, |x, y| Rgba([255, 255, 255, alpha(x, y)]));
    Symbol { name: "needle".to_owned(), image: Arc::new(image), color }
}

/// Needles on a plane, with north along +y.
fn needles(space: Space, symbols: Vec<Symbol>) -> Engine {
    let tracks = Tracks { symbols, ..Tracks::new(space, Targets::default()) };
    engine_with(software(1), &Scene { up: Some(DVec3::Z), ..tracks.into() })
}

/// From straight above, with a pixel to each unit.
fn above() -> Request {
    let mut request = looking(SIZE, DVec3::Z, DVec3::ZERO);
    request.view.camera = map::camera(DVec2::ZERO, SIZE.height.into());
    request
}

fn pointing(heading: f32, size: u16) -> Target {
    Target { heading, size, ..Target::at(DVec3::ZERO) }
}

fn show(engine: &mut Engine, targets: &[Target], request: &Request) -> RgbaImage {
    engine.symbols().unwrap().set_targets(targets.into()).unwrap();
    engine.render(request).unwrap()
}

/// The left, top, right and bottom of a colour's pixels, from the centre; and their number.
fn patch(image: &RgbaImage, color: [u8; 3]) -> ([i32; 4], usize) {
    let (half_width, half_height) = (image.width() as i32 / 2, image.height() as i32 / 2);
    let found = image.enumerate_pixels().filter(|(.., pixel)| pixel.0[..3] == color);
    let places = found.map(|(x, y, _)| (x as i32 - half_width, y as i32 - half_height));
    places.fold(([99, 99, -99, -99], 0), |([left, top, right, bottom], count), (x, y)| {
        ([left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1)], count + 1)
    })
}

#[test]
fn a_record_decides_heading_size_colour_hiding_and_selection() {
    let engine = &mut needles(Space::Scene, vec![needle(OWN)]);
    let mut drawn = |target: Target| show(engine, &[target], &above());
    for (heading, size, expected) in [
        (0.0, 16, [-2, -8, 2, 0]),
        (90.0, 16, [0, -2, 8, 2]),
        (180.0, 32, [-4, 0, 4, 16]),
        (-90.0, 64, [-32, -8, 0, 8]),
        (Target::NO_HEADING, 16, [-2, -8, 2, 0]),
    ] {
        let area = usize::from(size * size / 8);
        assert_eq!(patch(&drawn(pointing(heading, size)), OWN), (expected, area), "{heading}");
    }
    let slanted = drawn(pointing(45.0, 64));
    assert_eq!([(68, 12), (28, 12)].map(|at| slanted[at].0[..3] == OWN), [true, false]);

    let plain = pointing(0.0, 16);
    let hostile = drawn(Target { affiliation: HOSTILE, ..plain });
    assert_eq!(patch(&hostile, Affiliation::named("hostile", 0).color).1, 32);
    let selected = drawn(Target { selected: true, ..plain });
    assert_eq!(patch(&selected, WHITE), ([-10, -10, 10, 10], 76));
    assert_eq!(patch(&selected, OWN).1, 32);
    for unseen in [
        Target { hidden: true, selected: true, ..plain },
        Target { kind: 1, ..plain },
        Target { position: DVec3::NAN, ..plain },
        Target { position: DVec3::new(0.0, 0.0, f64::NEG_INFINITY), ..plain },
    ] {
        assert_eq!(patch(&drawn(unseen), BLACK).1 as u64, SIZE.area(), "{unseen:?}");
    }
}

#[test]
fn the_later_or_selected_target_is_on_top_and_groups_hide() {
    let color = |kind: u16| [(kind % 250) as u8, (kind / 250) as u8, 99];
    let engine = &mut needles(Space::Scene, (0..1200).map(|kind| needle(color(kind))).collect());
    let pile = [7, 1199].map(|kind| Target { kind, ..pointing(0.0, 16) });
    let top = |engine: &mut Engine| show(engine, &pile, &above())[(48, 28)].0[..3].to_vec();
    assert_eq!(top(engine), color(1199));
    engine.symbols().unwrap().select([0]);
    assert_eq!(top(engine), color(7));
    engine.symbols().unwrap().set_hidden(Group::Kind(7), true);
    assert_eq!(top(engine), color(1199));
    engine.symbols().unwrap().set_hidden(Group::Affiliation(0), true);
    assert_eq!(top(engine), BLACK);
}

#[test]
fn picking_finds_what_is_drawn_at_each_pixel() {
    let color = |kind: usize| [kind as u8, 1, 99];
    let engine = &mut needles(Space::Scene, (0..60).map(|kind| needle(color(kind))).collect());
    let mut random = fastrand::Rng::with_seed(7);
    let mut next = |span: f64| (random.f64() - 0.5) * span;
    let target = |kind| Target {
        position: DVec3::new(next(60.0), next(40.0), next(20.0)),
        speed: next(8.0) as f32,
        turn_rate: next(90.0) as f32,
        kind,
        hidden: kind % 9 == 0,
        ..pointing(next(720.0) as f32, 20 + kind / 2)
    };
    let targets: Vec<_> = (0..60).map(target).collect();
    let mut request = looking(SIZE, DVec3::new(20.0, -50.0, 70.0), DVec3::ZERO);
    request.view.time = 3.0;
    let image = show(engine, &targets, &request);
    assert_shows_something(&image);
    let layer = engine.symbols().unwrap();
    let is_wrong = |(x, y, pixel): &(u32, u32, &Rgba<u8>)| {
        let center = DVec2::new((*x).into(), (*y).into()) + 0.5;
        pixel.0[..3]
            != layer.pick(&request.view, &request.settings, center, 0.0).map_or(BLACK, color)
    };
    // A GPU snaps centres to 1/256 of a pixel, which can tip a pixel on an outline.
    assert!(image.enumerate_pixels().filter(is_wrong).count() <= 10);

    let mut still = above().view;
    still.camera.eye.z = 50.0;
    let is_boxed =
        |&at: &usize| !targets[at].hidden && targets[at].position.truncate().min_element() > 0.0;
    let boxed = layer.pick_box(&still, [DVec2::new(96.0, 0.0), DVec2::new(48.0, 32.0)]);
    assert_eq!(boxed, (0..60).filter(is_boxed).collect::<Vec<_>>());
}

#[test]
fn a_map_is_steady_at_a_centimetre_a_pixel_across_the_date_line() {
    const PIXEL: f64 = 1e-7;
    let engine = &mut needles(Space::Map, vec![needle(OWN)]);
    let ship = Target { position: map::position(-180.0 + 10.0 * PIXEL, 65.7), ..pointing(0.0, 16) };
    for (step, date_line) in (-8..8).zip([180.0, -180.0, 900.0].into_iter().cycle()) {
        let (mut request, shift) = (above(), f64::from(step) * PIXEL);
        let center = DVec2::new(date_line + shift, ship.position.y + shift);
        request.view.camera = map::camera(center, PIXEL * f64::from(SIZE.height));
        let expected = [8 - step, step - 8, 12 - step, step];
        assert_eq!(patch(&show(engine, &[ship], &request), OWN), (expected, 32));
    }
}

#[test]
fn meshes_hide_the_symbols_behind_them() {
    let mut scene = demo::build("statues", Some(2000)).unwrap();
    let places = [DVec3::new(0.0, 30.0, 0.0), DVec3::new(0.5, -30.0, 0.0)];
    let targets = Targets::generate(2, |at| Target { kind: at as u16, ..Target::at(places[at]) });
    let symbols = vec![needle(OWN), needle([255, 0, 255])];
    scene.merge(Tracks { symbols, ..Tracks::new(Space::Scene, targets) }.into());
    let request = looking(SIZE, DVec3::new(0.0, 40.0, 0.0), DVec3::ZERO);
    let image = draw(
        &scene,
        &Request { settings: Settings { antialias: false, ..Settings::default() }, ..request },
    );
    assert_eq!([patch(&image, OWN).1, patch(&image, [255, 0, 255]).1], [32, 0]);
}

fn crowd(count: u64, size: Size) -> (Scene, Request) {
    let scene = demo::build("tracks", Some(count)).unwrap();
    let view = View { size, camera: Rig::of(&scene, 0.0).camera_at(0.0, size.aspect()), time: 2.5 };
    let settings = Settings { symbol_scale: 0.5, ..Settings::default().with(&scene.settings) };
    (scene, Request { view, settings, background: Background::default() })
}

#[test]
fn a_crowd_is_the_same_however_it_is_split_and_on_lesser_gpus() {
    let (scene, whole) = crowd(20_000, Size::new(331, 217));
    let mut close = whole;
    close.view.camera = map::camera(DVec2::new(170.0, 60.0), 50.0);
    close.settings =
        Settings { samples: 2, render_scale: 1.3, symbol_scale: 1.5, ..close.settings };
    let frames = |options| {
        let mut engine = engine_with(options, &scene);
        engine.symbols().unwrap().select((0..20_000).step_by(97));
        [whole, close, whole].map(|request| engine.render(&request).unwrap())
    };
    let expected = frames(software(1));
    expected.iter().for_each(assert_shows_something);
    let emulation = Emulation { without_64_bit_atomics: true, ..Emulation::default() };
    assert!(frames(software(3)) == expected);
    assert!(frames(Options { emulation, ..software(2) }) == expected);
}

#[test]
fn skipping_covered_symbols_and_far_chunks_changes_no_pixel() {
    let (scene, mut request) = crowd(40_000, Size::new(120, 80));
    request.view.camera = map::camera(DVec2::new(-170.0, 20.0), 60.0);
    request.settings = Settings { antialias: false, symbol_scale: 1.5, ..request.settings };
    request.background = Background::Color(BLACK);
    let color = |kind: u16| [kind as u8, 1, 99];
    let symbols = (0..256).map(|kind| needle(color(kind))).collect();
    let all = scene.tracks.unwrap().targets_at(0.0, Compass::MAP);
    let targets = Targets::generate(all.len(), |at| Target {
        kind: at as u16 % 256,
        affiliation: 0,
        ..all[at]
    });
    let mut engine =
        engine_with(software(1), &Tracks { symbols, ..Tracks::new(Space::Map, targets) }.into());
    let (image, layer) = (engine.render(&request).unwrap(), engine.symbols().unwrap());
    let checked = image.enumerate_pixels().step_by(97).filter_map(|(x, y, pixel)| {
        let center = DVec2::new(x.into(), y.into()) + 0.5;
        let index = layer.pick(&request.view, &request.settings, center, 0.0)?;
        Some(pixel.0[..3] == color(index as u16 % 256))
    });
    let (right, wrong): (Vec<bool>, Vec<bool>) = checked.partition(|&is_right| is_right);
    assert!(right.len() > 60 && wrong.len() <= 1, "{} and {}", right.len(), wrong.len());
}

#[test]
fn partial_updates_reach_gpus_that_skip_frames() {
    let (scene, request) = crowd(3 * Chunk::LENGTH as u64, Size::new(160, 90));
    let mut targets = scene.tracks.as_ref().unwrap().targets_at(0.0, Compass::MAP);
    let mut turns = engine_with(Options { mode: Mode::Afr, ..software(3) }, &scene);
    let (mut alone, mut expected) = (engine_with(software(1), &scene), Vec::new());
    for frame in 0..6 {
        let moved =
            Target { size: 60, selected: true, ..Target::at(DVec3::X * 50.0 * frame as f64) };
        targets.update([(frame % 3 * Chunk::LENGTH + frame, moved)]);
        turns.symbols().unwrap().set_targets(targets.clone()).unwrap();
        turns.submit(&request).unwrap();
        let unshared: Vec<_> = (0..targets.len()).map(|index| targets[index]).collect();
        expected.push(show(&mut alone, &unshared, &request));
    }
    assert!(expected.windows(2).all(|pair| pair[0] != pair[1]));
    assert!(expected.into_iter().all(|image| turns.next_frame(true).unwrap().image == Some(image)));
}

const SHIPS: &str = "\
MMSI,BaseDateTime,LAT,LON,COG,Heading,VesselType
1,2022-01-03T00:00:00,0,179,90,511,80
1,2022-01-03T00:01:40,0,-179,90,511,80
2,2022-01-03T00:00:50,0.4,180,0,0,70
";

#[test]
fn a_track_file_is_counted_framed_and_played_back() {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("ships.csv"), SHIPS).unwrap();
    assert_eq!(json_of(&mut splitframe(folder.path(), "info ships.csv"))["symbols"], 2);
    let render =
        "render ships.csv --size 160x90 --gpus software:1 --frames 3 --fps 0.02 -o {frame}.png";
    succeed(&mut splitframe(folder.path(), render));
    for (frame, x) in [(0, -74), (1, 0), (2, 74)] {
        let image = read_image(folder.path().join(format!("000{frame}.png")));
        let ([left, top, right, bottom], _) =
            patch(&image, Symbol::built_in("tanker").unwrap().color);
        assert!(((left + right) / 2 - x).abs() <= 3, "frame {frame}: {left} to {right}");
        assert!(right - left > 2 * (bottom - top), "it should point along its course");
    }
}

/// A tanker reports for an hour, and a cargo ship for one minute in the middle of it.
fn passing_ship() -> String {
    let tanker = (0..=60).map(|minute| format!("1,{},50,1,tanker\n", 60 * minute));
    let cargo = "2,1800,50,1.01,cargo\n2,1860,50.001,1.01,cargo\n";
    format!("id,time,lat,lon,type\n{}{cargo}", String::from_iter(tanker))
}

#[test]
fn a_target_is_drawn_picked_and_counted_only_while_it_reports() {
    let folder = tempdir().unwrap();
    let file = folder.path().join("ships.csv");
    std::fs::write(&file, passing_ship()).unwrap();
    let scene = import::load(file).unwrap();
    let kind = scene.tracks.as_ref().unwrap().kind("cargo").unwrap();
    let color = Symbol::built_in("cargo").unwrap().color;
    let script = Script::of(&scene);
    let mut engine = engine_with(software(1), &scene);
    for (time, count) in [(0.0, 0), (1799.0, 0), (1800.0, 1), (1900.0, 1), (2100.0, 0)] {
        let request = script.request(SIZE, time);
        let is_drawn = patch(&engine.render(&request).unwrap(), color).1 > 0;
        let layer = engine.symbols().unwrap();
        let boxed = layer.pick_box(&request.view, [DVec2::ZERO, DVec2::splat(96.0)]).len();
        let counted = layer.census(time).count(Group::Kind(kind));
        assert_eq!((usize::from(is_drawn), boxed - 1, counted), (count, count, count), "{time}");
    }
    let requests = [0.0, 1830.0, 1900.0, 3000.0].map(|time| script.request(SIZE, time));
    let reference = Reference::new(scene, requests.to_vec(), software(1));
    assert_eq!(reference.check(&mut reference.engine(software(3))).1, 3);
}

#[test]
fn the_first_picture_shows_the_bulk_of_the_targets_once_they_have_reported() {
    let folder = tempdir().unwrap();
    let ship = |id: u32, time| format!("{id},{time},50,{},cargo\n", 1.0 + 0.01 * f64::from(id));
    let ships = (1..=9).flat_map(|id| [600, 660].map(|time| ship(id, time)));
    let text = format!("id,time,lat,lon,type\n0,0,-30,150,tanker\n{}", String::from_iter(ships));
    std::fs::write(folder.path().join("ships.csv"), text).unwrap();
    let info = json_of(&mut splitframe(folder.path(), "info ships.csv"));
    assert_eq!(info["opening_seconds"], 600.0);
    assert!(info["warnings"][0].as_str().unwrap().ends_with("outside the first view, on line 2"));
    let cargo = |options: &str| {
        let render = format!("render ships.csv --size 160x90 --gpus software:1 -o a.png {options}");
        succeed(&mut splitframe(folder.path(), render.trim()));
        patch(&read_image(folder.path().join("a.png")), Symbol::built_in("cargo").unwrap().color)
    };
    let ([left, _, right, _], _) = cargo("");
    assert!(left < -70 && right > 70, "{left} to {right}");
    assert_eq!(cargo("--time 0").1, 0);
}

#[test]
fn the_window_selects_by_click_and_box_and_pans_the_map() {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("ships.csv"), "lat,lon\n0,-1\n0,0\n0,1\n").unwrap();
    let arguments = "ships.csv --size 400x240 --gpus software:1 --quality fast";
    let mut desktop =
        Desktop::launch(Size::new(640, 480), &mut splitframe(folder.path(), arguments));
    let arrow = Symbol::built_in("arrow").unwrap().color;
    desktop.wait_for_picture("the map", |seen| patch(seen, arrow).1 > 0);
    desktop.xdotool("key o");
    let boxes = |count: usize| move |seen: &RgbaImage| patch(seen, WHITE).1 == count * 4 * 27;
    desktop.wait_for_picture("all three targets", |seen| {
        patch(seen, arrow).0[0] < -180 && boxes(0)(seen)
    });
    desktop.click([200, 120]);
    desktop.wait_for_picture("one selected", boxes(1));
    desktop.xdotool("keydown ctrl");
    desktop.drag(1, [398, 60], [150, 180]);
    desktop.xdotool("keyup ctrl");
    desktop.wait_for_picture("two selected", boxes(2));
    desktop.xdotool("key v");
    desktop.drag(1, [100, 40], [100, 20]);
    desktop.wait_for_picture("them still selected on reopened GPUs", |seen| {
        patch(seen, arrow).0[1] < -10 && boxes(2)(seen)
    });
    desktop.xdotool("key r");
    desktop.xdotool("key Escape");
    desktop.wait_for_picture("none selected", boxes(0));
    desktop.drag(1, [100, 40], [100, 100]);
    desktop.wait_for_picture("a panned map", |seen| patch(seen, arrow).0[1] > 10);
    desktop.quit();
}
