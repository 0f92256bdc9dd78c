//! The real window, under a virtual display.

use image::RgbaImage;
use splitframe::view::Size;
use tempfile::tempdir;

use crate::{common::*, desktop::Desktop, profiling::check_trace};

const SCENE: &str = "--count 20000 --camera 0,2,9:0,1,0 --quality fast";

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
