//! How well frames are split, and who is left out.

use super::{
    PAPERS_MIX, at_least,
    simulator::{CUT, Rig, Run, still, tour},
};
use crate::{
    balance::{Mode, Strategy},
    timing::Pass,
    view::{Rect, Size},
};

fn sfr(speeds: &[f64], strategy: Strategy) -> Rig {
    Rig::new(speeds, Mode::Sfr, strategy, false)
}

fn auto(speeds: &[f64], mode: Mode) -> Rig {
    Rig::new(speeds, mode, Strategy::Predictive, true)
}

fn splits(run: &Run) -> Vec<Vec<Rect>> {
    run.0.iter().map(|frame| frame.timing.regions.iter().map(|r| r.region).collect()).collect()
}

fn moves(run: &Run) -> usize {
    splits(run).windows(2).filter(|pair| pair[0] != pair[1]).count()
}

fn resting(rig: &Rig) -> Vec<usize> {
    rig.schedule.resting().into_iter().map(|(gpu, _)| gpu).collect()
}

#[test]
fn predictive_follows_a_moving_camera_through_a_cut() {
    let alone = sfr(&[1.0], Strategy::Even).run(2 * CUT, tour).fps();
    for (gpus, speed_up) in [(2, 1.9), (4, 3.7), (8, 7.0)] {
        let run = sfr(&vec![1.0; gpus], Strategy::Predictive).calibrated().run(2 * CUT, tour);
        at_least(run.fps() / alone, speed_up);
        at_least(run.balance(0.5), 0.95);
        at_least(run.balance(0.05), 0.85);
        at_least(run.0[CUT + 2].timing.balance(), 0.9);
    }
}

#[test]
fn landmarks_improve_the_first_frame_after_a_cut() {
    let [mut with, mut without] = [(); 2].map(|()| sfr(&[1.0; 4], Strategy::Predictive));
    without.schedule.set_landmarks(Vec::new());
    let cut = |rig: &mut Rig| rig.run(11, |k| tour(CUT - 10 + k)).0[10].timing.balance();
    at_least(cut(&mut with), 1.5 * cut(&mut without));
}

#[test]
fn a_still_camera_brings_the_split_to_rest() {
    for (strategy, balance) in [(Strategy::Predictive, 0.95), (Strategy::Tree, 0.9)] {
        for speeds in [&[1.0; 2][..], &[1.0; 8], &PAPERS_MIX] {
            let run = sfr(speeds, strategy).calibrated().run(160, still).after(100);
            at_least(run.balance(0.5), balance);
            assert_eq!(moves(&run), 0, "{strategy} on {speeds:?}");
        }
    }
}

#[test]
fn factor_follows_its_formula_and_does_not_swing() {
    let run = sfr(&[1.0, 0.5], Strategy::Factor).run(60, |_| tour(60));
    let [top, bottom] = [0, 1].map(|i| 360.0 / run.0[0].timing.regions[i].busy_ms());
    assert_eq!(splits(&run)[2][0].height, (720.0 * top / (top + bottom)).round() as u32);
    at_least(run.after(30).balance(0.05), 0.9);
}

#[test]
fn each_refinement_wins_on_the_papers_mix() {
    let fps = |speeds, strategy| sfr(speeds, strategy).calibrated().run(2 * CUT, tour).fps();
    let [even, unweighted, tree, predictive] =
        [Strategy::Even, Strategy::TreeUnweighted, Strategy::Tree, Strategy::Predictive]
            .map(|strategy| fps(&PAPERS_MIX, strategy));
    at_least(tree, 1.5 * even);
    at_least(tree, 1.03 * unweighted);
    at_least(predictive, 1.03 * tree);
    at_least(predictive, 0.9 * PAPERS_MIX.iter().sum::<f64>() * fps(&[1.0], Strategy::Even));
}

#[test]
fn speeds_fixed_costs_halos_and_copies_are_learnt_without_calibration() {
    let mut rig = sfr(&[1.0, 0.3, 2.0, 1.0], Strategy::Predictive);
    (rig.animate_ms[3], rig.halo, rig.copy_ms_per_frame) = (8.0, 24, 20.0);
    at_least(rig.run(60, tour).after(10).balance(0.5), 0.95);
}

#[test]
fn a_change_of_speed_or_size_is_followed() {
    let mut rig = sfr(&[1.0; 4], Strategy::Predictive).calibrated();
    rig.run(30, still);
    rig.speeds[1] = 0.5;
    at_least(rig.run(40, still).after(15).balance(0.05), 0.9);
    rig.size = Size::new(901, 507);
    at_least(rig.run(10, still).after(1).balance(0.05), 0.85);
}

#[test]
fn one_hiccup_moves_nothing() {
    let mut rig = sfr(&[1.0; 4], Strategy::Predictive).calibrated();
    let mut timing = rig.run(40, still).0.remove(39).timing;
    timing.regions[2].passes[Pass::Shade] *= 10.0;
    rig.schedule.observe(&timing);
    assert_eq!(moves(&rig.run(20, still)), 0);
}

#[test]
fn times_alone_still_balance() {
    let mut rig = sfr(&[1.0; 4], Strategy::Predictive);
    rig.counts_work = false;
    at_least(rig.run(80, still).after(40).balance(0.5), 0.9);
}

#[test]
fn a_gpu_fifty_times_slower_rests_even_if_it_is_the_primary() {
    let alone = sfr(&[1.0], Strategy::Even).run(40, still).fps();
    for mode in [Mode::Sfr, Mode::Afr, Mode::Hybrid] {
        for (speeds, slow) in [([1.0, 0.02], 1), ([0.02, 1.0], 0)] {
            let mut rig = auto(&speeds, mode).calibrated();
            at_least(rig.run(40, still).fps(), 0.97 * alone);
            let [(gpu, why)] = &rig.schedule.resting()[..] else { panic!("one GPU must rest") };
            assert!(*gpu == slow && why.contains("times slower"), "{gpu}: {why}");

            let mut uncalibrated = auto(&speeds, mode);
            at_least(uncalibrated.run(100, still).after(60).fps(), 0.97 * alone);
        }
    }
}

#[test]
fn a_gpu_rests_while_frames_are_light_and_returns_when_they_grow() {
    let mut rig = auto(&[1.0, 1.0], Mode::Sfr).calibrated();
    (rig.animate_ms[1], rig.load) = (2.0, 0.02);
    rig.run(30, still);
    assert_eq!(resting(&rig), [1]);
    assert!(rig.schedule.resting()[0].1.contains("too light"));
    rig.load = 0.5;
    at_least(rig.run(40, still).after(20).balance(0.05), 0.9);
    assert!(resting(&rig).is_empty());
}

#[test]
fn a_resting_gpu_is_tried_again_in_case_it_recovered() {
    let mut rig = auto(&[1.0, 0.25], Mode::Afr).calibrated();
    rig.size = Size::new(64, 36);
    assert_eq!(resting(&rig), [1]);
    rig.speeds[1] = 1.0;
    rig.run(4500, still);
    assert!(resting(&rig).is_empty());
}

#[test]
fn gpus_that_help_never_rest() {
    let mut rig = auto(&PAPERS_MIX, Mode::Sfr);
    let run = rig.run(40, |k| tour(CUT - 20 + k));
    assert!(splits(&run).iter().all(|regions| regions.len() == 6));
}
