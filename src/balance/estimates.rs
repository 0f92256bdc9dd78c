//! Fits each GPU's speed, fixed cost and copy rate to its timestamps as frames go by.

use std::collections::VecDeque;

use super::{Member, is_plausible, smallest, work::Tally};
use crate::timing::{FrameTiming, Pass, median};

/// How many frames a fitted value is the median of. A median shrugs off warm-up and hiccups.
const WINDOW: usize = 15;
/// A fit is trusted once it has this many frames.
const SETTLED: usize = 5;

#[derive(Clone, Default)]
struct Recent(VecDeque<f64>);

impl Recent {
    /// Adds a sample, and gives the median.
    fn add(&mut self, sample: f64) -> f64 {
        self.0.truncate(WINDOW - 1);
        self.0.push_front(sample);
        median(self.0.iter().copied())
    }
}

#[derive(Clone, Default)]
struct FitWindows {
    slowness: Recent,
    fixed_ms: Recent,
    copy_ms_per_pixel: Recent,
}

/// The cost of a whole frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameLoad {
    /// The fastest GPU's time for it, without its fixed cost.
    pub ms: f64,
    pub pixels: u64,
}

/// The estimated speed and costs of every GPU in use.
pub struct GpuEstimates {
    pub gpus: Vec<Member>,
    pub load: FrameLoad,
    samples: Vec<FitWindows>,
    loads: Recent,
    /// The last frame's work, with the time it would take the fastest GPU. Comparing a region with
    /// this tells a slow GPU from a costly region.
    reference: Option<Tally>,
    /// The GPU that drew the last frame, if it did so alone.
    soloist: Option<usize>,
}

impl GpuEstimates {
    pub fn new(gpu_count: usize) -> Self {
        let member =
            |gpu| Member { gpu, weight: 1.0, slowness: 1.0, fixed_ms: 0.0, copy_ms_per_pixel: 0.0 };
        Self {
            gpus: (0..gpu_count).map(member).collect(),
            load: FrameLoad { ms: 1.0, pixels: 0 },
            samples: vec![FitWindows::default(); gpu_count],
            loads: Recent::default(),
            reference: None,
            soloist: None,
        }
    }

    /// Starts afresh from each GPU's time for the same frame, unless a time is implausible.
    pub fn calibrate(&mut self, ms: &[f64]) {
        if ms.len() != self.gpus.len() || !ms.iter().copied().all(is_plausible) {
            return;
        }
        *self = Self::new(ms.len());
        self.load.ms = smallest(ms.iter().copied());
        for ((member, samples), ms) in self.gpus.iter_mut().zip(&mut self.samples).zip(ms) {
            (member.weight, member.slowness) = (self.load.ms / ms, ms / self.load.ms);
            samples.slowness = Recent(vec![member.slowness; SETTLED].into());
        }
    }

    pub fn is_settled(&self, gpu: usize) -> bool {
        self.samples[gpu].slowness.0.len() >= SETTLED
    }

    /// Lets the next frames replace what is known of a GPU.
    pub fn reconsider(&mut self, gpu: usize) {
        self.samples[gpu] = FitWindows::default();
    }

    pub fn observe(&mut self, timing: &FrameTiming) {
        let tally = |region| Tally::of(region, timing.view.size, timing.halo);
        let tallies: Vec<(usize, Tally)> =
            timing.regions.iter().map(|region| (region.gpu, tally(region))).collect();
        for region in &timing.regions {
            let (member, samples) = (&mut self.gpus[region.gpu], &mut self.samples[region.gpu]);
            let fixed =
                region.passes[Pass::Animate] + region.passes[Pass::Cull] + region.compose_ms;
            member.fixed_ms = samples.fixed_ms.add(fixed);
            member.copy_ms_per_pixel =
                samples.copy_ms_per_pixel.add(region.copy_ms / region.region.area() as f64);
        }
        if self.compares_gpus(timing) {
            let reference = self.reference.unwrap_or_else(|| self.on_fastest(&tallies));
            for (gpu, tally) in &tallies {
                let slowness = tally.slowness_against(&reference);
                if is_plausible(slowness) {
                    self.gpus[*gpu].slowness = self.samples[*gpu].slowness.add(slowness);
                }
            }
        }
        let frame = self.on_fastest(&tallies);
        self.reference = Some(frame);
        if is_plausible(frame.total_ms()) {
            self.load =
                FrameLoad { ms: self.loads.add(frame.total_ms()), pixels: timing.view.size.area() };
        }
    }

    /// Whether this frame tells how fast GPUs are relative to each other. Regions can be compared
    /// by their counted work, and a whole frame with the one before if another GPU drew that.
    fn compares_gpus(&mut self, timing: &FrameTiming) -> bool {
        let soloist = (timing.regions.len() == 1).then(|| timing.regions[0].gpu);
        let before = std::mem::replace(&mut self.soloist, soloist);
        match soloist {
            Some(_) => soloist != before,
            None => timing.regions.iter().all(|region| !region.work.is_empty()),
        }
    }

    fn on_fastest(&self, tallies: &[(usize, Tally)]) -> Tally {
        let fastest = smallest(self.gpus.iter().map(|member| member.slowness));
        let scaled = tallies.iter().map(|(gpu, t)| t.slowed(fastest / self.gpus[*gpu].slowness));
        scaled.fold(Tally::default(), Tally::plus)
    }
}
