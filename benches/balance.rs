//! The balancers on simulated GPUs: what they achieve, and what they cost the CPU.

#[path = "../src/balance/tests/simulator.rs"]
mod simulator;

use std::{hint::black_box, time::Instant};

use simulator::{CUT, Rig, still, tour};
use splitframe::{
    balance::{self, Landmark, Mode, Strategy},
    timing::{self, median, percentile},
    view::{self, Size},
};

const FRAMES: usize = 2 * CUT;

fn main() {
    let alone = Rig::new(&[1.0], Mode::Single, Strategy::Even, false).run(FRAMES, tour).fps();
    for speeds in [&[1.0; 2][..], &[1.0; 4], &[1.0; 8], &[1.0, 1.0, 1.0, 1.0, 0.55, 0.55]] {
        println!("Simulated GPUs of speeds {speeds:?}");
        println!("  balancer         speed-up  balance  5th percentile  2 after the cut");
        for strategy in Strategy::ALL {
            let run = Rig::new(speeds, Mode::Sfr, strategy, false).calibrated().run(FRAMES, tour);
            let (speed_up, recovered) = (run.fps() / alone, run.0[CUT + 2].timing.balance());
            let (median, low) = (run.balance(0.5), run.balance(0.05));
            println!("  {strategy:16} {speed_up:8.2} {median:8.2} {low:15.2} {recovered:16.2}");
        }
        let afr = Rig::new(speeds, Mode::Afr, Strategy::Even, false).run(600, still).after(100);
        let (jitter, latency) = (afr.jitter(), afr.latency_ms());
        println!("  AFR, still: 99th-percentile interval {jitter:.2}x the median,");
        println!("  latency {latency:.0} ms\n");
    }
    println!("CPU time to plan and observe a frame: 8 GPUs, 3840x2160, 512 landmarks");
    for strategy in Strategy::ALL {
        let times = microseconds_per_frame(strategy);
        let (median, high) = (median(times.clone()), percentile(times, 0.99));
        println!("  {strategy:16} median {median:5.1} us, 99th percentile {high:5.1} us");
    }
}

/// Replays a simulated run, so that the simulator's own work is not timed.
fn microseconds_per_frame(strategy: Strategy) -> Vec<f64> {
    let rig = || {
        let mut rig = Rig::new(&[1.0; 8], Mode::Sfr, strategy, true).calibrated();
        rig.size = Size::new(3840, 2160);
        let landmarks: Vec<Landmark> = rig.landmarks().into_iter().cycle().take(512).collect();
        rig.schedule.set_landmarks(landmarks);
        rig
    };
    let run = rig().run(FRAMES, tour);
    let mut schedule = rig().schedule;
    let time = |frames: &[simulator::Shown]| {
        let (finished, next) = (frames[0].timing.clone(), &frames[2].timing);
        let start = Instant::now();
        schedule.observe(&finished);
        black_box(schedule.plan(next.frame, &next.view, next.halo).unwrap());
        start.elapsed().as_secs_f64() * 1e6
    };
    run.0.windows(3).map(time).collect()
}
