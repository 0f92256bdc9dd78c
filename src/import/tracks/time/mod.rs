//! Gives each row its moment, from whichever columns hold the date, the time and the zone.

mod companions;
mod midnight;
mod numbers;
mod parts;
mod sequence;
mod stopwatch;
mod unset;
mod wraps;
mod zones;

use std::cell::RefCell;

use anyhow::{Result, ensure};

pub use self::{
    midnight::ClockDays,
    numbers::TimeUnit,
    zones::{RepeatedHour, Zone},
};
use self::{numbers::Counts, sequence::Sequence, unset::is_placeholder};
use super::{Numbers, TrackOptions, columns::Columns, roles::Role};
use crate::table::{DAY, DateOrder, Doubt, Stamp, Stamps, Table, is_missing};

/// The moments of a table's rows.
pub(super) struct Times {
    /// Seconds since 1970 in UTC if `is_dated`, and otherwise since the file's own zero.
    pub seconds: Numbers,
    pub is_dated: bool,
    /// The column to quote where a row has no moment.
    pub column: usize,
    pub doubt: Option<Doubt>,
    pub warnings: Vec<String>,
}

/// What a column of times says about them.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Each has a date.
    Dated,
    /// Each is a time of day.
    Clock,
    /// Each counts seconds from some zero.
    Elapsed,
}

/// What one column says, or a group such as year, month and day.
struct Reading<'a> {
    stamps: Stamps<'a>,
    kind: Kind,
    column: usize,
    doubt: Option<Doubt>,
}

pub(super) struct TimeReader<'a> {
    pub table: &'a Table,
    pub columns: &'a Columns,
    pub options: &'a TrackOptions,
    /// The target of each row.
    pub targets: &'a [u32],
    pub warnings: RefCell<Vec<String>>,
}

impl<'a> TimeReader<'a> {
    /// `None` if the table has no times.
    pub fn read(&self) -> Result<Option<Times>> {
        let Some(mut reading) = self.date_and_time()? else { return Ok(None) };
        match reading.kind {
            Kind::Dated => unset::forget_wrong_dates(&mut reading.stamps, self.targets),
            Kind::Clock => self.check_weekdays().and_then(|()| self.count_days(&mut reading))?,
            Kind::Elapsed => self.count_days(&mut reading)?,
        }
        let mut times = self.in_utc(reading)?;
        times.warnings.extend(self.warnings.take());
        if let Some(tick) = Sequence::new(times.seconds.iter().copied(), self.targets).restart() {
            times.warnings.push(format!(
                "the time goes back at {}, and the rows play in the order of their times; if the \
                 clock started again there, add its date, week, AM or PM, or \
                 TrackOptions::time_zone",
                self.table.quote(tick.row, times.column)
            ));
        }
        Ok(Some(times))
    }

