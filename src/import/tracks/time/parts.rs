//! Dates and times that have a column for each part: year, month, day, hour, minute and second.

use anyhow::{Result, bail};

use super::{Kind, Reading, Role, Sequence, TimeReader};
use crate::table::{Stamp, Table, day_number, month_named, packed_clock};

impl<'a> TimeReader<'a> {
    pub(super) fn clock_from_parts(&self) -> Result<Option<Reading<'a>>> {
        let hour = self.columns.get(Role::Hour);
        let Some(column) = hour.or(self.columns.get(Role::Minute)) else { return Ok(None) };
        if self.table.cells(column).any(|cell| cell.contains(':')) {
            return self.column(column, Role::Time).map(Some);
        }
        let hours = self.part(Role::Hour, 0.0)?;
        let (minutes, seconds) = (self.part(Role::Minute, 0.0)?, self.part(Role::Second, 0.0)?);
        // Weather records write the hour as 0600 or 1830.
        let is_packed = hours.iter().flatten().any(|&hour| hour >= 600.0)
            && hours.iter().flatten().all(|&hour| packed_clock(100.0 * hour).is_some());
        let stamp = |row: usize| {
            let hour = hours[row]?;
            let start = if is_packed { packed_clock(100.0 * hour)? } else { 3600.0 * hour };
            let second = Some(start + 60.0 * minutes[row]? + seconds[row]?);
            Some(Stamp { second, ..Stamp::default() })
        };
        let stamps = (0..self.table.len()).map(stamp).collect();
        let kind = if hour.is_some() { Kind::Clock } else { Kind::Elapsed };
        Ok(Some(Reading { stamps, kind, column, doubt: None }))
    }

    pub(super) fn date_from_parts(&self) -> Result<Option<Reading<'a>>> {
        let [year, month, day] =
            [Role::Year, Role::Month, Role::Day].map(|it| self.columns.get(it));
        let Some(column) = day.or(month).or(year) else { return Ok(None) };
        // A year without a day may be the one in which each target was built.
        let changes = |column: usize| changes_within_targets(self.table, column, self.targets);
        if day.is_none() && !month.into_iter().chain(year).any(changes) {
            return Ok(None);
        }
        let (days, months) = (self.part(Role::Day, 1.0)?, self.months()?);
        let years = match year {
            Some(column) => self.table.numbers(column)?,
            None => assumed_years(&months, &days),
        };
        if month.is_none() {
            let sequence = Sequence::new(days.iter().copied(), self.targets);
            let is_new_month = |from: f64, to: f64| (28.0..=31.0).contains(&from) && to <= 3.0;
            if let Some((_, to)) = sequence.steps().find(|(a, b)| is_new_month(a.time, b.time)) {
                bail!(
                    "a new month seems to start at {}, but no column gives the month; name one \
                     with TrackOptions::columns month=NAME",
                    self.table.quote(to.row, column)
                );
            }
        }
        let stamp = |row: usize| {
            let (year, day) = (years[row]? as i16, days[row]?);
            let day = match month {
                Some(_) => day_number(year, months[row]? as i8, day as i8)?,
                // Without a month, it is the day of the year or of the recording.
                None => day_number(year, 1, 1)? + i32::from(day as i16) - 1,
            };
            Some(Stamp { day: Some(day), ..Stamp::default() })
        };
        let stamps = (0..self.table.len()).map(stamp).collect();
        Ok(Some(Reading { stamps, kind: Kind::Dated, column, doubt: None }))
    }

    fn part(&self, role: Role, default: f64) -> Result<Vec<Option<f64>>> {
        let absent = || Ok(vec![Some(default); self.table.len()]);
        self.columns.get(role).map_or_else(absent, |column| self.table.numbers(column))
    }

    /// Months by their numbers or their names.
    fn months(&self) -> Result<Vec<Option<f64>>> {
        let mut months = self.part(Role::Month, 1.0)?;
        let cells = self.columns.get(Role::Month).into_iter().flat_map(|it| self.table.cells(it));
        for (month, cell) in months.iter_mut().zip(cells) {
            *month = month.or_else(|| month_named(cell).map(f64::from));
        }
        Ok(months)
    }
}

fn changes_within_targets(table: &Table, column: usize, targets: &[u32]) -> bool {
    let mut firsts = vec![None; targets.len()];
    let mut cells = table.cells(column).zip(targets);
    cells.any(|(cell, &target)| *firsts[target as usize].get_or_insert(cell) != cell)
}

/// Years for a file that names none. They make it run on over New Year, and have no leap day
/// unless it does.
fn assumed_years(months: &[Option<f64>], days: &[Option<f64>]) -> Vec<Option<f64>> {
    let has = |month: f64| months.contains(&Some(month));
    let has_leap_day = months.iter().zip(days).any(|date| date == (&Some(2.0), &Some(29.0)));
    let year = if has_leap_day { 2004.0 } else { 2002.0 };
    let is_winter = has(12.0) && has(1.0) && !has(7.0);
    months.iter().map(|&month| Some(year - f64::from(is_winter && month? > 7.0))).collect()
}
