//! Sorts spans into one lane for each thread and queue.

use std::{collections::HashMap, fmt, time::Instant};

use crate::{
    span::{Activity, Span},
    timing::FrameTiming,
};

/// A thread or a queue. A GPU is identified by its position among those in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lane {
    Coordinator,
    Thread(usize),
    Draw(usize),
    Copy(usize),
    Compose,
}

impl Lane {
    /// Lists the lanes in the order that a frame passes through them.
    pub fn all(gpu_count: usize) -> impl Iterator<Item = Self> {
        let of_gpu = |gpu| [Self::Thread(gpu), Self::Draw(gpu), Self::Copy(gpu)];
        [Self::Coordinator]
            .into_iter()
            .chain((0..gpu_count).flat_map(of_gpu))
            .chain([Self::Compose])
    }

    pub fn gpu(self) -> Option<usize> {
        match self {
            Self::Thread(gpu) | Self::Draw(gpu) | Self::Copy(gpu) => Some(gpu),
            Self::Coordinator | Self::Compose => None,
        }
    }

    fn of(activity: Activity, gpu: usize) -> Self {
        use Activity::*;
        match activity {
            Submit | Learn | Assemble | Panels | Present => Self::Coordinator,
            Record | Collect | Stage => Self::Thread(gpu),
            Draw | Pass(_) | Discarded | Idle => Self::Draw(gpu),
            Copy => Self::Copy(gpu),
            Compose | Paint => Self::Compose,
        }
    }
}

impl fmt::Display for Lane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Coordinator => f.write_str("CPU"),
            Self::Thread(gpu) => write!(f, "GPU {gpu} thread"),
            Self::Draw(gpu) => write!(f, "GPU {gpu} draw"),
            Self::Copy(gpu) => write!(f, "GPU {gpu} copy"),
            Self::Compose => f.write_str("Compose"),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Slice {
    pub lane: Lane,
    pub span: Span,
}

/// Takes frames in order. In a lane, passes lie within their submission and nothing else overlaps.
#[derive(Clone, Default)]
pub struct Lanes {
    /// The latest submission on each queue.
    latest: HashMap<Lane, Span>,
}

impl Lanes {
    pub fn place_frame(&mut self, frame: &FrameTiming) -> Vec<Slice> {
        let mut slices = self.place(0, &frame.spans);
        for region in &frame.regions {
            slices.extend(self.place(region.gpu, &region.spans));
        }
        slices
    }

    pub fn place(&mut self, gpu: usize, spans: &[Span]) -> Vec<Slice> {
        let mut slices = Vec::with_capacity(spans.len() + 1);
        for &Span { activity, start, end } in spans {
            let lane = Lane::of(activity, gpu);
            // A correction to a GPU's clock can move a submission back into the one before it.
            let span = match (lane, activity, self.latest.get(&lane)) {
                (Lane::Coordinator | Lane::Thread(_), ..) | (.., None) => {
                    activity.during(start..end)
                }
                (_, Activity::Pass(_), Some(whole)) => {
                    activity.during(start.max(whole.start)..end.min(whole.end))
                }
                (_, _, Some(before)) => {
                    slices.extend(idle(lane, before.end, start));
                    activity.during(start.max(before.end)..end)
                }
            };
            if !matches!(activity, Activity::Pass(_)) {
                self.latest.insert(lane, span);
            }
            slices.push(Slice { lane, span });
        }
        slices
    }
}

/// Only a draw queue is meant to be always busy.
fn idle(lane: Lane, from: Instant, until: Instant) -> Option<Slice> {
    let is_gap = matches!(lane, Lane::Draw(_)) && from < until;
    is_gap.then(|| Slice { lane, span: Activity::Idle.during(from..until) })
}
