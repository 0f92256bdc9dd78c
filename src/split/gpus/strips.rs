//! Cuts a region into strips that each make one safe submission: whole rows or, where one row is too
//! much, part of a row. Either kind is one run of the region's pixels.

use anyhow::{Result, ensure};

use crate::{error::too_large, view::Rect};

/// Desktops reset a GPU that spends about two seconds in one submission.
const TARGET_MS: f64 = 80.0;
/// What even a slow GPU does in that time, in the units of `Renderer::guess_work`.
const TARGET_WORK: u64 = 100_000_000;
/// Thinner strips repeat more work than they save.
const MIN_TIMED_ROWS: u64 = 8;
/// This many strips in a row must fit before larger ones are tried again.
const MIN_STREAK: u32 = 4;

pub(super) struct Strips {
    /// The pixels that take about [`TARGET_MS`], and what the last frame's work suggested.
    timed: u64,
    guessed: u64,
    room: Room,
    /// Nothing resets a software device.
    watches_time: bool,
}

/// How many pixels fit the GPU's buffers and memory. The limit grows back, so that one crowded
/// spot does not slow the rest of the frame, and backs off exponentially if that keeps failing.
struct Room {
    pixels: u64,
    /// The area of the last strip that did not fit.
    failed: u64,
    streak: u32,
    streak_needed: u32,
}

impl Room {
    const UNLIMITED: Self =
        Self { pixels: u64::MAX, failed: u64::MAX, streak: 0, streak_needed: MIN_STREAK };
}

impl Strips {
    pub fn new(watches_time: bool) -> Self {
        Self { timed: u64::MAX, guessed: u64::MAX, room: Room::UNLIMITED, watches_time }
    }

    /// Timings count for more than a guess, until the guessed work of a pixel leaps.
    pub fn guess(&mut self, frame_pixels: u64, work: u64) {
        let guessed = frame_pixels.saturating_mul(TARGET_WORK) / work.max(1);
        if guessed < std::mem::replace(&mut self.guessed, guessed) / 2 {
            self.timed = guessed.min(self.timed);
        }
    }

    /// The strip of `region` that follows its first `done` pixels. Where rows allow, it is
    /// `back_off` times smaller than it would otherwise be.
    pub fn next(
        &self,
        region: Rect,
        done: u64,
        back_off: u64,
        fits: impl Fn(Rect) -> bool,
    ) -> Result<Rect> {
        let width = u64::from(region.width);
        let (column, row) = (done % width, done / width);
        let rows = (self.affordable().min(region.area()) / back_off / width)
            .max(MIN_TIMED_ROWS)
            .min(self.room.pixels / width);
        let rows_left = if column == 0 { u64::from(region.height) - row } else { 1 };
        let mut strip = Rect {
            x: region.x + column as u32,
            y: region.y + row as u32,
            width: (width - column).min(self.room.pixels) as u32,
            height: rows.clamp(1, rows_left) as u32,
        };
        while !fits(strip) {
            ensure!(
                strip.area() > 1,
                too_large!(
                    "one pixel's halo does not fit the buffers; lower ssao_radius or the size"
                )
            );
            *(if strip.height > 1 { &mut strip.height } else { &mut strip.width }) /= 2;
        }
        Ok(strip)
    }

    /// How many samples of a strip one submission may draw.
    pub fn max_samples(&self, strip: Rect, back_off: u64) -> u32 {
        let affordable =
            if back_off > 1 { 1 } else { self.affordable().min(self.room.pixels) / strip.area() };
        affordable.clamp(1, u32::MAX.into()) as u32
    }

    fn affordable(&self) -> u64 {
        if self.watches_time { self.timed } else { u64::MAX }
    }

    /// Learns from a submission that drew this many pixels, counting every sample's.
    pub fn observe(&mut self, pixels: u64, ms: f64) {
        let affordable = (pixels as f64 * (TARGET_MS / ms).min(4.0)) as u64;
        // A quick strip may only have been an empty one, so it never lowers the limit.
        self.timed = if ms > TARGET_MS { affordable } else { affordable.max(self.timed) };

        let room = &mut self.room;
        if pixels >= room.failed {
            room.streak_needed = MIN_STREAK;
        }
        room.streak += 1;
        if room.streak >= room.streak_needed {
            (room.pixels, room.streak) = (room.pixels.saturating_mul(2), 0);
        }
    }

