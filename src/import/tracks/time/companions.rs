//! Columns that complete a time: AM or PM, a fraction of a second, and the GPS week.

use anyhow::{Result, bail};

use super::{Kind, Reading, Role, TimeReader, TimeUnit};
use crate::table::{DAY, half_of_day};

/// The day on which GPS week 0 began, counted from 1970.
const GPS_EPOCH: i32 = 3657;
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/// How many cells show what a column holds.
const SAMPLE_CELLS: usize = 50;

impl TimeReader<'_> {
    /// Adds what other columns say of a time, before any date is joined to it.
    pub(super) fn complete(&self, time: &mut Reading) -> Result<()> {
        if time.kind == Kind::Clock
            && let Some(column) = self.column_of(|cell| half_of_day(cell).is_some())
        {
            for (stamp, cell) in time.stamps.iter_mut().zip(self.table.cells(column)) {
                let second = stamp.as_mut().and_then(|stamp| stamp.second.as_mut());
                if let Some((second, half)) = second.zip(half_of_day(cell)) {
                    *second = *second % (DAY / 2.0) + f64::from(half) * DAY / 2.0;
                }
            }
        }
        if let Some(column) = self.columns.get(Role::Fraction) {
            self.add_fractions(time, column)?;
        }
        if let Some(column) = self.columns.get(Role::Week).filter(|_| time.kind == Kind::Elapsed) {
            for (stamp, week) in time.stamps.iter_mut().zip(self.table.numbers(column)?) {
                *stamp = stamp.zip(week).map(|(mut stamp, week)| {
                    stamp.day = Some(GPS_EPOCH + 7 * i32::from(week as i16));
                    stamp
                });
            }
            time.kind = Kind::Dated;
        }
        Ok(())
    }

    /// Fails if times of day lie on several weekdays, since those do not say which came first.
    pub(super) fn check_weekdays(&self) -> Result<()> {
        let is_weekday = |cell: &str| {
            let start = cell.get(..3).filter(|_| cell.len() == 3 || cell.ends_with("day"));
            start.is_some_and(|start| WEEKDAYS.iter().any(|it| start.eq_ignore_ascii_case(it)))
        };
        let column = self.column_of(is_weekday).filter(|_| self.options.clock_days.is_none());
        let Some(column) = column else { return Ok(()) };
        let first = self.table.cell(0, column);
        if let Some(row) = self.table.cells(column).position(|cell| cell != first) {
            bail!(
                "{} is a weekday and not a date; add a date column, or TrackOptions::clock_days \
                 in-order",
                self.table.quote(row, column)
            );
        }
        Ok(())
    }

    /// Leaves alone a column that repeats the time in a finer unit, and times with fractions.
    fn add_fractions(&self, time: &mut Reading, column: usize) -> Result<()> {
        let unit = TimeUnit::named_by(self.table, column).unwrap_or(TimeUnit::Ms);
        let numbers = self.table.numbers(column)?;
        let fractions = || numbers.iter().map(|&number| unit.seconds(number?));
        let is_whole = time.local_times().flatten().all(|second| second.fract() == 0.0);
        if is_whole && fractions().flatten().all(|fraction| (0.0..1.0).contains(&fraction)) {
            for (stamp, fraction) in time.stamps.iter_mut().zip(fractions()) {
                if let Some(second) = stamp.as_mut().and_then(|stamp| stamp.second.as_mut()) {
                    *second += fraction.unwrap_or(0.0);
                }
            }
        }
        Ok(())
    }

    fn column_of(&self, holds: impl Fn(&str) -> bool) -> Option<usize> {
        (0..self.table.names().len()).find(|&column| {
            let is_likely = self.table.cells(column).take(SAMPLE_CELLS).any(&holds);
            is_likely && self.table.sample(column, SAMPLE_CELLS).0.into_iter().all(&holds)
        })
    }
}
