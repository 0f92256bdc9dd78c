//! Steps `demo:pump` on the best GPU, and on the CPU with an upload of the positions.
//!
//! Both get all of the machine's cores if the GPU is a software device. An argument gives the
//! largest count, which is otherwise a million.

use std::time::Instant;

use anyhow::Result;
use rayon::prelude::*;
use splitframe::{
    render::{Background, PackedScene},
    scene::{
        Rig, demo,
        particles::{ParticleSystem, Reference, STEP_SECONDS},
    },
    settings::{Quality, Settings},
    split::{Options, Script},
    testing::LoneRenderer,
    timing::{Pass, median},
    view::Size,
};

const SIZE: Size = Size::new(1280, 720);
/// Round the top of the stroke, where the whole pool is live. The first two only warm up.
const STEPS: std::ops::Range<i64> = 34..47;
const WARM_UP: usize = 2;

#[allow(unsafe_code)]
fn main() -> Result<()> {
    // SAFETY: this program reaches the environment only through `std::env`.
    unsafe { splitframe::gpu::share_cores_among_software_devices() };
    let largest = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_000_000);
    let cores = rayon::current_num_threads();
    let open = |scene| LoneRenderer::new(&Options::default(), cores, PackedScene::new(scene)?);
    println!(
        "{}, against {cores} cores; median milliseconds, frames at {SIZE}",
        open(Default::default())?.adapter()
    );
    println!("  particles  CPU step and upload  GPU step  CPU / GPU  GPU frame");
    let counts = (3..9).flat_map(|power| [1, 3].map(|digit| digit * 10_u64.pow(power)));
    for count in counts.take_while(|&count| count <= largest) {
        let scene = demo::build("pump", Some(count))?;
        let (rig, system, mut gpu) =
            (Rig::of(&scene, 0.0), scene.particles[0].clone(), open(scene)?);
        let cpu = on_cpu(&mut gpu, &system)?;
        let [step, frame] = on_gpu(&mut gpu, rig)?;
        println!("{count:11} {cpu:20.3} {step:9.3} {:10.2} {frame:10.2}", cpu / step);
    }
    Ok(())
}

fn on_cpu(gpu: &mut LoneRenderer, system: &ParticleSystem) -> Result<f64> {
    let (mut reference, mut positions, mut times) =
        (Reference::new(system), Vec::new(), Vec::new());
    for step in STEPS {
        let start = Instant::now();
        let particles = reference.at(step).par_iter().with_min_len(4096);
        particles.map(|particle| particle.position.extend(0.0)).collect_into_vec(&mut positions);
        gpu.upload(bytemuck::cast_slice(&positions))?;
        times.push(start.elapsed().as_secs_f64() * 1e3);
    }
    Ok(median(times.split_off(WARM_UP)))
}

/// The time of the step, and that of the whole frame.
fn on_gpu(gpu: &mut LoneRenderer, rig: Rig) -> Result<[f64; 2]> {
    let settings = Quality::Fast.apply_to(Settings::default());
    let script = Script { rig, settings, background: Background::default() };
    let passes =
        STEPS.map(|step| gpu.draw(&script.request(SIZE, step as f64 * STEP_SECONDS), SIZE.rect()));
    let passes = passes.collect::<Result<Vec<_>>>()?;
    let timed = || passes.iter().skip(WARM_UP);
    Ok([
        median(timed().map(|ms| ms[Pass::Animate] + ms[Pass::Simulate])),
        median(timed().map(|ms| ms.total())),
    ])
}
