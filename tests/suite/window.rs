//! The real window, under a virtual display.

use std::{fs, path::Path, process::Command};

use image::RgbaImage;
use splitframe::view::Size;
use tempfile::{TempDir, tempdir};

use crate::{common::*, desktop::*, profiling::check_trace, window_scene::*};

const SQUARES: &str = "--size 480x320 --quality fast --set tone_mapping=off --gpus software:1";
const SCREEN: Size = Size::new(480, 320);
/// Places on a window of 480x320 points at twice the scale.
const SCENE_TAB: [u32; 2] = [252, 54];
const SETTINGS_TAB: [u32; 2] = [361, 54];
const GPUS_TAB: [u32; 2] = [466, 54];
const FAR_CHECKBOX: [u32; 2] = [106, 310];
const FIRST_GPU: [u32; 2] = [50, 175];
const FIRST_SLIDER: [u32; 2] = [320, 142];
const SCRUB_START: [u32; 2] = [284, 558];
const SCRUB_END: [u32; 2] = [462, 558];

const SCENE: &str = "--count 20000 --camera 0,2,9:0,1,0 --quality fast --set lod_error=0";

#[test]
fn the_window_follows_drags_resizes_and_mode_switches() {
    let folder = tempdir().unwrap();
    let rendered = |size: &str| {
        succeed(&mut splitframe(
            folder.path(),
            &format!("render {SCENE} --size {size} --gpus software:1 -o still.png"),
        ));
        read_image(folder.path().join("still.png"))
    };
    let (small, large) = (rendered("480x320"), rendered("601x403"));
    let viewer = &mut splitframe(
        folder.path(),
        &format!("{SCENE} --size 480x320 --gpus software:2 --trace t.json"),
    );
    let mut desktop = Desktop::launch(Size::new(800, 600), viewer);
    desktop.wait_for_title("sfr on 2 GPUs");
    let is_overlaid = |seen: &RgbaImage| (5_000..120_000).contains(&differing(seen, &small, 0));
    desktop.wait_for_picture("the frame under its overlay", is_overlaid);
    desktop.xdotool("key o");
    desktop.wait_for_picture("the frame alone", |seen| *seen == small);

    for (mode, button) in [("afr", 1), ("hybrid", 2), ("single", 1), ("sfr", 2)] {
        desktop.xdotool("key m");
        desktop.wait_for_title(mode);
        desktop.drag(button, [300, 250], [360, 270]);
        desktop.wait_for_picture("a moved view", |seen| differing(seen, &small, 8) > 10_000);
        desktop.xdotool("key r");
        desktop.wait_for_picture("the first view again", |seen| *seen == small);
    }
    desktop.xdotool("click --repeat 3 4");
    desktop.wait_for_picture("a zoomed view", |seen| differing(seen, &small, 8) > 10_000);
    desktop.xdotool("windowsize WINDOW 601 403");
    desktop.wait_for("the resized frame", |desktop| {
        desktop.xdotool("key r");
        (desktop.screenshot() == large).then_some(())
    });
    desktop.quit();
    let flows = check_trace(&folder.path().join("t.json"));
    assert!(flows.contains(&"submit record draw copy compose present".to_owned()), "{flows:?}");
}

#[test]
fn levels_of_detail_arrive_by_default_and_outlast_a_change_of_gpus() {
    const DENSE: &str = "--count 200000 --camera 0,2,9:0,1,0 --quality fast --size 480x320";
    let folder = tempdir().unwrap();
    let [full, coarse] = [0, 1].map(|error| {
        let render = format!("render {DENSE} --gpus software:1 --set lod_error={error} -o a.png");
        succeed(&mut splitframe(folder.path(), &render));
        read_image(folder.path().join("a.png"))
    });
    assert!(full != coarse);
    let viewer = &mut splitframe(folder.path(), &format!("{DENSE} --gpus software:2"));
    let mut desktop = Desktop::launch(SCREEN, viewer);
    desktop.wait_for_title("sfr on 2 GPUs");
    desktop.xdotool("key o");
    desktop.wait_for_picture("the coarser meshes", |seen| *seen == coarse);
    desktop.drag(1, [300, 250], [360, 270]);
    desktop.wait_for_picture("a moved view", |seen| differing(seen, &coarse, 8) > 10_000);
    desktop.xdotool("key v r");
    desktop.wait_for_picture("the coarser meshes again", |seen| *seen == coarse);
    desktop.quit();
}

