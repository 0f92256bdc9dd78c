use std::{fs, path::Path};

use glam::{DVec3, Vec3};

use crate::{
    import::{self, testing::*},
    scene::{LightKind, Scene},
    settings::Settings,
    view::{Bounds, Projection},
};

const TRIANGLE: (&str, &[u8]) = ("parts/t.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");

fn try_load(text: &str) -> anyhow::Result<Scene> {
    load_files(&[("scene.toml", text.as_bytes()), TRIANGLE])
}

fn load(text: &str) -> Scene {
    try_load(text).unwrap()
}

#[test]
fn instances_scale_then_turn_then_move_and_share_one_mesh() {
    let scene = load(
        "[[model]]\nfile = 'parts/t.obj'\nposition = [0, 0, 5]\n\
         instances = [{ scale = [2, 3, 1], rotation = [90, 0, 90], position = [1, 0, 0] }, {}]\n\
         [[model]]\nfile = '.\\parts\\t.obj'\nscale = -1",
    );
    assert_eq!((scene.meshes.len(), scene.summary().triangles), (1, 3));
    let boxes = scene.instance_bounds(&scene.pose(None));
    let expected = [([1, 0, 5], [1, 2, 8]), ([0, 0, 5], [1, 1, 5]), ([-1, -1, 0], [0, 0, 0])];
    for (Bounds { min, max }, corners) in boxes.into_iter().zip(expected) {
        let [low, high] = [corners.0, corners.1].map(|c| DVec3::from(c.map(f64::from)));
        assert!(min.abs_diff_eq(low, 1e-9) && max.abs_diff_eq(high, 1e-9), "{min} {max}");
    }
}

#[test]
fn lights_are_aimed_and_move_along_orbits_and_paths() {
    let scene = load(
        "up = 'Z'\n\
         [[light]]\nkind = 'spot'\nposition = [3, 0, 0]\ntarget = [1, 0, 0]\nouter_angle = 90\n\
         color = '#ff0000'\nintensity = 4\norbit = { center = [1, 0, 0], period = 8 }\n\
         [[light]]\npath = [{ time = 0, position = [5e6, 0, 0] }, \
         { time = 2, position = [5000000.2, 0, 0] }]",
    );
    let [spot, point] = scene.lights[..] else { panic!() };
    assert_eq!(spot.kind, LightKind::Spot { inner: 0.0, outer: 90_f32.to_radians() });
    assert_eq!((spot.color, point.kind), (Vec3::X * 4.0, LightKind::Point));
    for (time, moved) in [(0.0_f64, 0.0), (0.5, 0.05), (2.0, 0.2), (7.5, 0.15), (9.0, 0.1)] {
        let world = scene.pose(Some(time)).world_from_node;
        let (y, x) = (time / 8.0 * std::f64::consts::TAU).sin_cos();
        let outward = DVec3::new(x, y, 0.0);
        assert!(world[spot.node].translation.abs_diff_eq(DVec3::X + outward * 2.0, 1e-5));
        assert!(world[spot.node].matrix3.z_axis.abs_diff_eq(outward, 1e-5));
        assert!((world[point.node].translation.x - 5e6 - moved).abs() < 1e-6);
    }
}

#[test]
fn hidden_layers_are_neither_drawn_nor_read() {
    let scene = load(
        "[layers]\ndraft = false\nfinal = true\n\
         [[model]]\nfile = 'absent.obj'\nlayer = 'draft'\n\
         [[model]]\nfile = 'parts/t.obj'\nlayer = 'final'\n\
         [[light]]\nlayer = 'draft'\n[[light]]\nlayer = 'unlisted'",
    );
    assert_eq!((scene.instances.len(), scene.lights.len()), (1, 1));
}

#[test]
fn reads_settings_an_environment_and_a_camera_as_windows_saves_them() {
    let text = "\u{feff}environment = 'sky.hdr'\r\n[settings]\r\nexposure = 1.5\r\nsamples = 4\r\n\
                antialias = false\r\ntone_mapping = 'off'\r\n[camera]\r\nheight = 3\r\ntarget = [0, 1, 0]\r\n\
                path = [{ time = 0, eye = [0, 0, 4] }, { time = 2, eye = [2, 0, 4] }]";
    let sky = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 1\n\x80\x80\x80\x82";
    let scene = load_files(&[("scene.TOML", text.as_bytes()), ("sky.hdr", sky)]).unwrap();
    let Settings { exposure, samples, antialias, tone_mapping, .. } =
        Settings::default().with(&scene.settings);
    assert_eq!((exposure, samples, antialias, tone_mapping), (1.5, 4, false, false));
    assert_eq!(scene.environment.unwrap().into_raw(), [2.0; 3]);
    let camera = scene.camera_path.unwrap().camera_at(1.0, DVec3::Y);
    assert_eq!((camera.eye, camera.target), (DVec3::new(1.0, 0.0, 4.0), DVec3::Y));
    assert_eq!(camera.projection, Projection::Orthographic { height: 3.0 });
}

