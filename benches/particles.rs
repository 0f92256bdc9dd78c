//! Steps `demo:pump` on the best GPU, and on the CPU with an upload of the positions.
//!
//! Both get all of the machine's cores if the GPU is a software device. An argument gives the
//! largest count, which is otherwise a million.

use std::{sync::Arc, time::Instant};

use anyhow::Result;
use rayon::prelude::*;
use splitframe::{
    gpu::{self, Buffer, Commands, Gpu, Memory, Selection, Stage},
    render::{Background, PackedScene, Raster, Renderer, ResidentScene, Target, Tuning},
    scene::{
        Rig, Scene, demo,
        particles::{ParticleSystem, Reference, STEP_SECONDS},
    },
    settings::{Quality, Settings},
    split::Script,
    timing::{Pass, median},
    view::Size,
};

const SIZE: Size = Size::new(1280, 720);
/// Round the top of the stroke, where the whole pool is live. The first two only warm up.
const STEPS: std::ops::Range<i64> = 34..47;
const WARM_UP: usize = 2;

fn main() -> Result<()> {
    let largest = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let adapters = gpu::discover(false)?;
    let adapter = Selection::Auto.choose(&adapters)?[0];
    let cores = rayon::current_num_threads();
    let gpu = gpu::open(&[adapter], cores).remove(0)?;
    println!("{adapter}, against {cores} cores; median milliseconds, frames at {SIZE}");
    println!("  particles  CPU step and upload  GPU step  CPU / GPU  GPU frame");
    let counts = (3..9).flat_map(|power| [1, 3].map(|digit| digit * 10_u64.pow(power)));
    for count in counts.take_while(|&count| count <= largest) {
        let scene = demo::build("pump", Some(count))?;
        let cpu = on_cpu(&gpu, &scene.particles[0])?;
        let [step, frame] = on_gpu(&gpu, scene)?;
        println!("{count:11} {cpu:20.3} {step:9.3} {:10.2} {frame:10.2}", cpu / step);
    }
    Ok(())
}

fn on_cpu(gpu: &Gpu, system: &ParticleSystem) -> Result<f64> {
    let buffer = Buffer::new(gpu, 16 * system.count, Memory::Shader { texel_words: 4 })?;
    let mut commands = Commands::new(gpu, Stage::Draw)?;
    let (mut reference, mut positions, mut times) =
        (Reference::new(system), Vec::new(), Vec::new());
    for step in STEPS {
        let start = Instant::now();
        let particles = reference.at(step).par_iter().with_min_len(4096);
        particles.map(|particle| particle.position.extend(0.0)).collect_into_vec(&mut positions);
        commands.begin()?;
        commands.upload(bytemuck::cast_slice(&positions), &buffer, 0)?;
        commands.finish(None)?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times.split_off(WARM_UP)))
}

/// The time of the step, and that of the whole frame.
fn on_gpu(gpu: &Gpu, scene: Scene) -> Result<[f64; 2]> {
    let settings = Quality::Fast.apply_to(Settings::default());
    let script = Script { rig: Rig::of(&scene, 0.0), settings, background: Background::default() };
    let packed = PackedScene::new(scene)?;
    let resident = ResidentScene::upload(gpu, &packed, Tuning::default(), None)?;
    let mut renderer = Renderer::new(gpu, Arc::new(resident), Raster::Compute);
    let (mut commands, mut target) = (Commands::new(gpu, Stage::Draw)?, Target::new(gpu)?);
    let mut passes = Vec::new();
    for step in STEPS {
        let view = script.request(SIZE, step as f64 * STEP_SECONDS).view;
        let shot = packed.motion.shot(view, settings, script.background);
        commands.begin()?;
        renderer.record(&mut commands, &shot, SIZE.rect(), 0, &mut target)?;
        commands.finish(None)?;
        renderer.outcome(&target);
        passes.extend(commands.elapsed()?.map(|elapsed| elapsed.passes));
    }
    let timed = || passes.iter().skip(WARM_UP);
    Ok([
        median(timed().map(|ms| ms[Pass::Animate] + ms[Pass::Simulate])),
        median(timed().map(|ms| ms.total())),
    ])
}
