//! The two balancers that cut a frame into horizontal bands.

use super::{Balancer, Request, is_plausible};
use crate::{
    timing::FrameTiming,
    view::{Rect, Size},
};

/// Equal bands, whatever they cost.
pub struct Even;

impl Balancer for Even {
    fn split(&mut self, request: &Request) -> Vec<Rect> {
        bands(request.view.size, &vec![1.0; request.members.len()])
    }

    fn observe(&mut self, _: &FrameTiming) {}
}

/// Gives each GPU rows in proportion to the rate at which it last drew them: its split factor.
#[derive(Default)]
pub struct Factor {
    /// Each GPU of the last frame, and its rows per millisecond.
    rates: Vec<(usize, f64)>,
}

impl Balancer for Factor {
    fn split(&mut self, request: &Request) -> Vec<Rect> {
        let rate = |gpu| self.rates.iter().find(|entry| entry.0 == gpu).map(|entry| entry.1);
        let rates: Option<Vec<f64>> = request.members.iter().map(|m| rate(m.gpu)).collect();
        rates.map_or_else(|| Even.split(request), |rates| bands(request.view.size, &rates))
    }

    fn observe(&mut self, timing: &FrameTiming) {
        let regions = || timing.regions.iter();
        if regions().all(|r| is_plausible(r.busy_ms())) {
            self.rates =
                regions().map(|r| (r.gpu, f64::from(r.region.height) / r.busy_ms())).collect();
        }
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
