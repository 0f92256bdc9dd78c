//! The timings of recent frames.

use std::collections::VecDeque;

use crate::timing::{FrameTiming, RegionTiming};

const KEPT: usize = 32;

#[derive(Default)]
pub(super) struct History(VecDeque<FrameTiming>);

impl History {
    pub fn push(&mut self, timing: FrameTiming) {
        // After a rest, older frames say nothing of the rate now.
        if self.latest().is_some_and(|last| (timing.submitted - last.assembled).as_millis() > 100) {
            self.0.clear();
        }
        if self.0.len() == KEPT {
            self.0.pop_front();
        }
        self.0.push_back(timing);
    }

    pub fn latest(&self) -> Option<&FrameTiming> {
        self.0.back()
    }

    /// The mean time between frames, or the latency of a lone one.
    pub fn frame_ms(&self) -> Option<f64> {
        let (first, last) = (self.0.front()?, self.0.back()?);
        let span_ms = (last.assembled - first.assembled).as_secs_f64() * 1e3;
        Some(if self.0.len() > 1 { span_ms / (self.0.len() - 1) as f64 } else { last.latency_ms() })
    }

    /// A GPU's last region, and its share of the pixels of the last `frames` frames.
    pub fn of_gpu(&self, gpu: usize, frames: usize) -> Option<(&RegionTiming, f64)> {
        let recent = || self.0.iter().rev().take(frames);
        let regions =
            || recent().flat_map(|frame| &frame.regions).filter(|region| region.gpu == gpu);
        let all: u64 = recent().map(|frame| frame.view.size.area()).sum();
        Some((
            regions().next()?,
            regions().map(|region| region.region.area()).sum::<u64>() as f64 / all as f64,
        ))
    }
}
