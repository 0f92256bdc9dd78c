//! Dates and clock times as people spell them.

use anyhow::{Result, bail};
use jiff::civil::Date;
use rayon::prelude::*;

use super::Table;

/// The seconds in a day.
pub const DAY: f64 = 86_400.0;

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/// AM and PM, also in Chinese, Japanese and Korean.
const HALVES: [[&str; 5]; 2] =
    [["am", "a.m.", "上午", "午前", "오전"], ["pm", "p.m.", "下午", "午後", "오후"]];
const EPOCH: Date = Date::constant(1970, 1, 1);

/// How to read a date such as 01/02/2024 or 24-01-02.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
    /// Year, month, day
    Ymd,
}

/// What a cell says about a moment: its day, its time of day, or both.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp<'a> {
    /// Days since 1970.
    pub day: Option<i32>,
    /// Seconds since midnight.
    pub second: Option<f64>,
    /// The time zone as it is written, which may be empty.
    pub zone: &'a str,
}

/// An open question about a file's times, whose answer would shift them all alike.
#[derive(Clone, Debug)]
pub struct Doubt {
    /// With the option that answers it.
    pub question: String,
    /// The same for two files if any answer would shift both alike.
    pub effect: String,
}

/// The stamp of each row, where it has one.
pub type Stamps<'a> = Vec<Option<Stamp<'a>>>;

impl<'a> Stamp<'a> {
    /// Seconds since 1970 on the clock of its own zone.
    pub fn local_time(self) -> f64 {
        f64::from(self.day.unwrap_or(0)) * DAY + self.second.unwrap_or(0.0)
    }

    /// Reads a time of day such as 23.59.30.
    pub fn dotted(cell: &str) -> Option<Stamp<'static>> {
        let [hour, minute, second] = *cell.split('.').take(4).collect::<Vec<_>>() else {
            return None;
        };
        let is_short = hour.len() <= 2 && minute.len() == 2 && second.len() == 2;
        let number: u32 = [hour, minute, second].concat().parse().ok().filter(|_| is_short)?;
        Some(Stamp { day: None, second: Some(packed_clock(number.into())?), zone: "" })
    }

    /// Reads a date, a clock time, or a date and then a time, with or without a zone.
    pub fn parse(cell: &'a str, order: DateOrder) -> Option<Self> {
        let Some(colon) = cell.find(':') else {
            let day = || Some(Self { day: Some(date(cell, order)?), ..Self::default() });
            // A number such as 1.2E+03 has three runs of digits too.
            let is_number = || is_digits(cell) || fast_float2::parse::<f64, _>(cell).is_ok();
            let spelled = || day().or_else(|| without_colons(cell, order));
            return compact(cell).or_else(|| (!is_number()).then(spelled).flatten());
        };
        let before = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let mut time = &cell[before.len()..];
        let (before, half) = without_half_of_day(before);
        if before.is_empty() {
            return clock(time, half);
        }
        let day = date(before, order).or_else(|| {
            // C's `ctime` puts the year last, as in `Thu Mar 14 10:00:00 2024`.
            let (rest, year) = time.rsplit_once(' ').filter(|(_, year)| year.len() == 4)?;
            time = rest;
            date(&format!("{before} {year}"), order)
        })?;
        let stamp = clock(time, half).filter(|stamp| stamp.second <= Some(DAY + 1.0))?;
        Some(Self { day: Some(day), ..stamp })
    }
}

