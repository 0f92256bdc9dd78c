//! Finds the day of each time in a file that gives only times of day.

use anyhow::{Result, bail, ensure};

use super::{
    Kind, Reading, TimeReader,
    sequence::{Sequence, Tick},
};
use crate::table::DAY;

pub(super) const HOUR: f64 = 3600.0;
/// Reports that arrive late put a file out of order by up to this long.
const LATENESS: f64 = HOUR;
/// If no report lies in this much of the day, the others belong together, even across midnight.
const NIGHT: f64 = 16.0 * HOUR;

/// Which days the times of day lie on, in a file without dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum ClockDays {
    /// All lie on one day
    Same,
    /// They run from the end of their longest pause, through one midnight
    Overnight,
    /// A new day starts wherever a target's time goes back
    InOrder,
}

/// The longest part of the 24 hours that holds no report.
struct Pause {
    length: f64,
    /// The time of day at which it ends, or zero if it spans midnight.
    end: f64,
}

impl Pause {
    fn longest(sequence: &Sequence) -> Self {
        let mut times: Vec<_> = sequence.ticks.iter().map(|tick| tick.time).collect();
        times.sort_unstable_by(f64::total_cmp);
        let night = Self { length: times[0] + DAY - times[times.len() - 1], end: 0.0 };
        let pauses = times.windows(2).map(|pair| Self { length: pair[1] - pair[0], end: pair[1] });
        pauses.fold(night, |longest, it| if it.length > longest.length { it } else { longest })
    }

    /// The day of a report, counted from the one on which the pause ends.
    fn day_of(&self, tick: Tick) -> i32 {
        i32::from(tick.time < self.end)
    }
}

impl TimeReader<'_> {
    /// Moves the times that follow a midnight to a later day.
    pub(super) fn count_days(&self, reading: &mut Reading) -> Result<()> {
        let is_count =
            |time: f64| reading.kind == Kind::Elapsed && !(0.0..DAY + 1.0).contains(&time);
        if reading.local_times().flatten().any(is_count) {
            return Ok(());
        }
        let sequence = Sequence::new(reading.local_times(), self.targets);
        let is_past_a_day = sequence.ticks.iter().any(|tick| tick.time >= DAY + 1.0);
        let may_restart = |step: (Tick, Tick)| step.0.time - step.1.time > DAY / 2.0;
        let is_plain_count = reading.kind == Kind::Elapsed
            && self.options.clock_days.is_none()
            && !sequence.steps().any(may_restart);
        if sequence.ticks.is_empty() || is_past_a_day || is_plain_count {
            return Ok(());
        }
        let pause = Pause::longest(&sequence);
        let choice = match (self.options.clock_days, reading.kind) {
            (Some(choice), _) => choice,
            (None, Kind::Elapsed) if !wraps_once(&sequence, &pause) => ClockDays::Same,
            (None, _) => match evident_days(&sequence, &pause) {
                Ok(choice) => choice,
                Err(tick) => bail!(
                    "its times have no dates, so the day of {} is unclear; add a date column, or \
                     TrackOptions::clock_days same, overnight or in-order",
                    self.table.quote(tick.row, reading.column)
                ),
            },
        };
        let mut days = vec![0; self.table.len()];
        let follow = |(from, to): (Tick, Tick)| {
            days[to.row] = days[from.row] + i32::from(to.time < from.time - LATENESS);
        };
        match choice {
            ClockDays::Same => {}
            ClockDays::Overnight => {
                sequence.ticks.iter().for_each(|&it| days[it.row] = pause.day_of(it))
            }
            ClockDays::InOrder if sequence.is_grouped() => sequence.steps().for_each(follow),
            ClockDays::InOrder => sequence.row_steps().for_each(follow),
        }
        for (stamp, day) in reading.stamps.iter_mut().zip(days) {
            stamp.iter_mut().for_each(|stamp| stamp.day = Some(day));
        }
        Ok(())
    }

    /// As [`Self::count_days`], where every row has the date on which the recording began.
    pub(super) fn count_days_from(&self, date: &Reading, time: &mut Reading) -> Result<()> {
        let mut days = date.stamps.iter().flatten().map(|stamp| stamp.day);
        let first = days.next();
        if time.kind != Kind::Clock || days.any(|day| Some(day) != first) {
            return Ok(());
        } else if self.options.clock_days.is_some() {
            return self.count_days(time);
        }
        let sequence = Sequence::new(time.local_times(), self.targets);
        if let Some((_, tick)) = sequence.steps().find(|(from, to)| from.time - to.time > NIGHT) {
            let pause = Pause::longest(&sequence);
            ensure!(
                pause.length <= NIGHT || !is_ordered_overnight(&sequence, &pause),
                "{} seems to follow a midnight, but its date is that of the rows before it; add \
                 TrackOptions::clock_days overnight or same",
                self.table.quote(tick.row, time.column)
            );
        }
        Ok(())
    }
}

/// Whether every target keeps its order if the times before the pause lie on the next day.
fn is_ordered_overnight(sequence: &Sequence, pause: &Pause) -> bool {
    let time = |tick: Tick| tick.time + DAY * f64::from(pause.day_of(tick));
    pause.end > 0.0 && sequence.steps().all(|(from, to)| time(to) >= time(from) - LATENESS)
}

/// Whether a count of seconds is plainly a time of day that starts again at midnight.
fn wraps_once(sequence: &Sequence, pause: &Pause) -> bool {
    sequence.steps().any(|(from, to)| from.time - to.time > DAY - HOUR / 6.0)
        && is_ordered_overnight(sequence, pause)
}

/// The days that the order and the spread of the times show, or a row that leaves them unclear.
fn evident_days(sequence: &Sequence, pause: &Pause) -> Result<ClockDays, Tick> {
    let drop = |(from, to): &(Tick, Tick)| from.time - to.time;
    let is_overnight = is_ordered_overnight(sequence, pause);
    let spans_midnight = |least: f64| pause.end > 0.0 && pause.length > least;
    let Some((_, setback)) = sequence.steps().find(|step| drop(step) > LATENESS) else {
        let passes_midnight = sequence.row_steps().any(|step| drop(&step) > DAY / 2.0);
        if is_overnight && passes_midnight && spans_midnight(NIGHT) {
            return Ok(ClockDays::Overnight);
        }
        // 00:01 and then 23:59 is a whole day, or two minutes that were sorted as text.
        let late = sequence
            .ticks
            .iter()
            .find(|tick| spans_midnight(20.0 * HOUR) && tick.time == pause.end);
        return late.map_or(Ok(ClockDays::Same), |&tick| Err(tick));
    };
    if is_overnight && sequence.steps().any(|step| drop(&step) > DAY / 2.0) {
        return Ok(ClockDays::Overnight);
    }
    let drops: Vec<_> = sequence.steps().map(|step| drop(&step)).collect();
    let is_shuffled = 4 * drops.iter().filter(|&&drop| drop > 0.0).count() >= drops.len();
    let is_orderly = |drop: f64| drop > DAY / 2.0 || (-DAY / 2.0..=LATENESS).contains(&drop);
    if !sequence.is_grouped() && sequence.row_steps().all(|step| is_orderly(drop(&step))) {
        Ok(ClockDays::InOrder)
    } else if is_shuffled && spans_midnight(NIGHT) {
        Ok(ClockDays::Overnight)
    } else if is_shuffled && pause.length > NIGHT {
        Ok(ClockDays::Same)
    } else {
        Err(setback)
    }
}