#[test]
fn mistakes_are_reported_with_their_line_and_remedy() {
    let model = |keys| format!("[[model]]\nfile = 'parts/t.obj'\n{keys}");
    let light = |keys| format!("\n[[light]]\n{keys}");
    for (text, line, expected) in [
        (model("postion = [0, 0, 0]"), 3, "no key `postion` here; the nearest is `position`"),
        (model("instances = [\n{ scael = 2 }]"), 4, "the nearest is `scale`"),
        (model("position = [0, nan, 0]"), 3, "three numbers"),
        (model("position = [0, 1]"), 3, "not [0, 1]"),
        (model("scale = 0"), 3, "none of them 0"),
        (model("count = 3"), 2, "use `instances`"),
        (model("layer = 'props'\n[layers]\nprop = false"), 5, "the nearest is `props`"),
        (model("layer = 'props'\n[layers]\nsky = false"), 5, "give one `layer = \"sky\"`"),
        (model("material = 'gold'"), 3, "no key `material` here; choose from `file`, "),
        (light("kind = 'area'"), 3, "choose from `point`, `spot`, `directional`"),
        (light("kind = 'spto'"), 3, "the nearest is `spot`"),
        (light("range = -1"), 3, "above 0"),
        (light("color = 'red'"), 3, "#rrggbb"),
        (light("outer_angle = 20"), 2, "only a spot light"),
        (light("kind = 'spot'\ninner_angle = 50"), 2, "below `outer_angle`"),
        (light("kind = 'spot'\ndirection = [0, 0, 0]"), 2, "points nowhere"),
        (light("path = []"), 2, "`path` is empty"),
        (light("orbit = {}"), 3, "`period` is missing"),
        ("\n[[lights]]".into(), 2, "the nearest is `light`"),
        ("[model]\nfile = 'a.obj'".into(), 1, "double brackets"),
        ("[[model]]\nfile = 'scene.toml'".into(), 2, "cannot include itself"),
        ("[[model]]\nfile = 'gone.ply'".into(), 2, "`gone.ply` was not found"),
        ("[[model]]\nfile = 'demo:nothing'".into(), 2, "there is no demo:nothing"),
        ("[settings]\nexposur = 1".into(), 2, "the nearest is `exposure`"),
        ("[settings]\nsamples = 0".into(), 2, "from 1 to 1024"),
        ("[camera]\neye = [0, 0, 0]".into(), 1, "is at its `target`"),
        ("[camera]\nfov = 180".into(), 1, "below 180"),
        ("future = 1\nversion = 2".into(), 2, "reads version 1, not 2"),
        ("\nup = 'w'".into(), 2, "\"+z\""),
        ("\n\nup = \u{201c}+z\u{201d}".into(), 3, "curly quotes"),
        ("version = '1'".into(), 1, "a whole number"),
    ] {
        let message = format!("{:#}", try_load(&text).unwrap_err());
        assert_says(&message, &format!("scene.toml: line {line}: "));
        assert_says(&message, expected);
    }
    assert_says(&refusal("scene.toml", "\n"), "it is empty");
}

#[test]
fn too_many_copies_are_refused_before_they_are_made() {
    let parts: String = (0..4000).map(|part| format!("usemtl {part}\np 1\n")).collect();
    let parts = format!("v 0 0 0\n{parts}");
    let text = format!("[[model]]\nfile = 'a.obj'\ninstances = [{}]", "{},".repeat(4001));
    let error =
        load_files(&[("s.toml", text.as_bytes()), ("a.obj", parts.as_bytes())]).unwrap_err();
    assert_says(&format!("{error:#}"), "16004000 instances, and the limit is 16000000");
}

#[test]
fn the_examples_load_without_warnings() {
    let assets = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("assets")).unwrap();
    let paths = assets.map(|entry| entry.unwrap().path());
    let examples: Vec<_> = paths.filter(|path| import::extension(path) == "toml").collect();
    assert!(examples.len() >= 3);
    for scene in examples.iter().map(|path| import::load(path).unwrap()) {
        assert_eq!(scene.warnings, [""; 0]);
        assert!(scene.summary().triangles > 0 && scene.camera_path.is_some());
    }
}

#[test]
fn damaged_files_give_an_error_or_a_sound_scene() {
    let text = "[[model]]\nfile='parts/t.obj'\nscale=2\ninstances=[{rotation=[1,2,3]}]\n[[light]]\n\
                kind='spot'\nrange=4\ncolor=[1,1,1]\norbit={period=3}\npath=[{time=1,position=[1,2,3]}]\n\
                [camera]\neye=[1,2,3]\nfov=50";
    survives_damage(&[("scene.toml", text.as_bytes()), TRIANGLE], 0);
}

#[test]
fn track_options_reach_the_files_that_a_scene_names() {
    let log = b"id,time,lat,lon\na,01/02/2024,50,1\na,01/03/2024,50,2";
    let folder = folder_with(&[("a.toml", b"[[model]]\nfile = 'a.csv'"), ("a.csv", log)]);
    let load = |options| import::load_all_with(&[folder.path().join("a.toml")], None, &options);
    assert!(
        format!("{:#}", load(Default::default()).unwrap_err()).contains("TrackOptions::date_order")
    );
    let date_order = Some(crate::table::DateOrder::Mdy);
    let scene = load(import::TrackOptions { date_order, ..Default::default() }).unwrap();
    assert_eq!(scene.tracks.unwrap().duration(), 86_400.0);
}