impl Table {
    /// The dates and times that a column spells out. With `packed`, a cell such as 140324 is a
    /// date too. Fails if the order of day, month and year is unclear and would change the time
    /// between rows. If it would only shift them all alike, that doubt is returned with them.
    pub fn stamps(
        &self,
        column: usize,
        order: Option<DateOrder>,
        packed: bool,
    ) -> Result<(Stamps<'_>, Option<Doubt>)> {
        let cells = || (0..self.len()).into_par_iter().map(|row| self.cell(row, column));
        let read = |order| -> Stamps {
            let unpack = |cell| packed.then(|| packed_date(cell, order)).flatten();
            cells().map(|cell| unpack(cell).or_else(|| Stamp::parse(cell, order))).collect()
        };
        let has_one_order = |cell: &str| {
            let is_short = || cell.split(|c: char| !c.is_ascii_digit()).nth(2).is_none();
            cell.bytes().take(4).all(|byte| byte.is_ascii_digit())
                || !cell.contains(char::is_alphabetic) && is_short()
        };
        if order.is_some() || !packed && cells().all(has_one_order) {
            return Ok((read(order.unwrap_or(DateOrder::Ymd)), None));
        }
        let mut readings = Vec::from([DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd].map(read));
        // Few people put a year of two digits first, so that order needs evidence in its favour.
        let count = |stamps: &Stamps| stamps.iter().flatten().count();
        let fit = |stamps: &Stamps| (count(stamps), -span_in_days(stamps));
        if fit(&readings[2]) <= fit(&readings[0]).max(fit(&readings[1])) {
            readings.pop();
        }
        let most = readings.iter().map(count).max();
        readings.retain(|stamps| Some(count(stamps)) == most);

        let (stamps, mut doubt) = (readings.remove(0), None);
        for other in readings {
            let shift = |row: usize| Some(stamps[row]?.day? - other[row]?.day?);
            let first = (0..self.len()).find_map(|row| Some((row, shift(row)?)));
            let differs = |&row: &usize| match shift(row) {
                Some(shift) => Some(shift) != first.map(|(_, shift)| shift),
                None => stamps[row] != other[row],
            };
            let question = |row| {
                format!(
                    "the order of day, month and year is unclear in {}; add \
                     TrackOptions::date_order dmy, mdy or ymd",
                    self.quote(row, column)
                )
            };
            if let Some(row) = (0..self.len()).find(differs) {
                bail!(question(row));
            }
            if let Some((row, shift)) = first.filter(|&(_, shift)| shift != 0) {
                doubt = Some(Doubt { question: question(row), effect: format!("{shift} days") });
            }
        }
        Ok((stamps, doubt))
    }
}

fn span_in_days(stamps: &Stamps) -> i32 {
    let days = || stamps.iter().flatten().filter_map(|stamp| stamp.day);
    days().max().unwrap_or(0) - days().min().unwrap_or(0)
}

/// Days since 1970. A year of two digits lies from 1970 to 2069.
pub fn day_number(year: i16, month: i8, day: i8) -> Option<i32> {
    let century = match year {
        0..70 => 2000,
        70..100 => 1900,
        _ => 0,
    };
    Some(Date::new(century + year, month, day).ok()?.duration_since(EPOCH).as_hours() as i32 / 24)
}

/// The number of the month that a word such as `Jan` or `January` names.
pub fn month_named(word: &str) -> Option<i8> {
    let start = word.get(..3)?;
    MONTHS.iter().position(|month| start.eq_ignore_ascii_case(month)).map(|index| index as i8 + 1)
}

/// Seconds since midnight, from a number such as 235959.5.
pub fn packed_clock(number: f64) -> Option<f64> {
    let (hour, minute) = ((number / 1e4).floor(), (number / 100.0).floor() % 100.0);
    let second = number % 100.0;
    ((0.0..=240_000.0).contains(&number) && minute < 60.0 && second < 60.0)
        .then_some(3600.0 * hour + 60.0 * minute + second)
}

/// 0 for `AM` and 1 for `PM`, however they are spelled.
pub fn half_of_day(word: &str) -> Option<u16> {
    let is = |spellings: &[&str; 5]| spellings.iter().any(|it| word.eq_ignore_ascii_case(it));
    HALVES.iter().position(is).map(|half| half as u16)
}