    fn date_and_time(&self) -> Result<Option<Reading<'a>>> {
        let time = match self.columns.get(Role::Time) {
            Some(column) => self.column(column, Role::Time).map(Some),
            None => self.clock_from_parts(),
        };
        let complete = |mut time: Reading<'a>| self.complete(&mut time).map(|()| time);
        let (date, time) = match time.and_then(|time| time.map(complete).transpose()) {
            Ok(Some(time)) if time.kind == Kind::Dated && time.has_clock() => {
                return Ok(Some(time));
            }
            Ok(Some(date)) if date.kind == Kind::Dated => (Some(date), self.clock_from_parts()),
            time => match self.columns.get(Role::Date) {
                Some(column) => (Some(self.column(column, Role::Date)?), time),
                None => (self.date_from_parts()?, time),
            },
        };
        let Some(date) = date else { return time };
        let clock_runs = || {
            let seconds = date.stamps.iter().map(|stamp| stamp.as_ref()?.second);
            Sequence::new(seconds, self.targets).steps().any(|(from, to)| from.time != to.time)
        };
        if date.kind != Kind::Dated || clock_runs() {
            // The date column is a whole timestamp, so the time column need not even be readable.
            return Ok(Some(date.refined_by(time.ok().flatten())));
        }
        Ok(Some(match time? {
            Some(time) if time.kind == Kind::Elapsed && self.runs_across_days(&date, &time) => time,
            Some(mut time) => {
                self.count_days_from(&date, &mut time)?;
                date.with_time(time)
            }
            None => date,
        }))
    }

    /// Whether a count of seconds goes on from day to day, and so needs no date added to it.
    fn runs_across_days(&self, date: &Reading, time: &Reading) -> bool {
        let sequence = Sequence::new(time.local_times(), self.targets);
        let day = |row: usize| date.stamps[row].and_then(|stamp| stamp.day);
        let new_days = || sequence.steps().filter(|(from, to)| day(from.row) != day(to.row));
        let times = || sequence.ticks.iter().map(|tick| tick.time);
        let never_restarts =
            new_days().next().is_some() && new_days().all(|(from, to)| to.time > from.time);
        times().any(|time| time > DAY) || never_restarts && times().any(|time| time == 0.0)
    }

    /// Reads times of day such as 23.59.30. Fails if they could all be dates too.
    fn dotted_clock(&self, column: usize) -> Result<Option<Reading<'a>>> {
        let Self { table, columns, options, .. } = *self;
        let filled = || table.cells(column).filter(|cell| !is_missing(cell));
        if filled().next().is_none() || !filled().all(|cell| Stamp::dotted(cell).is_some()) {
            return Ok(None);
        }
        let is_date = |cell| Stamp::parse(cell, DateOrder::Dmy).is_some();
        if options.time_unit.is_none() && !columns.has(Role::Date) && filled().all(is_date) {
            ensure!(
                options.date_order.is_some(),
                "{} may be a date or a time of day; add TrackOptions::date_order dmy or \
                 TrackOptions::time_unit hhmmss",
                table.quote(0, column)
            );
            return Ok(None);
        }
        let stamps = table.cells(column).map(Stamp::dotted).collect();
        Ok(Some(Reading { stamps, kind: Kind::Clock, column, doubt: None }))
    }

    /// Reads a column, whether it spells its moments or counts them.
    fn column(&self, column: usize, role: Role) -> Result<Reading<'a>> {
        let table = self.table;
        if role == Role::Time
            && let Some(reading) = self.dotted_clock(column)?
        {
            return Ok(reading);
        }
        let is_number = |cell: &str| fast_float2::parse::<f64, _>(cell).is_ok();
        let packed = role == Role::Date
            && table.cells(column).any(|cell| cell.len() == 6 && cell.parse::<u32>().is_ok());
        let has_unit = role == Role::Time && self.options.time_unit.is_some();
        let (mut stamps, mut doubt) = table.stamps(column, self.options.date_order, packed)?;

        let mut unread = (0..table.len()).filter(|&row| stamps[row].is_none());
        if has_unit || unread.any(|row| table.cell(row, column).ends_with(char::is_numeric)) {
            // Now and then a count looks like a date by chance, as 1901011200 does.
            let numbers = |is_read: bool| {
                let rows = (0..table.len()).filter(|&row| stamps[row].is_some() == is_read);
                Vec::from_iter(rows.filter(|&row| is_number(table.cell(row, column))))
            };
            let spelled = numbers(true);
            if !spelled.is_empty() && (has_unit || numbers(false).len() * 4 > spelled.len()) {
                spelled.into_iter().for_each(|row| stamps[row] = None);
            }
            let counts = Counts::new(self, column, role)?;
            if stamps.iter().all(Option::is_none) {
                drop(stamps);
                return counts.read();
            }
            counts.fill_in_epochs(&mut stamps);
        }

        let days = || stamps.iter().flatten().filter_map(|stamp| stamp.day);
        // A spreadsheet or a database gives a bare time of day a date, such as 1899-12-30.
        let first = days().next();
        let is_dated =
            first.is_some_and(|first| !is_placeholder(first) || days().any(|it| it != first));
        for stamp in &mut stamps {
            *stamp = match *stamp {
                Some(stamp) if !is_dated => Some(Stamp { day: None, ..stamp }),
                stamp => stamp.filter(|stamp| stamp.day.is_some()),
            };
        }
        if !is_dated && role == Role::Time {
            self.read_as_stopwatch(&mut stamps, column)?;
        }
        doubt = doubt.filter(|_| is_dated);
        Ok(Reading {
            stamps,
            kind: if is_dated { Kind::Dated } else { Kind::Clock },
            column,
            doubt,
        })
    }
}

impl<'a> Reading<'a> {
    fn local_times(&self) -> impl Iterator<Item = Option<f64>> {
        self.stamps.iter().map(|stamp| stamp.map(Stamp::local_time))
    }

    fn has_clock(&self) -> bool {
        self.stamps.iter().flatten().any(|stamp| stamp.second.is_some_and(|second| second != 0.0))
    }

    /// These dates, at the times of day that `time` gives, or that many seconds on.
    fn with_time(self, time: Self) -> Self {
        let join = |(date, clock): (Option<Stamp<'a>>, Option<Stamp<'a>>)| {
            let (date, clock) = (date?, clock?);
            let start = date.second.filter(|_| time.kind == Kind::Elapsed).unwrap_or(0.0);
            let zone = if clock.zone.is_empty() { date.zone } else { clock.zone };
            Some(Stamp {
                day: Some(date.day?.saturating_add(clock.day.unwrap_or(0))),
                second: Some(start + clock.second?),
                zone,
            })
        };
        let stamps = self.stamps.into_iter().zip(time.stamps).map(join).collect();
        Self { stamps, column: time.column, ..self }
    }

    /// These timestamps, with the seconds that they lack and a column of clock times has.
    fn refined_by(mut self, time: Option<Self>) -> Self {
        let clocks =
            time.filter(|time| time.kind == Kind::Clock).map_or(Vec::new(), |it| it.stamps);
        for (stamp, clock) in self.stamps.iter_mut().zip(clocks) {
            if let Some((stamp, fine)) = stamp.as_mut().zip(clock.and_then(|clock| clock.second))
                && (0.0..60.0).contains(&(fine - stamp.second.unwrap_or(0.0)))
            {
                stamp.second = Some(fine);
            }
        }
        self
    }
}
