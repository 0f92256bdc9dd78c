//! Whatever comes in, the regions tile the frame.

use std::time::Instant;

use glam::DVec3;
use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::simulator::{CUT, Random, tour};
use crate::{
    balance::{self, Landmark, Mode, Schedule},
    timing::{CellWork, FrameTiming, Pass, RegionTiming, WorkGrid},
    view::{MAX_FRAME_SIDE, Projection, Rect, Size, View},
};

/// Mostly ordinary, and otherwise anything that a broken measurement can be.
fn number(random: &mut Random) -> f64 {
    let odd = [0.0, 0.0, 1e-300, 1e-5, 1e6, 1e300, -1.0, f64::INFINITY, f64::NAN];
    odd.get(random.between(0.0, 150.0) as usize).copied().unwrap_or(random.between(0.1, 20.0))
}

fn report(gpu: usize, region: Rect, frame: Size, random: &mut Random) -> RegionTiming {
    let mut timing = RegionTiming { gpu, region, copy_ms: number(random), ..Default::default() };
    for pass in [Pass::Animate, Pass::Raster, Pass::Shade] {
        timing.passes[pass] = number(random);
    }
    if random.between(0.0, 1.0) < 0.9 {
        let cell = |_| {
            let [triangles, pixels, distance] = [(); 3].map(|()| number(random) as f32);
            CellWork {
                triangles: triangles as u32,
                pixels: pixels as u32,
                distance,
                ..Default::default()
            }
        };
        timing.work = (0..WorkGrid::over(frame).cell_count()).map(cell).collect();
    }
    timing
}

fn views() -> impl Strategy<Value = View> {
    let side = || prop_oneof![1..12u32, 1..700u32, Just(MAX_FRAME_SIDE)];
    (side(), side(), 0..2 * CUT, 0..8).prop_map(|(width, height, frame, oddity)| {
        let mut camera = tour(frame);
        match oddity {
            0 => camera.projection = Projection::Orthographic { height: 9.0 },
            1 => camera.target = camera.eye,
            _ => {}
        }
        View { size: Size::new(width, height), camera, time: 0.0 }
    })
}

fn assert_tiles(plan: &[(usize, Rect)], frame: Size) {
    assert_eq!(plan.iter().map(|(_, rect)| rect.area()).sum::<u64>(), frame.area());
    for (i, &(gpu, rect)) in plan.iter().enumerate() {
        assert!(!rect.is_empty() && rect.intersect(frame.rect()) == rect, "{plan:?}");
        assert!(plan[..i].iter().all(|&(g, r)| g != gpu && r.intersect(rect).is_empty()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn regions_tile_the_frame(
        gpus in 1..10usize,
        mode in select(&Mode::ALL),
        strategy in select(&balance::Strategy::ALL),
        may_rest: bool,
        shots in vec((views(), 0..40u32, 1..8), 1..5),
        seed: u64,
    ) {
        let random = &mut Random(seed);
        let mut schedule = Schedule::new(gpus, mode, strategy, may_rest);
        let landmark = |_| {
            let [x, y, z, radius, triangles] = [(); 5].map(|()| number(random));
            Landmark { center: DVec3::new(x, y, z), radius, triangles }
        };
        schedule.set_landmarks((0..20).map(landmark).collect());
        schedule.calibrate(&(0..gpus).map(|_| number(random)).collect::<Vec<_>>());

        let frames = shots.iter().flat_map(|&(view, halo, n)| (0..n).map(move |_| (view, halo)));
        let mut late: Option<FrameTiming> = None;
        for (frame, (view, halo)) in (0..).zip(frames) {
            let plan = schedule.plan(frame, &view, halo).unwrap();
            assert_tiles(&plan, view.size);
            if mode == Mode::Sfr && !may_rest {
                assert_eq!(plan.len(), gpus.min(view.size.height as usize));
            }
            assert!((2..=4 * gpus).contains(&schedule.frames_in_flight()));

            let mut regions: Vec<_> =
                plan.iter().map(|&(gpu, region)| report(gpu, region, view.size, random)).collect();
            regions.retain(|_| random.between(0.0, 1.0) < 0.97);
            let (submitted, assembled) = (Instant::now(), Instant::now());
            let timing = FrameTiming { frame, view, halo, regions, submitted, assembled, spans: Vec::new() };
            if let Some(timing) = late.replace(timing) {
                schedule.observe(&timing);
            }
        }
    }
}