/// Parts what precedes a clock time from the AM or PM that it may end with.
fn without_half_of_day(text: &str) -> (&str, Option<u16>) {
    let trimmed = text.trim_end();
    if trimmed.ends_with(|c: char| c.is_ascii_digit() || c == 'T') {
        return (text, None);
    }
    let split = |spelling: &&str| {
        let (rest, word) = trimmed.split_at_checked(trimmed.len().checked_sub(spelling.len())?)?;
        let half = half_of_day(word).filter(|_| !rest.ends_with(|c: char| c.is_ascii_alphabetic()));
        Some((rest, Some(half?)))
    };
    HALVES.as_flattened().iter().find_map(split).unwrap_or((text, None))
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Three pairs of digits, as NMEA writes a date. A spreadsheet drops the leading zero.
fn packed_date(cell: &str, order: DateOrder) -> Option<Stamp<'_>> {
    let number: u32 = cell.parse().ok().filter(|_| matches!(cell.len(), 5 | 6))?;
    let spelled = format!("{:02}-{:02}-{:02}", number / 10_000, number / 100 % 100, number % 100);
    Some(Stamp { day: Some(date(&spelled, order)?), ..Stamp::default() })
}

/// The day of 20240131.
fn compact_date(text: &str) -> Option<i32> {
    let is_plausible =
        text.len() == 8 && is_digits(text) && matches!(&text[..2], "18" | "19" | "20");
    let number: u32 = text.parse().ok().filter(|_| is_plausible)?;
    day_number((number / 10_000) as i16, (number / 100 % 100) as i8, (number % 100) as i8)
}

/// 20240131, 2024013123, 202401312359, 20240131235959.5 or 20240131T235959Z.
fn compact(cell: &str) -> Option<Stamp<'_>> {
    let (day, time) = cell.split_at_checked(8)?;
    let (day, time) = (Some(compact_date(day)?), time.trim_start_matches(['T', ' ', '_', '-']));
    let (digits, zone) =
        time.split_at(time.find(|c| !matches!(c, '0'..='9' | '.')).unwrap_or(time.len()));
    let second = match digits.find('.').unwrap_or(digits.len()) {
        0 => None,
        length @ (2 | 4 | 6 | 9) => {
            Some(packed_clock(digits.parse::<f64>().ok()? * 10f64.powi(6 - length as i32))?)
        }
        _ => return None,
    };
    Some(Stamp { day, second, zone: zone_in(zone)? })
}

/// A date and a time such as 2024-01-31_23-59-59 or 31.01.2024 23.59.59.
fn without_colons(cell: &str, order: DateOrder) -> Option<Stamp<'_>> {
    let (day, time) = cell.rsplit_once([' ', 'T', '_'])?;
    let second =
        clock(&time.replacen(['-', '.'], ":", 2), None).filter(|it| it.zone.is_empty())?.second;
    Some(Stamp { day: Some(date(day, order)?), second, zone: "" })
}

/// Three numbers, or two and the name of a month. Other words, such as a weekday, are passed over.
fn date(text: &str, order: DateOrder) -> Option<i32> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
    let first = numbers.next()?;
    let Some(second) = numbers.next() else { return compact_date(first) };
    let third = numbers.next();
    let ends_with_year = third.unwrap_or(second).len() == 4;
    let starts_with_year = first.len() == 4 || order == DateOrder::Ymd && !ends_with_year;
    let (year, month, day) = match third {
        Some(third) if starts_with_year => (first, second.parse().ok()?, third),
        Some(year) if order == DateOrder::Dmy => (year, second.parse().ok()?, first),
        Some(year) if order == DateOrder::Mdy => (year, first.parse().ok()?, second),
        Some(_) => return None,
        None => {
            let month = text.split(|c: char| !c.is_alphabetic()).find_map(month_named)?;
            let is_year_first = first.len() == 4 || starts_with_year && text.starts_with(first);
            if is_year_first { (first, month, second) } else { (second, month, first) }
        }
    };
    let has_short_parts = day.len() <= 2 && (third.is_none() || second.len() <= 2);
    let is_whole = matches!(year.len(), 2 | 4) && has_short_parts && numbers.next().is_none();
    day_number(year.parse().ok().filter(|_| is_whole)?, month, day.parse().ok()?)
}

