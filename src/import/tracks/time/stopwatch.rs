//! Times with one colon, which are hours and minutes, or minutes and seconds.

use anyhow::{Result, bail};

use super::{Role, Sequence, TimeReader, TimeUnit, midnight::HOUR};
use crate::table::{DAY, Stamps};

const HOUR_WORDS: [&str; 9] = ["h", "hh", "hhmm", "hhmmss", "hr", "hrs", "hour", "hours", "24h"];
const MINUTE_WORDS: [&str; 7] = ["m", "mm", "mmss", "min", "mins", "minute", "minutes"];

impl TimeReader<'_> {
    /// Takes times such as 05:30 for minutes and seconds where they are meant so. Fails if those
    /// start again at the hour, as they do once a spreadsheet has shown a time as 59:58.5.
    pub(super) fn read_as_stopwatch(&self, stamps: &mut Stamps, column: usize) -> Result<()> {
        if !self.counts_minutes(stamps, column)? {
            return Ok(());
        }
        for (stamp, cell) in stamps.iter_mut().zip(self.table.cells(column)) {
            // A time with a fraction has been read as minutes and seconds already.
            if let Some(stamp) = stamp.as_mut().filter(|_| colons(cell) == 1 && !has_fraction(cell))
            {
                stamp.second = stamp.second.map(|second| second / 60.0);
            }
        }
        let sequence = Sequence::new(stamps.iter().map(|it| it.as_ref()?.second), self.targets);
        if sequence.ticks.iter().all(|tick| tick.time < HOUR)
            && let Some((_, tick)) =
                sequence.steps().find(|(from, to)| from.time - to.time > 0.9 * HOUR)
        {
            bail!(
                "{} has lost its hour; save the times with hours, minutes and seconds",
                self.table.quote(tick.row, column)
            );
        }
        Ok(())
    }

    /// Goes by the option, then the heading, then the times. Fails if those could be either.
    fn counts_minutes(&self, stamps: &Stamps, column: usize) -> Result<bool> {
        let words = self.table.heading_words(column);
        let is_named = |names: &[&str]| words.iter().any(|word| names.contains(&word.as_str()));
        let cells = || self.table.cells(column);
        if let Some(unit) = self.options.time_unit {
            return Ok(matches!(unit, TimeUnit::Mmss | TimeUnit::Minutes));
        } else if is_named(&MINUTE_WORDS) && !is_named(&HOUR_WORDS) {
            return Ok(true);
        } else if cells().any(|cell| colons(cell) > 1) {
            return Ok(false);
        } else if cells().any(|cell| colons(cell) == 1 && has_fraction(cell)) {
            return Ok(true);
        } else if is_named(&HOUR_WORDS)
            || self.columns.has(Role::Date)
            || self.columns.has(Role::Day)
        {
            return Ok(false);
        }
        let seconds = || stamps.iter().map(|stamp| stamp.as_ref()?.second);
        // A clock may run a little past 24:00, but a stopwatch starts near zero and may run far.
        let is_clock = seconds().flatten().all(|second| (HOUR..DAY + HOUR).contains(&second));
        match seconds().position(|second| second > Some(DAY)) {
            Some(row) if !is_clock => bail!(
                "{} may be hours and minutes, or minutes and seconds; add TrackOptions::time_unit \
                 hhmm or mmss",
                self.table.quote(row, column)
            ),
            _ => Ok(false),
        }
    }
}

fn colons(cell: &str) -> usize {
    cell.matches(':').count()
}

/// Whether a decimal mark follows a digit, as it does not in `p.m.`.
fn has_fraction(cell: &str) -> bool {
    cell.trim_start_matches(|c: char| c.is_ascii_digit() || c == ':').starts_with(['.', ','])
}