fn folder_with_squares() -> TempDir {
    let folder = tempdir().unwrap();
    write_squares(&folder.path().join("a.gltf"), RED, false);
    folder
}

/// What `render` makes of the same options.
fn rendered(folder: &Path, arguments: &str) -> RgbaImage {
    succeed(&mut splitframe(folder, &format!("render {arguments} {SQUARES} -o still.png")));
    read_image(folder.join("still.png"))
}

/// Presses keys, and waits for a picture whose red and blue squares pass a check.
fn after_keys(
    desktop: &mut Desktop,
    keys: &str,
    is_right: impl Fn(Patch, Patch) -> bool,
) -> [Patch; 2] {
    desktop.xdotool(&format!("key {keys}"));
    let seen = desktop.wait_for_picture(keys, |seen| is_right(patch(seen, RED), patch(seen, BLUE)));
    [patch(&seen, RED), patch(&seen, BLUE)]
}

#[test]
fn keys_and_a_double_click_move_the_camera() {
    let folder = folder_with_squares();
    let own_camera = rendered(folder.path(), "a.gltf --model-camera 0");
    let mut desktop =
        Desktop::launch(SCREEN, &mut splitframe(folder.path(), &format!("a.gltf {SQUARES}")));
    desktop.wait_for_title("a.gltf");
    let is_level = |patch: Patch| patch.center.y.abs() < 1.0;
    let is_front = |red: Patch, blue: Patch| {
        is_level(red) && red.center.x < 0.0 && red.area > blue.area * 5 / 4
    };
    after_keys(&mut desktop, "o 1", is_front);
    after_keys(&mut desktop, "5", |red, blue| red.area > 0 && red.area.abs_diff(blue.area) < 200);
    after_keys(&mut desktop, "9", |red, blue| red.center.x > 0.0 && blue.center.x < 0.0);
    for edge_on in ["3", "7"] {
        after_keys(&mut desktop, edge_on, |red, blue| red.area + blue.area == 0);
        after_keys(&mut desktop, "1", |red, _| red.area > 0);
    }
    let [red, _] = after_keys(&mut desktop, "5", is_front);

    // Only a pivot at the square's own depth keeps it in the middle through an orbit.
    let (x, y) = (240.0 + red.center.x, 160.0 + red.center.y);
    desktop.wait_for("the pivot", |desktop| {
        let seen = patch(&desktop.screenshot(), RED);
        if seen.center.x < -20.0 {
            desktop.xdotool(&format!(
                "mousemove {x:.0} {y:.0} click --repeat 2 --delay 30 1 sleep 0.7"
            ));
        }
        (seen.center.length() < 2.0).then_some(())
    });
    desktop.drag(1, [100, 40], [180, 40]);
    let turned =
        desktop.wait_for_picture("an orbit", |seen| patch(seen, RED).area < red.area * 2 / 3);
    assert!(patch(&turned, RED).center.length() < 8.0, "{:?}", patch(&turned, RED));

    let [before, _] = after_keys(&mut desktop, "r 1", is_front);
    desktop.xdotool("key f sleep 0.1 keydown s");
    desktop.wait_for_picture("a flight back", |seen| patch(seen, RED).area < before.area * 9 / 10);
    desktop.xdotool("keyup s key c");
    desktop.wait_for_picture("the model's camera", |seen| *seen == own_camera);
    desktop.quit();
}