/// 9:05, 21:05:30.25 +02:00 or 9:05:30 PM. Timetables and stopwatches count on past 24 hours.
/// `half` is from an AM or PM that came before it.
fn clock(text: &str, half: Option<u16>) -> Option<Stamp<'_>> {
    let end = text.find(|c| !matches!(c, '0'..='9' | ':' | '.' | ',')).unwrap_or(text.len());
    let decimal = |text: &str| {
        let number = text.parse().or_else(|_| text.replace(',', ".").parse::<f64>()).ok();
        number.filter(|&number| number < 61.0)
    };
    let mut fields = text[..end].splitn(3, ':');
    let (first, second) = (fields.next()?.parse::<u16>().ok()?, fields.next()?);
    let (hour, minute, second) = match fields.next() {
        // A spreadsheet shows fractions of a second as 05:30.5, without the hour.
        None if !is_digits(second) => (0, first, decimal(second)?),
        third => (first, second.parse().ok()?, third.map_or(Some(0.0), decimal)?),
    };
    let rest = text[end..].trim();
    let (word, after) = rest.split_once(' ').unwrap_or((rest, ""));
    let (hour, zone) = match half_of_day(word) {
        None => (half.filter(|_| hour <= 12).map_or(hour, |half| hour % 12 + 12 * half), rest),
        Some(half) if hour <= 12 => (hour % 12 + 12 * half, after),
        _ => return None,
    };
    let second = 3600.0 * f64::from(hour) + 60.0 * f64::from(minute) + second;
    Some(Stamp { day: None, second: Some(second), zone: zone_in(zone).filter(|_| minute < 60)? })
}

/// What follows a time, if it could be a zone.
fn zone_in(text: &str) -> Option<&str> {
    let text = text.trim();
    let starts_well = text.starts_with(|c: char| c.is_ascii_alphabetic() || "+-[(".contains(c));
    (text.is_empty() || starts_well).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(cells: &[&str], order: Option<DateOrder>) -> Result<Vec<Option<f64>>> {
        let rows: String = cells.iter().map(|cell| format!("\"{cell}\",1\n")).collect();
        let table = Table::parse(format!("date,n\n{rows}").as_bytes())?;
        let (stamps, _) = table.stamps(0, order, false)?;
        Ok(stamps.into_iter().map(|stamp| stamp.map(Stamp::local_time)).collect())
    }

    #[test]
    fn the_order_of_a_date_is_asked_for_only_where_it_matters() {
        let span =
            |cells: &[&str], order| times(cells, order).map(|it| it[1].unwrap() - it[0].unwrap());
        assert_eq!(span(&["01/02/2024 10:00", "01/02/2024 10:01"], None).unwrap(), 60.0);
        assert_eq!(span(&["01/12/2024", "01/13/2024"], None).unwrap(), DAY);
        assert_eq!(span(&["23.01.22", "24.01.22"], None).unwrap(), DAY);
        let unclear = ["01/02/2024", "01/03/2024"];
        let message = span(&unclear, None).unwrap_err().to_string();
        assert!(
            message.contains("`01/03/2024` on line 3")
                && message.contains("TrackOptions::date_order")
        );
        assert_eq!(span(&unclear, Some(DateOrder::Mdy)).unwrap(), DAY);
        assert_eq!(span(&unclear, Some(DateOrder::Dmy)).unwrap(), 29.0 * DAY);
        let year_first = ["24-03-14", "24-03-15"];
        assert!(span(&year_first, None).is_err());
        assert_eq!(span(&year_first, Some(DateOrder::Ymd)).unwrap(), DAY);
    }

    #[test]
    fn what_is_no_moment_is_none() {
        let cells = ["12:00:30", "2022-02-30", "2022-01-01 25:00", "1:2:3:4", "soon", "12:00 é"];
        assert_eq!(times(&cells, None).unwrap(), [Some(43_230.0), None, None, None, None, None]);
    }
}
