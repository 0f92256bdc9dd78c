//! Evens out the intervals between frames that teams finish in bursts.

use std::collections::VecDeque;

use super::smallest;
use crate::timing::median;

/// The frame rate is measured over this many rounds, a round being the frames in flight.
const ROUNDS: usize = 4;
/// Even a late frame should be held this many intervals, in case the next is later still.
const CUSHION: f64 = 0.4;
/// The part of a needless hold that is taken back in each round.
const CATCH_UP: f64 = 0.3;
/// Frames this many seconds apart are no longer seen as motion.
const LONGEST_HOLD: f64 = 0.25;

/// Says when to show each frame. After a pause in drawing, start a new one.
#[derive(Clone, Debug, Default)]
pub struct Pacer {
    /// The recent frames, with the newest first.
    frames: VecDeque<PacedFrame>,
}

#[derive(Clone, Debug)]
struct PacedFrame {
    ready: f64,
    shown: f64,
}

impl PacedFrame {
    fn hold(&self) -> f64 {
        self.shown - self.ready
    }
}

impl Pacer {
    /// When to show the next frame, given when it became `ready`. Both are seconds on one clock.
    /// `frames_in_flight` comes from the schedule. With one team, frames are never held.
    pub fn show_at(&mut self, ready: f64, frames_in_flight: usize) -> f64 {
        let due = self.due(frames_in_flight).map_or(ready, |(due, longest_hold)| {
            due.min(ready + longest_hold.min(LONGEST_HOLD)).max(ready)
        });
        let shown = self.frames.front().map_or(due, |last| due.max(last.shown));
        self.frames.truncate(ROUNDS * frames_in_flight);
        self.frames.push_front(PacedFrame { ready, shown });
        shown
    }

    /// When the next frame is due, and the longest that it may be held.
    fn due(&mut self, round: usize) -> Option<(f64, f64)> {
        if round <= 2 || self.frames.len() <= round {
            return None;
        }
        let interval = self.round_seconds(round) / round as f64;
        let least_hold = |frames| smallest(self.frames.iter().take(frames).map(PacedFrame::hold));
        if least_hold(round) > round as f64 / 2.0 * interval {
            // The load has dropped and the teams now wait for the pacer, so the measured rate is
            // only the pacer's own.
            self.frames.truncate(1);
            return None;
        }
        // If even the latest of the recent frames had to wait, all of them could be shown sooner.
        let needless = least_hold(2 * round) - CUSHION * interval;
        let due = self.frames[0].shown + interval - CATCH_UP * needless / round as f64;
        Some((due, round as f64 * interval))
    }

    /// The mean time that a round takes, leaving out those with a stall.
    fn round_seconds(&self, round: usize) -> f64 {
        let earlier = self.frames.iter().skip(round);
        let spans =
            self.frames.iter().zip(earlier).map(|(new, old)| (new.ready - old.ready).max(0.0));
        let stall = 1.5 * median(spans.clone());
        let usual: Vec<f64> = spans.filter(|&span| span <= stall).collect();
        usual.iter().sum::<f64>() / usual.len() as f64
    }
}