#[test]
fn guides_match_render_and_screenshots_replace_nothing() {
    let folder = folder_with_squares();
    fs::write(folder.path().join("a-1.png"), "precious").unwrap();
    let mut desktop =
        Desktop::launch(SCREEN, &mut splitframe(folder.path(), &format!("a.gltf {SQUARES}")));
    desktop.wait_for_title("a.gltf");
    let mut arguments = "a.gltf --background environment".to_owned();
    let mut last = rendered(folder.path(), &arguments);
    desktop.xdotool("key o j");
    desktop.wait_for_picture("the sky", |seen| *seen == last);
    for (keys, setting) in [
        ("g", "grid=on"),
        ("x", "axes=on"),
        ("e", "edges=on"),
        ("n", "debug_view=normals"),
        ("n", "debug_view=clusters"),
        ("n", "debug_view=overdraw"),
    ] {
        arguments += &format!(" --set {setting}");
        desktop.xdotool(&format!("key {keys}"));
        let expected = rendered(folder.path(), &arguments);
        assert!(differing(&expected, &last, 4) > 200, "{setting} changes nothing");
        assert!(!setting.ends_with("normals") || patch(&expected, [128, 128, 255]).area > 5000);
        last = desktop.wait_for_picture(setting, |seen| *seen == expected);
    }
    desktop.xdotool("key F12 h");
    desktop.wait_for_picture("the list of keys", |seen| differing(seen, &last, 8) > 20_000);
    desktop.xdotool("key Escape");
    desktop.wait_for_picture("the picture again", |seen| *seen == last);
    assert!(read_image(folder.path().join("a-2.png")) == last);
    assert_eq!(fs::read(folder.path().join("a-1.png")).unwrap(), b"precious");
    desktop.quit();
}

/// The heights of the panels that cross column `x`, from the top down. Any that touch count as one.
fn panels_down(seen: &RgbaImage, x: u32) -> Vec<usize> {
    let is_picture = Vec::from_iter((0..seen.height()).map(|y| seen[(x, y)].0[..3] == GREEN));
    let runs = is_picture.chunk_by(|a, b| a == b).filter(|run| !run[0] && run.len() > 20);
    runs.map(<[bool]>::len).collect()
}

#[test]
fn panels_keep_apart_with_eight_gpus_and_an_error() {
    let folder = folder_with_squares();
    fs::write(folder.path().join("b.gltf"), "{ broken").unwrap();
    let options =
        "a.gltf --quality fast --background #00ff00 --camera 0,0,99:0,0,100 --gpus software:8";
    let mut desktop =
        Desktop::launch(Size::new(1280, 720), &mut splitframe(folder.path(), options));
    desktop.wait_for_title("a.gltf");
    desktop.xdotool("key t Right");
    desktop.wait_for_picture("toolbar, card and dock; table, error and dock", |seen| {
        matches!(panels_down(seen, 100)[..], [20..50, 300..400, 200..400])
            && matches!(panels_down(seen, 700)[..], [100..300, 20..100, 200..400])
    });
    desktop.quit();
}

/// Waits until its button is lit and its panel is there to be clicked.
fn open_tab(desktop: &mut Desktop, [x, y]: [u32; 2]) {
    desktop.click([x, y]);
    desktop.wait_for_picture("a tab", |seen| {
        let ([red, _, blue, _], panel) = (seen[(x, y - 15)].0, seen[(28, 140)].0);
        red < 20 && blue > 100 && panel == [0x17, 0x19, 0x1e, 0xff]
    });
}

