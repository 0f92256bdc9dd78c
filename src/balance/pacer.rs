//! Evens out the intervals between frames that teams finish in bursts.

use std::collections::VecDeque;

/// Says when to show each frame.
#[derive(Clone, Debug, Default)]
pub struct Pacer {
    ready: VecDeque<f64>,
    shown: f64,
}

impl Pacer {
    /// When to show the next frame, given when it became `ready`. Both are seconds on one clock.
    /// `frames_in_flight` is the schedule's: with one team, frames are never held.
    pub fn show_at(&mut self, ready: f64, frames_in_flight: usize) -> f64 {
        self.ready.push_back(ready);
        self.ready.drain(..self.ready.len().saturating_sub(2 * frames_in_flight + 1));
        let interval = (ready - self.ready[0]) / self.ready.len() as f64;
        self.shown = if frames_in_flight > 2 { ready.max(self.shown + interval) } else { ready };
        self.shown
    }
}
