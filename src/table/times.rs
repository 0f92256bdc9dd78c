//! Moments in time: dates as people spell them, clock times, and counts of seconds.

use anyhow::{Result, bail};
use chrono::{NaiveDate, NaiveTime};
use rayon::prelude::*;

use super::{Table, excerpt};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const DAY: f64 = 86_400.0;
/// Spreadsheets count days from this many before 1970.
const SPREADSHEET_EPOCH: f64 = 25_569.0;

/// How to read a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
}

impl Table {
    /// A column's moments in seconds since 1970, or since midnight for clock times alone. `None`
    /// where a cell holds none. Fails if the order of day and month is unclear and would change
    /// the time between rows.
    pub fn times(&self, column: usize, order: Option<DateOrder>) -> Result<Vec<Option<f64>>> {
        let read = |order| -> Vec<_> {
            (0..self.len())
                .into_par_iter()
                .map(|row| moment(self.cell(row, column), order))
                .collect()
        };
        let count = |times: &[Option<f64>]| times.iter().flatten().count();
        let times = read(order.unwrap_or(DateOrder::Dmy));
        let may_differ = |row: usize| !starts_with_year(self.cell(row, column));
        let other = match order.is_none() && (0..self.len()).into_par_iter().any(may_differ) {
            true => read(DateOrder::Mdy),
            false => times.clone(),
        };
        if count(&times) + count(&other) == 0 {
            return self.counted_times(column);
        }
        if count(&times) != count(&other) {
            return Ok(if count(&times) > count(&other) { times } else { other });
        }
        let gap = |row: usize| Some(times[row]? - other[row]?);
        let first_gap = (0..self.len()).find_map(gap).unwrap_or_default();
        let differs = |&row: &usize| match gap(row) {
            Some(gap) => (gap - first_gap).abs() > 1.0,
            None => times[row].is_some() || other[row].is_some(),
        };
        if let Some(row) = (0..self.len()).find(differs) {
            bail!(
                "in column `{}`, it is unclear whether the day or the month comes first, as in \
                 `{}` on line {}; add --date-order dmy or --date-order mdy",
                excerpt(&self.names[column]),
                excerpt(self.cell(row, column)),
                self.line(row)
            );
        }
        Ok(times)
    }

    /// Plain numbers are seconds, unless their size says that they are finer, or the column's
    /// name that they are a spreadsheet's days.
    fn counted_times(&self, column: usize) -> Result<Vec<Option<f64>>> {
        let (numbers, name) = (self.numbers(column)?, self.names[column].to_lowercase());
        let largest = numbers.iter().flatten().fold(0.0, |most: f64, it| most.max(it.abs()));
        let seconds = |number: f64| match largest {
            1e17.. => number / 1e9,
            1e14.. => number / 1e6,
            1e11.. => number / 1e3,
            1e4..1e5 if name.contains("date") => {
                ((number - SPREADSHEET_EPOCH) * DAY * 1e3).round() / 1e3
            }
            _ if name.ends_with("_ms") || name.ends_with("(ms)") => number / 1e3,
            _ => number,
        };
        Ok(numbers.into_iter().map(|number| number.map(seconds)).collect())
    }
}

fn starts_with_year(cell: &str) -> bool {
    cell.bytes().take_while(u8::is_ascii_digit).count() >= 4
}

/// Seconds for a date, a clock time, or a date and then a time, with or without a zone.
fn moment(cell: &str, order: DateOrder) -> Option<f64> {
    let Some(colon) = cell.find(':') else {
        return compact(cell).or_else(|| date(cell, order));
    };
    let before = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let day = if before.is_empty() { 0.0 } else { date(before, order)? };
    Some(day + clock(&cell[before.len()..])?)
}

/// 20240131, 20240131235959 or 20240131T235959Z.
fn compact(cell: &str) -> Option<f64> {
    let (day, time) =
        cell.split_at_checked(8).filter(|_| matches!(cell.get(..2), Some("19" | "20")))?;
    let day = NaiveDate::parse_from_str(day, "%Y%m%d").ok()?;
    let time = match time.trim_start_matches(['T', ' ']).trim_end_matches('Z') {
        "" => NaiveTime::MIN,
        time => NaiveTime::parse_from_str(time, "%H%M%S").ok().filter(|_| time.len() == 6)?,
    };
    Some(day.and_time(time).and_utc().timestamp() as f64)
}

