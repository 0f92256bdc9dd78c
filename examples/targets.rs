//! Streams reports of moving targets into a map, and saves the last frame.

use anyhow::Context;
use splitframe::{
    render::PackedScene,
    scene::{
        Scene,
        tracks::{Space, Target, Targets, Tracks, map},
    },
    split::{Engine, Options, Script},
    view::Size,
};

const COUNT: usize = 600;
const FRAMES: usize = 30;

/// Stands for a feed: targets that circle over the Alps.
fn report(index: usize, time: f64) -> Target {
    let (angle, radius) = (2.4 * index as f64 + time, (index as f64 / 20.0).sqrt());
    Target {
        heading: (90.0 + angle.to_degrees()).rem_euclid(360.0) as f32,
        affiliation: 1 + index as u16 % 4,
        ..Target::at(map::position(10.0 + 1.5 * radius * angle.sin(), 46.0 + radius * angle.cos()))
    }
}

fn main() -> anyhow::Result<()> {
    let mut targets = Targets::generate(COUNT, |index| report(index, 0.0));
    let scene =
        Scene { tracks: Some(Tracks::new(Space::Map, targets.clone())), ..Scene::default() };
    let script = Script::of(&scene);
    let mut engine = Engine::new(Options::default())?;
    engine.load(PackedScene::new(scene)?)?;

    for frame in 0..FRAMES {
        // A third of the targets report in each frame.
        let time = frame as f64 / 60.0;
        targets.update((frame % 3..COUNT).step_by(3).map(|index| (index, report(index, time))));
        engine.symbols().context("the scene has no targets")?.set_targets(targets.clone())?;
        engine.submit(&script.request(Size::new(1280, 720), time))?;
        // Waiting only when the GPUs have enough lets them draw while the next reports come in.
        if !engine.has_room() {
            engine.next_frame(false)?;
        }
    }
    while engine.frames_in_flight() > 0 {
        engine.next_frame(false)?;
    }
    engine.snapshot(None)?.save("targets.png")?;
    println!("wrote targets.png");
    Ok(())
}
