//! Names what limits the frame rate.
//!
//! Frames pass through a pipeline, so the stage that is busy longest for each frame sets the pace.

use std::collections::BTreeMap;

use crate::{
    span::{Activity, ms_in},
    timing::{FrameTiming, Pass, PassTimes},
};

/// A GPU that draws for this part of the time is what everything else waits for.
const SATURATED: f64 = 0.85;
/// Below this ratio of the average GPU's time to the slowest's, a better split gains the most.
const BALANCED: f64 = 0.8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Geometry,
    Shading,
    Link,
    Imbalance,
    Cpu,
    Display,
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub limit: Limit,
    pub sentence: String,
}

/// Milliseconds for each frame, on average.
#[derive(Clone, Copy, Default)]
struct StageTimes {
    passes: PassTimes,
    copy: f64,
    record: f64,
}

impl Verdict {
    /// Judges consecutive frames that came `frame_ms` apart. `None` for no frames.
    pub fn of(frames: &[&FrameTiming], frame_ms: f64) -> Option<Self> {
        let (each, mut loads) = (1.0 / frames.len() as f64, BTreeMap::<usize, StageTimes>::new());
        for region in frames.iter().flat_map(|frame| &frame.regions) {
            let load = loads.entry(region.gpu).or_default();
            load.passes += region.passes.scaled(each);
            load.copy += region.copy_ms * each;
            load.record += region.cpu_ms() * each;
        }
        let most = |part: fn(&StageTimes) -> f64| {
            loads.iter().map(|(&gpu, load)| (gpu, part(load))).max_by(|a, b| a.1.total_cmp(&b.1))
        };
        let host = |activity| frames.iter().map(|f| ms_in(&f.spans, activity) * each).sum::<f64>();
        let (slowest, draw) = most(|load| load.passes.total())?;
        let ((sender, copy), (_, record)) = (most(|load| load.copy)?, most(|load| load.record)?);
        let compose = host(Activity::Compose);
        let own =
            [Activity::Submit, Activity::Assemble, Activity::Learn, Activity::Panels].map(host);
        let (limit, ms, what) = [
            (Limit::Link, copy, format!("The link limits the frame: GPU {sender}'s copy takes")),
            (Limit::Link, compose, "The link limits the frame: composing takes".to_owned()),
            (
                Limit::Cpu,
                record.max(own.iter().sum::<f64>() - compose),
                "The CPU limits the frame: its busiest thread takes".to_owned(),
            ),
            (
                Limit::Display,
                host(Activity::Present),
                "The display limits the frame: presenting takes".to_owned(),
            ),
        ]
        .into_iter()
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
        if ms > draw && draw < SATURATED * frame_ms {
            return Some(Self { limit, sentence: format!("{what} {ms:.1} of {frame_ms:.1} ms.") });
        }

        let mean = loads.values().map(|load| load.passes.total()).sum::<f64>() / loads.len() as f64;
        if mean < BALANCED * draw {
            let sentence = format!(
                "Imbalance limits the frame: GPU {slowest} draws for {draw:.1} ms, the average GPU \
                 for {mean:.1}."
            );
            return Some(Self { limit: Limit::Imbalance, sentence });
        }
        Self::of_passes(&loads[&slowest].passes)
    }

    fn of_passes(passes: &PassTimes) -> Option<Self> {
        let kind =
            |is_geometry| Pass::ALL.into_iter().filter(move |p| p.is_geometry() == is_geometry);
        let is_geometry = 2.0 * kind(true).map(|pass| passes[pass]).sum::<f64>() > passes.total();
        let top = kind(is_geometry).max_by(|&a, &b| passes[a].total_cmp(&passes[b]))?;
        let (limit, name) =
            if is_geometry { (Limit::Geometry, "Geometry") } else { (Limit::Shading, "Shading") };
        let part = 100.0 * passes[top] / passes.total().max(f64::MIN_POSITIVE);
        let pass = top.name();
        let sentence =
            format!("{name} limits the frame: the {pass} pass is {part:.0}% of drawing.");
        Some(Self { limit, sentence })
    }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use glam::DVec3;

    use super::*;
    use crate::{
        timing::RegionTiming,
        view::{Camera, Projection, Size, View},
    };

    /// Each GPU's raster, shade and copy times, and what the coordinator did, in milliseconds.
    fn frame(gpus: &[(usize, [f64; 3])], (activity, ms): (Activity, u64)) -> FrameTiming {
        let region = |&(gpu, [raster, shade, copy_ms]): &(usize, [f64; 3])| {
            let mut timing = RegionTiming { gpu, copy_ms, ..RegionTiming::default() };
            (timing.passes[Pass::Raster], timing.passes[Pass::Shade]) = (raster, shade);
            timing
        };
        let (now, projection) = (Instant::now(), Projection::default());
        let camera = Camera { eye: DVec3::Z, target: DVec3::ZERO, up: DVec3::Y, projection };
        FrameTiming {
            frame: 0,
            view: View { size: Size::new(8, 8), camera, time: 0.0 },
            halo: 0,
            regions: gpus.iter().map(region).collect(),
            submitted: now,
            assembled: now,
            spans: vec![activity.during(now..now + Duration::from_millis(ms))],
        }
    }

    #[test]
    fn each_planted_limit_is_named() {
        let (light, quiet) = ([1.0, 1.0, 0.1], (Activity::Submit, 0));
        for (first, second, host, expected) in [
            ([8.0, 2.0, 0.1], [7.0, 2.0, 0.1], quiet, Limit::Geometry),
            ([2.0, 8.0, 0.1], [2.0, 7.0, 0.1], quiet, Limit::Shading),
            ([2.0, 8.0, 0.1], light, quiet, Limit::Imbalance),
            (light, [1.0, 1.0, 9.0], quiet, Limit::Link),
            (light, light, (Activity::Submit, 9), Limit::Cpu),
            (light, light, (Activity::Present, 9), Limit::Display),
            ([2.0, 7.0, 0.1], [2.0, 7.0, 0.1], (Activity::Present, 10), Limit::Shading),
        ] {
            let verdict = Verdict::of(&[&frame(&[(0, first), (1, second)], host)], 10.0).unwrap();
            assert_eq!(verdict.limit, expected, "{}", verdict.sentence);
        }
    }

    #[test]
    fn gpus_that_take_turns_are_not_out_of_balance() {
        let [even, odd] =
            [0, 1].map(|gpu| frame(&[(gpu, [2.0, 18.0, 0.1])], (Activity::Submit, 1)));
        assert_eq!(Verdict::of(&[&even, &odd], 10.0).unwrap().limit, Limit::Shading);
    }
}