/// Three numbers, or two and the name of a month. Other words, such as a weekday, are passed over.
fn date(text: &str, order: DateOrder) -> Option<f64> {
    let mut numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
    let named = |word: &str| {
        MONTHS
            .iter()
            .position(|month| word.get(..3).is_some_and(|it| it.eq_ignore_ascii_case(month)))
    };
    let number = |text: &str| text.parse::<u32>().ok();
    let (first, second) = (numbers.next()?, numbers.next()?);
    let (year, month, day) = match (numbers.next(), first.len() == 4) {
        (Some(third), true) => (first, number(second)?, third),
        (Some(year), false) if order == DateOrder::Dmy => (year, number(second)?, first),
        (Some(year), false) => (year, number(first)?, second),
        (None, is_year_first) => {
            let month = 1 + text.split(|c: char| !c.is_alphabetic()).find_map(named)? as u32;
            if is_year_first { (first, month, second) } else { (second, month, first) }
        }
    };
    let year = match (year.len(), number(year)? as i32) {
        (2, year) => year + if year < 70 { 2000 } else { 1900 },
        (4, year) => year,
        _ => return None,
    };
    let date =
        NaiveDate::from_ymd_opt(year, month, number(day)?).filter(|_| numbers.next().is_none())?;
    Some(date.and_time(NaiveTime::MIN).and_utc().timestamp() as f64)
}

/// Seconds after midnight in UTC, from 9:05, 21:05:30.25 +02:00 or 9:05:30 PM.
fn clock(text: &str) -> Option<f64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len());
    let mut fields = text[..end].splitn(3, ':');
    let (hour, minute) = (fields.next()?.parse::<u32>().ok()?, fields.next()?.parse::<u32>().ok()?);
    let second = |text: &str| text.parse().or_else(|_| text.replace(',', ".").parse::<f64>()).ok();
    let second = fields.next().map_or(Some(0.0), second)?;
    let rest = text[end..].trim().to_ascii_lowercase();
    let (hour, zone) = match rest.replace('.', "").split_at_checked(2) {
        Some(("am", zone)) if hour <= 12 => (hour % 12, zone_offset(zone)?),
        Some(("pm", zone)) if hour <= 12 => (hour % 12 + 12, zone_offset(zone)?),
        _ => (hour, zone_offset(&rest)?),
    };
    (hour <= 24 && minute < 60 && second < 61.0)
        .then(|| f64::from(3600 * hour + 60 * minute) + second - zone)
}

/// Seconds ahead of UTC. A zone that is given only by its name is not known, unless it is UTC.
fn zone_offset(zone: &str) -> Option<f64> {
    let zone = zone.trim_start();
    let offset =
        ["utc", "gmt", "z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let Some(digits) = offset.trim_end_matches(" utc").strip_prefix(['+', '-']) else {
        return offset.is_empty().then_some(0.0);
    };
    let number: u32 = digits.replace(':', "").parse().ok()?;
    let minutes = if digits.len() <= 2 { 60 * number } else { number / 100 * 60 + number % 100 };
    Some(f64::from(minutes) * if offset.starts_with('-') { -60.0 } else { 60.0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn times(cells: &[&str], order: Option<DateOrder>) -> Result<Vec<Option<f64>>> {
        let rows: String = cells.iter().map(|cell| format!("\"{cell}\",1\n")).collect();
        Table::parse(format!("date,n\n{rows}").as_bytes())?.times(0, order)
    }

    #[test]
    fn every_spelling_gives_the_same_moment() {
        for cell in [
            "2022-01-23T14:05:00",
            "2022-01-23 14:05:00.000Z",
            "2022/1/23 14:05 UTC",
            "2022-01-23T16:35:00+02:30",
            "2022-01-23 09:05:00 -0500",
            "23.01.2022 14:05:00,0",
            "1/23/22 2:05 PM",
            "23-Jan-2022 14:05",
            "Sunday, January 23rd, 2022 at 2:05:00 p.m.",
            "20220123T140500Z",
            "20220123140500",
            "1642946700",
            "1642946700000",
            "44584.586805555555",
        ] {
            assert_eq!(times(&[cell], None).unwrap(), [Some(1_642_946_700.0)], "{cell}");
        }
    }

    #[test]
    fn day_and_month_are_asked_for_only_where_it_matters() {
        let span =
            |cells: &[&str], order| times(cells, order).map(|it| it[1].unwrap() - it[0].unwrap());
        assert_eq!(span(&["01/02/2024 10:00", "01/02/2024 10:01"], None).unwrap(), 60.0);
        assert_eq!(span(&["01/12/2024", "01/13/2024"], None).unwrap(), DAY);
        let unclear = ["01/02/2024", "01/03/2024"];
        let message = span(&unclear, None).unwrap_err().to_string();
        assert!(message.contains("`01/03/2024` on line 3; add --date-order"), "{message}");
        assert_eq!(span(&unclear, Some(DateOrder::Mdy)).unwrap(), DAY);
        assert_eq!(span(&unclear, Some(DateOrder::Dmy)).unwrap(), 29.0 * DAY);
    }

    #[test]
    fn what_is_no_moment_is_none() {
        let cells = ["12:00:30", "2022-02-30", "2022-01-01 25:00", "1:2:3:4", "soon", "12:00 é"];
        assert_eq!(times(&cells, None).unwrap(), [Some(43_230.0), None, None, None, None, None]);
    }
}