    /// Halves the submissions that follow one that did not fit. False if it was a single pixel, and
    /// then the next frame starts without a limit.
    pub fn shrink(&mut self, area: u64) -> bool {
        let room = &mut self.room;
        if area == 1 {
            *room = Room::UNLIMITED;
            return false;
        }
        if area >= room.failed {
            room.streak_needed = room.streak_needed.saturating_mul(2);
        }
        (room.pixels, room.failed, room.streak) = (area / 2, area, 0);
        true
    }
}

/// How many of a region's pixels come before one of its strips, in reading order.
pub(super) fn pixels_before(strip: Rect, region: Rect) -> u64 {
    u64::from(strip.y - region.y) * u64::from(region.width) + u64::from(strip.x - region.x)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAME: Rect = Rect { x: 0, y: 0, width: 1000, height: 1000 };

    fn rows(strips: &Strips) -> u32 {
        strips.next(FRAME, 0, 1, |_| true).unwrap().height
    }

    #[test]
    fn strips_follow_the_time_they_take_on_real_gpus_only() {
        for (watches_time, expected) in [(true, [100, 25, 100]), (false, [1000; 3])] {
            let mut strips = Strips::new(watches_time);
            strips.guess(FRAME.area(), 10 * TARGET_WORK);
            let guessed = rows(&strips);
            strips.observe(100000, 4.0 * TARGET_MS);
            let after_slow = rows(&strips);
            strips.observe(25000, 0.0);
            assert_eq!([guessed, after_slow, rows(&strips)], expected);
        }
    }

    #[test]
    fn back_off_shortens_strips_that_time_has_already_cut() {
        let mut strips = Strips::new(true);
        let backed_off = |strips: &Strips| strips.next(FRAME, 0, 8, |_| true).unwrap().height;
        assert_eq!(backed_off(&strips), 125);
        strips.guess(FRAME.area(), 10 * TARGET_WORK);
        assert_eq!([rows(&strips), backed_off(&strips)], [100, 12]);
    }

    #[test]
    fn a_leap_in_the_work_overrides_quick_timings() {
        let mut strips = Strips::new(true);
        for (work, expected) in [(10, 100), (12, 1000), (50, 20)] {
            strips.guess(FRAME.area(), work * TARGET_WORK);
            assert_eq!(rows(&strips), expected);
            strips.observe(FRAME.area(), 1.0);
        }
    }

    #[test]
    fn overflow_halves_strips_and_then_rows_until_one_pixel_is_an_error() {
        let mut strips = Strips::new(false);
        assert!(strips.shrink(FRAME.area()));
        assert_eq!(rows(&strips), 500);
        assert_eq!(strips.next(FRAME, 0, 1, |strip| strip.height < 200).unwrap().height, 125);
        assert!(strips.shrink(1000));
        let end_of_row = strips.next(FRAME, 2700, 1, |_| true).unwrap();
        assert_eq!(end_of_row, Rect { x: 700, y: 2, width: 300, height: 1 });
        assert_eq!(pixels_before(end_of_row, FRAME), 2700);
        assert!(strips.next(FRAME, 0, 1, |_| false).is_err());
        assert!(!strips.shrink(1));
        assert_eq!(rows(&strips), 1000);
    }

    /// How many strips fit and how many fail, while a frame is drawn.
    fn attempts(fits: impl Fn(Rect) -> bool) -> [u32; 2] {
        let (mut strips, mut done, mut counts) = (Strips::new(false), 0, [0; 2]);
        while done < FRAME.area() {
            let strip = strips.next(FRAME, done, 1, |_| true).unwrap();
            counts[usize::from(!fits(strip))] += 1;
            if fits(strip) {
                strips.observe(strip.area(), 1.0);
                done += strip.area();
            } else {
                assert!(strips.shrink(strip.area()));
            }
        }
        counts
    }

    #[test]
    fn strips_grow_back_after_a_crowded_spot_but_seldom_test_a_lasting_limit() {
        let spot = Rect { x: 500, y: 10, width: 2, height: 1 };
        let [fitted, _] = attempts(|strip| strip.intersect(spot).area() < 2);
        assert!(fitted < 300, "{fitted}");
        let [fitted, failed] = attempts(|strip| strip.area() <= 2000);
        assert!(fitted <= 1000 && failed < 25, "{fitted}, {failed}");
    }
}