#[test]
fn panels_scrub_hide_set_and_switch_gpus_and_then_the_view_rests() {
    let folder = tempdir().unwrap();
    write_squares(&folder.path().join("a.gltf"), RED, true);
    // At twice the scale, so every place on the screen is twice that in the layout.
    let options = "a.gltf --size 480x320 --quality fast --set tone_mapping=off --gpus software:2 \
                   --camera=-1.5,0.5,8:-1.5,0.5,0 --background environment --trace t.json";
    let mut viewer = splitframe(folder.path(), options);
    let mut desktop = Desktop::launch(Size::new(960, 640), viewer.env(SCALE, "2"));
    desktop.wait_for_title("a.gltf");
    let blue = |seen: &RgbaImage| patch(seen, BLUE);
    desktop.xdotool("key z");
    let first = desktop.wait_for_picture("the scene", |seen| patch(seen, RED).area > 10_000);
    assert_eq!(first.dimensions(), (960, 640));
    desktop.wait_for_picture("it playing", |seen| {
        blue(seen).center.distance(blue(&first).center) > 5.0
    });
    desktop.click(SCRUB_START);
    desktop.wait_for_picture("the start", |seen| blue(seen).center.y > 45.0);
    desktop.click(SCRUB_END);
    desktop.wait_for_picture("the end", |seen| blue(seen).center.y < -40.0);

    open_tab(&mut desktop, SCENE_TAB);
    desktop.click(FAR_CHECKBOX);
    desktop.wait_for_picture("a hidden node", |seen| blue(seen).area == 0);
    open_tab(&mut desktop, GPUS_TAB);
    desktop.click(FIRST_GPU);
    desktop.wait_for_title("on 1 GPU");
    desktop.click(FIRST_GPU);
    desktop.wait_for_title("on 2 GPUs");
    desktop.xdotool("key v Escape");
    desktop.wait_for_picture("it still hidden", |seen| {
        patch(seen, RED).area > 10_000 && blue(seen).area == 0
    });
    open_tab(&mut desktop, SCENE_TAB);
    desktop.click(FAR_CHECKBOX);
    desktop.wait_for_picture("the node again", |seen| blue(seen).area > 10_000);
    assert!(first[(900, 20)][1] > 20, "the sky is dark already");
    open_tab(&mut desktop, SETTINGS_TAB);
    desktop.click(FIRST_SLIDER);
    desktop.xdotool("key o");
    let last = desktop.wait_for_picture("a low exposure", |seen| seen[(900, 20)][1] == 0);
    assert!(blue(&last).center.y < -40.0, "the scrub did not pause it");

    // Every frame is added to the trace.
    let grows = || {
        let length = || fs::metadata(folder.path().join("t.json")).unwrap().len();
        let before = length();
        std::thread::sleep(std::time::Duration::from_millis(500));
        length() > before
    };
    desktop.wait_for("the GPUs to rest", |_| (!grows()).then_some(()));
    assert!(!grows());
    desktop.xdotool("key p");
    desktop.wait_for("profiling", |_| grows().then_some(()));
    desktop.quit();
}

#[test]
fn files_come_by_arrow_watch_and_drop_and_a_bad_one_leaves_the_scene() {
    const ALARM: [u8; 3] = [0xff, 0x6b, 0x5e];
    let (folder, other) = (folder_with_squares(), folder_with_squares());
    fs::write(folder.path().join("b.gltf"), "{ broken").unwrap();
    write_squares(&folder.path().join("c.gltf"), GREEN, false);
    let mut desktop =
        Desktop::launch(SCREEN, &mut splitframe(folder.path(), &format!(". --watch {SQUARES}")));
    let shows = |color| move |seen: &RgbaImage| patch(seen, color).area > 3000;
    desktop.wait_for_title("a.gltf");
    desktop.xdotool("key o");
    desktop.wait_for_picture("the first file", |seen| {
        shows(RED)(seen) && patch(seen, ALARM).area == 0
    });
    desktop.xdotool("key Right");
    desktop.wait_for_picture("an error over it", |seen| {
        shows(RED)(seen) && patch(seen, ALARM).area > 50
    });
    desktop.xdotool("key Right");
    desktop.wait_for_picture("the third file", |seen| {
        shows(GREEN)(seen) && patch(seen, ALARM).area == 0
    });
    desktop.xdotool("key 1");
    let is_level = |seen: &RgbaImage| patch(seen, BLUE).center.y.abs() < 1.0;
    desktop.wait_for_picture("its front", is_level);
    write_squares(&folder.path().join("c.gltf"), RED, false);
    desktop.wait_for_picture("a reload, from the same place", |seen| {
        shows(RED)(seen) && is_level(seen)
    });

    let sky = other.path().join("sky.hdr");
    image::Rgb32FImage::from_pixel(8, 4, [0.0, 1.0, 0.0].into()).save(&sky).unwrap();
    desktop.drop_file(&sky);
    desktop.wait_for_picture("a green sky", |seen| {
        patch(seen, GREEN).area > 100_000 && is_level(seen)
    });
    desktop.drop_file(other.path());
    desktop.wait_for_title("a.gltf");
    desktop.wait_for_picture("the folder, under that sky", |seen| {
        shows(GREEN)(seen) && !is_level(seen)
    });
    desktop.quit();
}

