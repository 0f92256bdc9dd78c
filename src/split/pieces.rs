//! Cuts a region into strips that each make one safe submission.

use anyhow::{Result, ensure};

use crate::view::Rect;

/// Desktops reset a GPU that spends about two seconds in one submission.
const TARGET_MS: f64 = 80.0;
/// What even a slow GPU does in that time, in the units of `Renderer::guess_work`.
const TARGET_WORK: u64 = 100_000_000;
/// Thinner strips repeat more work than they save.
const MIN_TIMED_ROWS: u64 = 8;

pub(super) struct Pieces {
    /// The pixels that take about [`TARGET_MS`], and what the last frame's work suggested.
    timed: u64,
    guessed: u64,
    /// The most pixels whose lists are known to fit their buffers.
    fitting: u64,
    /// Nothing resets a software device.
    watches_time: bool,
}

impl Pieces {
    pub fn new(watches_time: bool) -> Self {
        Self { timed: u64::MAX, guessed: u64::MAX, fitting: u64::MAX, watches_time }
    }

    /// Timings count for more than a guess, until the guessed work of a pixel leaps.
    pub fn guess(&mut self, frame_pixels: u64, work: u64) {
        let guessed = frame_pixels.saturating_mul(TARGET_WORK) / work.max(1);
        if guessed < std::mem::replace(&mut self.guessed, guessed) / 2 {
            self.timed = guessed.min(self.timed);
        }
    }

    /// The next strip from the top of `rest`, which is what is left of `region`. Where rows allow,
    /// it is `caution` times smaller than it would otherwise be.
    pub fn next(
        &self,
        region: Rect,
        rest: Rect,
        caution: u64,
        fits: impl Fn(Rect) -> bool,
    ) -> Result<Rect> {
        let width = u64::from(rest.width);
        let timed = if self.watches_time { self.timed } else { u64::MAX };
        let rows = (timed.min(region.area()) / caution / width)
            .max(MIN_TIMED_ROWS)
            .min(self.fitting / width);
        let mut piece = Rect { height: rows.clamp(1, rest.height.into()) as u32, ..rest };
        while !fits(piece) {
            piece.height /= 2;
            ensure!(
                piece.height > 0,
                "a row of the frame does not fit its buffers; lower ssao_radius or the size"
            );
        }
        Ok(piece)
    }

    pub fn observe(&mut self, piece: Rect, ms: f64) {
        let affordable = (piece.area() as f64 * (TARGET_MS / ms).min(4.0)) as u64;
        // A quick strip may only have been an empty one, so it never lowers the limit.
        self.timed = if ms > TARGET_MS { affordable } else { affordable.max(self.timed) };
    }

    pub fn overflowed(&mut self, piece: Rect) -> Result<()> {
        ensure!(
            piece.height > 1,
            "one row of the frame holds more than its buffers can; draw fewer layers or lights"
        );
        self.fitting = piece.area() / 2;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::view::Size;

    const FRAME: Rect = Rect { x: 0, y: 0, width: 1000, height: 1000 };

    fn rows(pieces: &Pieces) -> u32 {
        pieces.next(FRAME, FRAME, 1, |_| true).unwrap().height
    }

    #[test]
    fn strips_follow_the_time_they_take_on_real_gpus_only() {
        for (watches_time, expected) in [(true, [100, 25, 100]), (false, [1000; 3])] {
            let mut pieces = Pieces::new(watches_time);
            pieces.guess(FRAME.area(), 10 * TARGET_WORK);
            let guessed = rows(&pieces);
            pieces.observe(Size::new(1000, 100).rect(), 4.0 * TARGET_MS);
            let after_slow = rows(&pieces);
            pieces.observe(Size::new(1000, 25).rect(), 0.0);
            assert_eq!([guessed, after_slow, rows(&pieces)], expected);
        }
    }

    #[test]
    fn caution_shortens_strips_that_time_has_already_cut() {
        let mut pieces = Pieces::new(true);
        let cautious = |pieces: &Pieces| pieces.next(FRAME, FRAME, 8, |_| true).unwrap().height;
        assert_eq!(cautious(&pieces), 125);
        pieces.guess(FRAME.area(), 10 * TARGET_WORK);
        assert_eq!([rows(&pieces), cautious(&pieces)], [100, 12]);
    }

    #[test]
    fn a_leap_in_the_work_overrides_quick_timings() {
        let mut pieces = Pieces::new(true);
        for (work, expected) in [(10, 100), (12, 1000), (50, 20)] {
            pieces.guess(FRAME.area(), work * TARGET_WORK);
            assert_eq!(rows(&pieces), expected);
            pieces.observe(FRAME, 1.0);
        }
    }

    #[test]
    fn overflow_halves_strips_until_one_row_is_an_error() {
        let mut pieces = Pieces::new(false);
        pieces.overflowed(FRAME).unwrap();
        assert_eq!(rows(&pieces), 500);
        assert_eq!(pieces.next(FRAME, FRAME, 1, |piece| piece.height < 200).unwrap().height, 125);
        assert!(pieces.overflowed(Size::new(1000, 1).rect()).is_err());
        assert!(pieces.next(FRAME, FRAME, 1, |_| false).is_err());
    }
}
