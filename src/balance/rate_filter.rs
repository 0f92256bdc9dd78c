//! What the predictive balancer has lately learnt about one GPU's part of the frame.

use std::collections::VecDeque;

use super::work::Tally;
use crate::view::{Rect, View};

/// A time this many times off its estimate is a hiccup, unless the next one is too.
const SURPRISE: f64 = 1.2;
/// The correction moves by this fraction towards each new error of the cost map.
const CORRECTION_GAIN: f64 = 0.7;
const LARGEST_CORRECTION: f64 = 1.25;
/// This exceeds the number of frames that a GPU can have outstanding.
const MOST_FORECASTS: usize = 8;

/// The cost map's prediction for a region, and the rates that it was made with.
#[derive(Clone)]
struct Forecast {
    view: View,
    region: Rect,
    load_ms: f64,
    rates: Tally,
}

#[derive(Clone, Default)]
pub struct RateFilter {
    /// Counters are exact and times are noisy, so the map is made of the newest counters at these
    /// smoothed rates.
    rates: Tally,
    slowness: f64,
    /// The rates are in effect the mean of this many frames.
    frames: f64,
    region: Rect,
    surprised: bool,
    /// The map errs alike from frame to frame, as it knows only one density and distance for each
    /// cell. This is the part by which the load has lately exceeded it.
    excess: f64,
    forecasts: VecDeque<Forecast>,
}

impl RateFilter {
    /// The factor to apply to the map's load for this GPU's next region.
    pub fn correction(&self) -> f64 {
        1.0 + self.excess
    }

    /// Notes the map's load for a region about to be drawn.
    pub fn expect(&mut self, &view: &View, region: Rect, load_ms: f64) {
        let rates = self.rates.slowed(1.0 / self.slowness);
        self.forecasts.truncate(MOST_FORECASTS - 1);
        self.forecasts.push_front(Forecast { view, region, load_ms, rates });
    }

    /// Takes in a region's work, and gives it back without noise, timed as on the fastest GPU.
    /// No more than `memory` earlier frames still apply.
    pub fn observe(
        &mut self,
        view: &View,
        region: Rect,
        measured: Tally,
        slowness: f64,
        memory: f64,
    ) -> Tally {
        let larger = region.area().max(self.region.area());
        let kept = region.intersect(self.region).area() as f64 / larger as f64;
        (self.region, self.slowness) = (region, slowness);
        if memory > 0.0 && kept > 0.5 {
            self.correct(view, measured);
            self.smooth(measured, (self.frames * kept).min(memory));
        } else {
            self.excess = 0.0;
            self.restart(measured);
        }
        measured.at_rates_of(&self.rates).slowed(1.0 / slowness)
    }

    fn correct(&mut self, view: &View, measured: Tally) {
        let forecast = self.forecasts.iter().find(|f| (f.region, &f.view) == (self.region, view));
        let error = forecast.map(|f| measured.at_rates_of(&f.rates).total_ms() / f.load_ms);
        if let Some(error) = error.filter(|error| error.is_normal()) {
            let error = error.clamp(1.0 / LARGEST_CORRECTION, LARGEST_CORRECTION);
            self.excess += CORRECTION_GAIN * (error - self.correction());
        }
    }

    fn smooth(&mut self, measured: Tally, earlier_frames: f64) {
        let surprise = measured.slowness_against(&self.rates);
        if (1.0 / SURPRISE..SURPRISE).contains(&surprise) {
            (self.frames, self.surprised) = (earlier_frames + 1.0, false);
            self.rates = self.rates.towards(measured, 1.0 / self.frames);
        } else if self.surprised {
            self.restart(measured);
        } else {
            self.surprised = true;
        }
    }

    /// Starts again from one frame. That frame may be a hiccup, so the next wins if it differs.
    fn restart(&mut self, measured: Tally) {
        (self.rates, self.frames, self.surprised) = (measured, 1.0, true);
    }
}
