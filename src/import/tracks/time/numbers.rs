//! Times that are plain numbers, and the unit that they count in.

use std::ops::Range;

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::{Kind, Numbers, Reading, Role, TimeReader, wraps::wraps_at_60};
use crate::{
    import::tracks::epoch::{EPOCH_SECONDS, epoch_seconds},
    table::{DAY, DateOrder, Stamp, Stamps, Table, excerpt, packed_clock},
};

/// Spreadsheets count days from this many before 1970.
const SPREADSHEET_EPOCH: f64 = 25_569.0;
/// The years 2000 to 2050, as a spreadsheet counts them.
const RECENT_DAYS: Range<f64> = 36_526.0..54_789.0;
/// The years 1968 to 2050, as astronomers count them.
const JULIAN_DAYS: Range<f64> = 2_440_000.0..2_470_000.0;
/// So many different times are a logger's seconds more often than a spreadsheet's days.
const MANY_TIMES: usize = 20;

/// What a time that is a plain number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeUnit {
    Ns,
    Us,
    Ms,
    S,
    Minutes,
    Hours,
    Days,
    /// A time of day such as 235959
    Hhmmss,
    /// A time of day such as 2359
    Hhmm,
    /// Minutes and seconds, such as 59:30 or 5930
    Mmss,
}

/// The words that name each unit in a header.
const UNIT_WORDS: [(TimeUnit, &str); 10] = [
    (TimeUnit::Hhmmss, "hhmmss hms"),
    (TimeUnit::Hhmm, "hhmm"),
    (TimeUnit::Mmss, "mmss"),
    (TimeUnit::Ns, "ns nsec nsecs nanos nanosec nanosecond nanoseconds"),
    (TimeUnit::Us, "us \u{b5}s \u{3bc}s usec micros microsec microsecond microseconds"),
    (TimeUnit::Ms, "ms msec millis millisec millisecond milliseconds"),
    (TimeUnit::S, "s sec secs second seconds sod tow"),
    (TimeUnit::Minutes, "min mins minutes"),
    (TimeUnit::Hours, "h hr hrs hours"),
    (TimeUnit::Days, "days jd mjd julian doy"),
];

impl TimeUnit {
    /// The unit that a column's heading names.
    pub(super) fn named_by(table: &Table, column: usize) -> Option<Self> {
        let mut words = table.heading_words(column);
        // `Time (US/Eastern)` names a zone, and `TimeUS` a unit.
        if ["US/", "US ", "US_"].iter().any(|it| table.names()[column].contains(it))
            && words.last().is_some_and(|word| word != "us")
        {
            words.retain(|word| word != "us");
        }
        let is_named = |names: &str| names.split(' ').any(|name| words.iter().any(|it| it == name));
        UNIT_WORDS.iter().find(|(_, names)| is_named(names)).map(|&(unit, _)| unit)
    }

    pub(super) fn seconds(self, number: f64) -> Option<f64> {
        let seconds = match self {
            Self::Ns => number / 1e9,
            Self::Us => number / 1e6,
            Self::Ms => number / 1e3,
            Self::S => number,
            Self::Minutes => number * 60.0,
            Self::Hours => number * 3600.0,
            // A fraction of a day is seldom exact.
            Self::Days => (number * DAY * 1e3).round() / 1e3,
            Self::Hhmmss => packed_clock(number)?,
            Self::Hhmm => packed_clock(number * 100.0).filter(|_| number.fract() == 0.0)?,
            Self::Mmss => (number / 100.0).trunc() * 60.0 + number % 100.0,
        };
        Some(seconds).filter(|seconds| seconds.abs() < 1e15)
    }
}

/// A column of numbers that stand for times.
pub(super) struct Counts<'r, 'a> {
    reader: &'r TimeReader<'a>,
    column: usize,
    role: Role,
    numbers: Numbers,
}

impl<'r, 'a> Counts<'r, 'a> {
    pub fn new(reader: &'r TimeReader<'a>, column: usize, role: Role) -> Result<Self> {
        Ok(Self { reader, column, role, numbers: reader.table.numbers(column)? })
    }

