//! The two balancers that cut a frame into horizontal bands.

use super::{Balancer, Member, Request, damper::Damper};
use crate::{
    timing::{FrameTiming, RegionTiming},
    view::{Rect, Size},
};

/// Equal bands, whatever they cost.
pub struct Even;

impl Balancer for Even {
    fn split(&mut self, request: &Request) -> Vec<Rect> {
        bands(request.view.size, &vec![1.0; request.members.len()])
    }

    fn observe(&mut self, _: &FrameTiming, _: &[Member]) {}
}

/// Gives each GPU rows in proportion to the rate at which it last drew them: its split factor.
#[derive(Default)]
pub struct Factor {
    /// The GPUs of the last frame, and the part of the rows that each draws next.
    gpus: Vec<usize>,
    shares: Vec<f64>,
    damper: Damper,
}

impl Balancer for Factor {
    fn split(&mut self, request: &Request) -> Vec<Rect> {
        let share = |m: &Member| Some(self.shares[self.gpus.iter().position(|&gpu| gpu == m.gpu)?]);
        let shares: Option<Vec<f64>> = request.members.iter().map(share).collect();
        shares.map_or_else(|| Even.split(request), |shares| bands(request.view.size, &shares))
    }

    fn observe(&mut self, timing: &FrameTiming, _: &[Member]) {
        let mut regions: Vec<&RegionTiming> = timing.regions.iter().collect();
        regions.sort_by_key(|region| region.gpu);
        let rows: Vec<f64> = regions.iter().map(|r| r.region.height.into()).collect();
        let factors: Vec<f64> = regions.iter().zip(&rows).map(|(r, n)| n / r.busy_ms()).collect();
        self.gpus = regions.iter().map(|region| region.gpu).collect();
        self.shares = self.damper.step(&rows, &factors);
    }
}

/// Bands from the top down, in proportion to `shares`, each at least one row high.
fn bands(frame: Size, shares: &[f64]) -> Vec<Rect> {
    let rows_per_share = f64::from(frame.height) / shares.iter().sum::<f64>();
    let (mut top, mut exact_bottom) = (0, 0.0);
    let band = |(share, bands_below): (&f64, usize)| {
        exact_bottom += share * rows_per_share;
        let lowest = frame.height - bands_below as u32;
        let bottom = (exact_bottom.round() as u32).clamp(top + 1, lowest);
        Rect::between([0, std::mem::replace(&mut top, bottom)], [frame.width, bottom])
    };
    shares.iter().zip((0..shares.len()).rev()).map(band).collect()
}
