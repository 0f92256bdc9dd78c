//! AFR, hybrid teams and pacing.

use super::{
    PAPERS_MIX, at_least, at_most,
    simulator::{Rig, still},
};
use crate::balance::{Mode, Pacer, Strategy};

fn rig(speeds: &[f64], mode: Mode) -> Rig {
    Rig::new(speeds, mode, Strategy::Predictive, false)
}

#[test]
fn paced_frames_come_evenly_at_the_summed_speed() {
    let alone = rig(&[1.0], Mode::Afr).run(40, still);
    for speeds in [&[1.0; 2][..], &[1.0; 8], &[1.0, 0.7], &[0.33, 1.0], &PAPERS_MIX] {
        let mut rig = rig(speeds, Mode::Afr);
        let run = rig.run(400, still).after(150);
        at_least(run.fps(), 0.97 * alone.fps() * speeds.iter().sum::<f64>());
        at_most(run.jitter(), 1.3);
        assert!(rig.longest_queue <= 4);
    }
}

#[test]
fn pacing_costs_neither_speed_nor_latency() {
    let [paced, bursty] = [true, false].map(|paced| {
        let mut rig = rig(&[1.0; 4], Mode::Afr);
        rig.paced = paced;
        rig.run(200, still).after(63)
    });
    at_least(bursty.jitter(), 2.0);
    at_least(paced.fps(), 0.99 * bursty.fps());
    at_most(paced.latency_ms(), 1.02 * bursty.latency_ms());
}

#[test]
fn the_pace_follows_a_lighter_load() {
    let mut rig = rig(&[1.0; 4], Mode::Afr);
    let before = rig.run(100, still).after(50).fps();
    rig.load = 0.25;
    at_least(rig.run(100, still).after(50).fps(), 3.8 * before);
}

#[test]
fn a_stall_does_not_slow_the_frames_after_it() {
    let mut pacer = Pacer::default();
    for frame in 0..100 {
        let ready = 0.01 * f64::from(frame) + if frame < 50 { 0.0 } else { 5.0 };
        let hold = pacer.show_at(ready, 4) - ready;
        assert!((0.0..0.01).contains(&hold), "frame {frame} is held for {hold} s");
    }
}

#[test]
fn hybrid_forms_two_teams_of_equal_speed() {
    for mut rig in [rig(&[1.0, 0.4, 1.0, 0.4], Mode::Hybrid), rig(&[1.0; 4], Mode::Hybrid)] {
        let run = rig.run(120, still).after(80);
        for frame in &run.0 {
            let speed: f64 = frame.timing.regions.iter().map(|r| rig.speeds[r.gpu]).sum();
            assert_eq!(speed, rig.speeds.iter().sum::<f64>() / 2.0);
        }
        at_least(run.balance(0.5), 0.95);
        at_most(run.jitter(), 1.3);
    }
}

#[test]
fn very_unequal_hybrid_teams_merge_until_the_slow_one_recovers() {
    let mut rig = rig(&[1.0, 0.1], Mode::Hybrid);
    assert_eq!(rig.run(30, still).0[29].timing.regions.len(), 2);
    rig.speeds[1] = 1.0;
    assert_eq!(rig.run(30, still).0[29].timing.regions.len(), 1);
}

#[test]
fn every_gpu_works_unless_it_may_rest() {
    for mode in [Mode::Sfr, Mode::Afr, Mode::Hybrid] {
        for speeds in [&[1.0, 1.0][..], &[1.0, 0.02], &[0.02, 1.0, 1.0]] {
            let mut rig = rig(speeds, mode).calibrated();
            let run = rig.run(speeds.len(), still);
            for gpu in 0..speeds.len() {
                assert!(run.0.iter().flat_map(|f| &f.timing.regions).any(|r| r.gpu == gpu));
            }
        }
    }
}

#[test]
fn switching_modes_never_overfills_a_queue() {
    let mut rig = rig(&[1.0, 0.3, 0.3], Mode::Sfr).calibrated();
    for mode in Mode::ALL.into_iter().flat_map(|from| Mode::ALL.map(|to| [from, to])).flatten() {
        rig.schedule.set_mode(mode);
        rig.run(7, still);
    }
    assert_eq!(rig.longest_queue, 4);
}