    /// Reads the numbers in a column whose other cells spell their dates.
    pub fn fill_in_epochs(&self, stamps: &mut Stamps) {
        for (stamp, number) in stamps.iter_mut().zip(&self.numbers) {
            *stamp = stamp.or(number.and_then(epoch_seconds).map(|seconds| dated(seconds, "Z")));
        }
    }

    pub fn read(&self) -> Result<Reading<'a>> {
        let chosen = self.reader.options.time_unit.filter(|_| self.role == Role::Time);
        let named = TimeUnit::named_by(self.reader.table, self.column);
        let epochs = self.values().filter(|&number| epoch_seconds(number).is_some()).count();
        let zeros = self.values().filter(|&number| number <= 0.0).count();
        // A few slips aside, a count that began near zero has many values that are no date.
        let is_epoch = epochs > 0 && 10 * epochs >= 9 * (self.values().count() - zeros);
        // `time_ms` holding 300000000 is a machine that has been on for some days.
        let fits_name =
            |number: f64| named.is_none_or(|it| it.seconds(number) >= Some(EPOCH_SECONDS.start));
        if chosen.is_none() && is_epoch && self.values().any(fits_name) {
            self.check_not_spelled()?;
            return Ok(self.reading(Kind::Dated, |it| Some(dated(epoch_seconds(it)?, "Z"))));
        }
        let unit = match chosen.or(named) {
            Some(TimeUnit::Hours) if chosen.is_none() => self.hours_or_clock()?,
            Some(unit) => unit,
            None => self.evident_unit()?,
        };
        let seconds = |number| unit.seconds(number);
        let is_serial = unit == TimeUnit::Days && self.all(|number| (1e4..1e5).contains(&number));
        Ok(if is_serial {
            self.reading(Kind::Dated, |it| Some(dated(seconds(it - SPREADSHEET_EPOCH)?, "")))
        } else if self.role == Role::Date {
            self.reading(Kind::Dated, |it| Some(dated(seconds(it)?, "")))
        } else if self.all(|it| seconds(it).is_some_and(|it| EPOCH_SECONDS.contains(&it))) {
            self.reading(Kind::Dated, |it| Some(dated(seconds(it)?, "Z")))
        } else {
            let is_clock = matches!(unit, TimeUnit::Hhmmss | TimeUnit::Hhmm)
                || unit == TimeUnit::Days && self.all(|number| number <= 1.0);
            let stamp = |it| Some(Stamp { second: Some(seconds(it)?), ..Stamp::default() });
            self.reading(if is_clock { Kind::Clock } else { Kind::Elapsed }, stamp)
        })
    }

    fn reading(&self, kind: Kind, stamp: impl Fn(f64) -> Option<Stamp<'a>> + Sync) -> Reading<'a> {
        let stamps = self.numbers.par_iter().map(|number| number.and_then(&stamp)).collect();
        Reading { stamps, kind, column: self.column, doubt: None }
    }

    fn values(&self) -> impl Iterator<Item = f64> {
        self.numbers.iter().flatten().copied()
    }

    fn all(&self, test: impl Fn(f64) -> bool) -> bool {
        self.values().all(test)
    }

    /// Fails if counts that pass for moments since 1970 all spell a date with a short year too.
    fn check_not_spelled(&self) -> Result<()> {
        let is_spelled = |number: f64| {
            // Real counts of these sizes are of the years after 2033, or before 2001.
            let has_size = (2e9..1e10).contains(&number) || (1e11..1e12).contains(&number);
            has_size && Stamp::parse(&format!("20{number}"), DateOrder::Ymd).is_some()
        };
        if self.all(is_spelled) {
            return self.refuse("a date whose year needs four digits, or a count", "s or ms");
        }
        Ok(())
    }

    /// `Time (hrs)` also heads times of day such as 0600 and 1830.
    fn hours_or_clock(&self) -> Result<TimeUnit> {
        if !self.all(|number| TimeUnit::Hhmm.seconds(number).is_some()) {
            Ok(TimeUnit::Hours)
        } else if self.is_padded(4) {
            Ok(TimeUnit::Hhmm)
        } else if self.values().next().is_some() && self.all(|number| number >= 100.0) {
            self.refuse("hours or a time of day as hhmm", "hours or hhmm")
        } else {
            Ok(TimeUnit::Hours)
        }
    }

    /// Whether zeros fill some number out to `width` digits, as they do a time of day.
    fn is_padded(&self, width: usize) -> bool {
        let digits = |cell: &str| cell.bytes().take_while(u8::is_ascii_digit).count();
        self.reader
            .table
            .cells(self.column)
            .any(|cell| cell.starts_with('0') && digits(cell) == width)
    }

    /// The unit that the numbers themselves show. Fails where two would play back differently.
    fn evident_unit(&self) -> Result<TimeUnit> {
        let columns = self.reader.columns;
        let has_date = columns.get(Role::Date).or(columns.get(Role::Day)).is_some();
        let mut distinct: Vec<_> = self.values().collect();
        distinct.par_sort_unstable_by(f64::total_cmp);
        distinct.dedup();
        let Some(&largest) = distinct.last() else { return Ok(TimeUnit::S) };
        if self.role == Role::Date {
            // Numbers such as 2024, 202401 and 2024031 count no days.
            let is_days =
                |it: f64| it < 1800.0 || (1e4..1e5).contains(&it) || JULIAN_DAYS.contains(&it);
            let Some(row) = self.numbers.iter().position(|it| it.is_some_and(|it| !is_days(it)))
            else {
                return Ok(TimeUnit::Days);
            };
            bail!(
                "{} is not a whole date; write it as 2024-03-14, or name a column of years with \
                 TrackOptions::columns year=NAME",
                self.reader.table.quote(row, self.column)
            )
        } else if self.all(|number| JULIAN_DAYS.contains(&number)) {
            self.refuse("seconds or Julian days", "s or days")
        } else if let Some(pair) = distinct.windows(2).find(|pair| is_leap_to_epoch(pair)) {
            let row = |number| self.numbers.iter().position(|&it| it == Some(number)).unwrap_or(0);
            let [count, date] =
                [pair[0], pair[1]].map(|it| self.reader.table.quote(row(it), self.column));
            bail!(
                "{date} counts from 1970 and {count} does not; if they share a clock, add \
                 TrackOptions::time_unit s, ms, us or ns"
            )
        } else if largest >= 1e11 {
            self.refuse("milliseconds, microseconds or nanoseconds", "ms, us or ns")
        } else if has_date && largest <= 1.0 && distinct.iter().any(|it| it.fract() != 0.0)
            || !has_date && self.is_spreadsheet_days(&distinct)?
        {
            Ok(TimeUnit::Days)
        } else if wraps_at_60(&self.numbers, self.reader.targets, &distinct) {
            self.wrapping_unit(&distinct, has_date)
        } else {
            Ok(self.packed_unit(&distinct, has_date)?.unwrap_or(TimeUnit::S))
        }
    }

    /// The days of this century are also the seconds of a day from about 10:00 to 15:00.
    fn is_spreadsheet_days(&self, distinct: &[f64]) -> Result<bool> {
        let words = self.reader.table.heading_words(self.column);
        if words.iter().any(|word| word == "date" || word.ends_with("datetime")) {
            return Ok(self.all(|number| (1e4..1e5).contains(&number)));
        }
        if !self.all(|number| RECENT_DAYS.contains(&number)) {
            return Ok(false);
        }
        let decimals = |cell: &str| cell.rsplit_once(['.', ',']).map_or(0, |(_, it)| it.len());
        let decimals = self.reader.table.cells(self.column).map(decimals).max().unwrap_or(0);
        let rounding = (DAY * 0.1f64.powi(decimals as i32)).max(1e-3);
        let is_whole_second = |days: f64| (days * DAY - (days * DAY).round()).abs() <= rounding;
        if decimals >= 5 && self.all(is_whole_second) {
            return Ok(true);
        }
        // Few things report for years on end, or only every ten days.
        let is_long = distinct[distinct.len() - 1] - distinct[0] > 2000.0;
        if is_long || distinct.windows(2).all(|pair| pair[1] - pair[0] >= 10.0) {
            return Ok(false);
        }
        if distinct.len() >= MANY_TIMES && decimals <= 3 {
            self.reader.warnings.borrow_mut().push(format!(
                "took `{}` for seconds; if it holds a spreadsheet's days, put `date` in its name",
                excerpt(&self.reader.table.names()[self.column])
            ));
            return Ok(false);
        }
        self.refuse("seconds or a spreadsheet's days", "s or days")
    }

    /// The unit of numbers that wrap at 60, if anything else confirms that they are a clock.
    fn wrapping_unit(&self, distinct: &[f64], has_date: bool) -> Result<TimeUnit> {
        if let Some(unit) = self.packed_unit(distinct, has_date)? {
            return Ok(unit);
        }
        let units = match distinct[distinct.len() - 1] {
            1e4.. => "s or hhmmss",
            _ if self.all(|number| TimeUnit::Hhmm.seconds(number).is_some()) => "s, hhmm or mmss",
            _ => "s or mmss",
        };
        self.refuse("seconds, or a time with its colons left out, as the numbers wrap at 60", units)
    }

    /// Tells times of day such as 235959 or 2359 from counts of seconds.
    fn packed_unit(&self, distinct: &[f64], has_date: bool) -> Result<Option<TimeUnit>> {
        let (smallest, largest) = (distinct[0], distinct[distinct.len() - 1]);
        let mut endings: Vec<_> = distinct.iter().map(|&number| number as u32).collect();
        endings.dedup();
        let wholes = endings.len();
        endings.iter_mut().for_each(|number| *number %= 100);
        endings.sort_unstable();
        endings.dedup();
        let crosses_a_hundred = (smallest / 100.0).floor() != (largest / 100.0).floor();
        // A clock runs up to 59 and then skips to the next hundred, time after time.
        let skips = crosses_a_hundred
            && (45..60).contains(&endings[endings.len() - 1])
            && (endings.len() >= 4 && wholes >= 2 * endings.len()
                || endings.len() >= 30 && smallest >= 100.0);
        let (unit, name, is_padded) =
            if largest >= 1e4 || skips && largest > 2400.0 || self.is_padded(6) {
                (TimeUnit::Hhmmss, "hhmmss", self.is_padded(6))
            } else {
                (TimeUnit::Hhmm, "hhmm", self.is_padded(4))
            };
        let misfits = distinct.iter().filter(|&&number| unit.seconds(number).is_none()).count();
        if misfits * 50 > distinct.len() {
            return Ok(None);
        }
        if is_padded || has_date && largest > DAY {
            return Ok(Some(unit));
        }
        let starts_late = self.values().next() >= Some(if has_date { 100.0 } else { 1e4 });
        let has_dates = has_date && self.has_several_dates();
        if !starts_late && !has_dates && !skips {
            return Ok(None);
        } else if !has_date && unit == TimeUnit::Hhmm && smallest < 100.0 {
            return self.refuse("seconds, or a time with its colon left out", "s, hhmm or mmss");
        }
        if largest <= 24.0 {
            return self.refuse("seconds or hours", "s or hours");
        }
        // A count would often end in 60 to 99, which the minutes and seconds of a clock never do.
        if crosses_a_hundred && endings.len() >= 10 {
            Ok(Some(unit))
        } else if !crosses_a_hundred && !has_date || largest < 100.0 {
            Ok(None)
        } else {
            self.refuse(&format!("seconds or a time of day as {name}"), &format!("s or {name}"))
        }
    }

    fn has_several_dates(&self) -> bool {
        let TimeReader { table, columns, .. } = self.reader;
        let varies = |column: usize| table.cells(column).any(|cell| cell != table.cell(0, column));
        [Role::Date, Role::Day].into_iter().filter_map(|role| columns.get(role)).any(varies)
    }

    fn refuse<T>(&self, meanings: &str, units: &str) -> Result<T> {
        let row = self.numbers.iter().rposition(Option::is_some).unwrap_or(0);
        let cell = self.reader.table.quote(row, self.column);
        bail!("{cell} may be {meanings}; add TrackOptions::time_unit {units}")
    }
}

/// Whether the second of two neighbouring counts is a date, and the first is far too small for one.
fn is_leap_to_epoch(pair: &[f64]) -> bool {
    pair[1] > 1000.0 * pair[0]
        && pair[1] >= 1e9
        && epoch_seconds(pair[1]).is_some()
        && pair[0] > 0.0
}

fn dated(seconds: f64, zone: &str) -> Stamp<'_> {
    let day = (seconds / DAY).floor();
    Stamp { day: Some(day as i32), second: Some(seconds - day * DAY), zone }
}