/// With no desktop portal, the dialog is zenity's, and a script can stand in for the user.
#[cfg(target_os = "linux")]
#[test]
fn a_first_file_that_is_bad_leaves_the_window_open_for_the_dialog() {
    use std::os::unix::fs::PermissionsExt;
    let folder = folder_with_squares();
    let (path, script) = (folder.path(), folder.path().join("zenity"));
    fs::write(path.join("bad.stl"), "?").unwrap();
    fs::write(&script, format!("#!/bin/sh\necho {}/a.gltf\n", path.display())).unwrap();
    fs::set_permissions(&script, fs::Permissions::from_mode(0o755)).unwrap();
    let mut viewer = splitframe(path, &format!("bad.stl {SQUARES}"));
    viewer
        .env("PATH", path)
        .env("DBUS_SESSION_BUS_ADDRESS", format!("unix:path={}/none", path.display()));
    let mut desktop = Desktop::launch(SCREEN, &mut viewer);
    desktop.wait_for_picture("the error", |seen| patch(seen, [0xff, 0x6b, 0x5e]).area > 50);
    desktop.xdotool("key o ctrl+o");
    desktop.wait_for_picture("the chosen file", |seen| patch(seen, RED).area > 3000);
    desktop.quit();
}

#[cfg(target_os = "linux")]
#[test]
fn it_fills_the_screen_of_a_wayland_compositor() {
    let folder = folder_with_squares();
    let path = folder.path();
    let in_session = |mut command: Command| {
        command
            .env("XDG_RUNTIME_DIR", path)
            .env("WAYLAND_DISPLAY", "wayland-test")
            .current_dir(path);
        command
    };
    let options = "--backend=headless-backend.so --use-pixman --width=1280 --height=720 --debug \
                   --no-config --socket=wayland-test --log=weston.log";
    let weston = in_session(Command::new("weston")).args(options.split_whitespace()).spawn();
    let _weston = Process(weston.expect("Weston is installed"));
    poll("the compositor", || path.join("wayland-test").exists().then_some(()));
    let options = format!("a.gltf --fullscreen --model-camera 0 {SQUARES}");
    let mut viewer = Process(in_session(splitframe(path, &options)).spawn().unwrap());
    poll("the picture", || {
        assert_eq!(viewer.0.try_wait().unwrap(), None, "the viewer ended");
        succeed(&mut in_session(Command::new("weston-screenshooter")));
        let mut files = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
        let file = files.find(|file| file.extension().is_some_and(|kind| kind == "png")).unwrap();
        let blue = patch(&read_image(&file), BLUE);
        fs::remove_file(file).unwrap();
        // A unit square, two units away, in 0.7 radians over the screen's 720 rows.
        let side = 720.0 / (4.0 * 0.35_f64.tan());
        (((blue.area as f64).sqrt() - side).abs() < 2.0 && blue.center.length() < 1.0).then_some(())
    });
}
