//! Track files: a table with a row for each report of a target.

mod columns;
mod kinds;
mod symbol_files;
#[cfg(test)]
mod tests;

use std::{
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Result, bail, ensure};
use glam::DVec3;
use rayon::prelude::*;

use self::columns::Columns;
pub use self::columns::{ColumnChoice, Role};
use crate::{
    scene::{
        Scene,
        tracks::{Log, Report, Source, Space, Target, Tracks, map},
    },
    table::{DateOrder, Table, excerpt, is_missing, list_lines},
};

/// Sizes in pixels: a few targets get larger symbols than a crowd.
const CROWD: usize = 500;
const SIZES: [u16; 2] = [24, 16];
/// Beyond this a position is a mistake, and too large for a GPU to place.
const MAX_COORDINATE: f64 = 1e15;

/// The years 2000 to 2050, as a spreadsheet counts them.
const RECENT_DAYS: Range<f64> = 36_526.0..54_789.0;

/// How to read track files.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Tracks")]
pub struct TrackOptions {
    /// Say which column holds lat, lon, x, y, z, id, time, date, heading, course, type,
    /// affiliation or size
    #[arg(long = "column", value_name = "ROLE=COLUMN")]
    pub columns: Vec<ColumnChoice>,
    /// How to read a date such as 01/02/2024
    #[arg(long, value_enum, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// Your own symbols: a PNG file or a folder of them, each named as a type is
    #[arg(long, value_name = "PATH")]
    pub symbols: Vec<PathBuf>,
    /// Cut those pictures into square cells of this side, for the types 0, 1 and so on
    #[arg(long, value_name = "PIXELS", requires = "symbols", value_parser = clap::value_parser!(u32).range(4..))]
    pub symbol_cell: Option<u32>,
}

/// A number, or none, for each row.
type Numbers = Vec<Option<f64>>;

struct Reader<'a> {
    table: &'a Table,
    columns: Columns,
    warnings: Vec<String>,
}

pub(super) fn load(path: &Path, options: &TrackOptions) -> Result<Scene> {
    let own_symbols = symbol_files::load(&options.symbols, options.symbol_cell)?;
    let table = Arc::new(Table::read(path)?);
    let columns = Columns::find(&table, &options.columns)?;
    let warnings = [table.warnings(), &columns.warnings].concat();
    let mut reader = Reader { table: &table, columns, warnings };

    let (space, positions) = reader.positions()?;
    let mut rows: Vec<u32> = (0..table.len() as u32).collect();
    let roles: &[_] = match space {
        Space::Map => &[Role::Lat, Role::Lon],
        Space::Scene => &[Role::X, Role::Y, Role::Z],
    };
    let used: Vec<_> = roles.iter().filter_map(|&role| reader.columns.get(role)).collect();
    reader.keep(&mut rows, "position", &used, |row| positions[row].is_some())?;
    let times = reader.times(options.date_order, &mut rows)?;
    let (headings, sizes) = (reader.headings()?, reader.numbers(Role::Size)?);
    let (kinds, symbols) = kinds::kinds(&table, &reader.columns, &own_symbols)?;
    let (sides, affiliations) = kinds::affiliations(&table, &reader.columns)?;

    let time = |row: u32| times.as_ref().and_then(|times| times[row as usize]).unwrap_or(0.0);
    let (rows, starts) = by_target(kinds::identities(&table, &reader.columns, &rows), rows, time);
    let usual_size = SIZES[usize::from(starts.len() > CROWD)];
    let report = |&row: &u32| {
        let at = row as usize;
        let target = Target {
            heading: headings[at],
            kind: kinds[at],
            affiliation: sides[at],
            size: sizes[at].map_or(usual_size, |size| size.round().max(1.0) as u16),
            ..Target::at(positions[at].unwrap_or_default())
        };
        Report { time: time(row), target, row }
    };
    let reports: Vec<_> = rows.par_iter().map(report).collect();
    let periods = reports.iter().filter(|_| times.is_some()).map(|report| [report.time; 2]);
    let period = periods.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let is_flat = space == Space::Scene && reader.columns.get(Role::Z).is_none();
    let warnings = reader.warnings;
    let sources = vec![Source::Log(Log { reports, starts, period, table })];
    let tracks = Tracks { space, symbols, affiliations, sources };
    Ok(Scene { warnings, up: is_flat.then_some(DVec3::Z), ..tracks.into() })
}

/// Sorts rows by target and then by time, and says where each target's start. Of two reports for
/// one moment, the later row stands.
fn by_target(targets: Vec<u32>, rows: Vec<u32>, time: impl Fn(u32) -> f64) -> (Vec<u32>, Vec<u32>) {
    let mut order: Vec<_> =
        targets.into_iter().zip(rows).map(|(it, row)| (it, time(row), row)).collect();
    order.par_sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(b.2.cmp(&a.2)));
    order.dedup_by_key(|&mut (target, time, _)| (target, time));
    let lengths = order.chunk_by(|a, b| a.0 == b.0).map(|reports| reports.len() as u32);
    let starts = [0].into_iter().chain(lengths).scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    (order.iter().map(|&(.., row)| row).collect(), starts.collect())
}

impl Reader<'_> {
    fn numbers(&self, role: Role) -> Result<Numbers> {
        let none = || Ok(vec![None; self.table.len()]);
        self.columns.get(role).map_or_else(none, |column| self.table.numbers(column))
    }

    fn positions(&self) -> Result<(Space, Vec<Option<DVec3>>)> {
        let has = |role| self.columns.get(role).is_some();
        if has(Role::Lat) && has(Role::Lon) {
            let pairs = self.numbers(Role::Lon)?.into_par_iter().zip(self.numbers(Role::Lat)?);
            let place = |(longitude, latitude): (Option<f64>, Option<f64>)| {
                let longitude = longitude.filter(|degrees| (-180.0..=360.0).contains(degrees))?;
                Some(map::position(longitude, latitude.filter(|degrees| degrees.abs() <= 90.0)?))
            };
            return Ok((Space::Map, pairs.map(place).collect()));
        }
        ensure!(
            has(Role::X) && has(Role::Y),
            "it has no latitude and longitude, and no x and y; name them as in \
             --column lat=NAME --column lon=NAME; {}",
            columns::list_names(self.table)
        );
        let (x, y, z) = (self.numbers(Role::X)?, self.numbers(Role::Y)?, self.numbers(Role::Z)?);
        let place = |row: usize| {
            let point = DVec3::new(x[row]?, y[row]?, if has(Role::Z) { z[row]? } else { 0.0 });
            (point.abs().max_element() <= MAX_COORDINATE).then_some(point)
        };
        Ok((Space::Scene, (0..self.table.len()).map(place).collect()))
    }

    /// The heading where it is known, or else the course. AIS says 511 and 360 for unknown ones.
    fn headings(&self) -> Result<Vec<f32>> {
        let pairs = self.numbers(Role::Heading)?.into_iter().zip(self.numbers(Role::Course)?);
        let best = |(heading, course): (Option<f64>, Option<f64>)| {
            let known =
                heading.filter(|it| it.abs() <= 360.0).or(course.filter(|it| it.abs() < 360.0));
            known.map_or(Target::NO_HEADING, |degrees| degrees as f32)
        };
        Ok(pairs.map(best).collect())
    }

    /// `None` unless the reports can play back. If they can, drops the rows that have no time.
    fn times(&mut self, order: Option<DateOrder>, rows: &mut Vec<u32>) -> Result<Option<Numbers>> {
        let [id, time, date] =
            [Role::Id, Role::Time, Role::Date].map(|role| self.columns.get(role));
        let is_filled = |&column: &usize| !self.table.cells(column).all(is_missing);
        let Some(column) = id.and(time.filter(is_filled).or(date.filter(is_filled))) else {
            return Ok(None);
        };
        let mut times = self.table.times(column, order)?;
        let is_time_of_day = times.iter().flatten().all(|time| time.abs() <= 2.0 * 86_400.0);
        if let Some(date) = date.filter(|date| *date != column && is_time_of_day && is_filled(date))
        {
            let days = self.table.times(date, order)?;
            times = times.iter().zip(days).map(|(&time, day)| Some(time? + day?)).collect();
        }
        let may_be_days = times.iter().flatten().all(|time| RECENT_DAYS.contains(time));
        if may_be_days && !self.table.cells(column).any(|cell| cell.contains(':')) {
            let name = excerpt(&self.table.names()[column]);
            self.warnings.push(format!(
                "took `{name}` for seconds; if it holds a spreadsheet's days, put `date` in its name"
            ));
        }
        self.keep(rows, "time", &[column], |row| times[row].is_some())?;
        Ok(Some(times))
    }

    /// Drops the rows that lack something, and says which. Fails if that is all of them.
    fn keep(
        &mut self,
        rows: &mut Vec<u32>,
        what: &str,
        columns: &[usize],
        has: impl Fn(usize) -> bool,
    ) -> Result<()> {
        let table = self.table;
        let lacking: Vec<_> =
            rows.extract_if(.., |row| !has(*row as usize)).map(|row| row as usize).collect();
        let Some(&first) = lacking.first() else {
            ensure!(!rows.is_empty(), "it has a header and no rows; add a row for each report");
            return Ok(());
        };
        if rows.is_empty() {
            let quote = |&column: &usize| {
                format!(
                    "`{}` is `{}`",
                    excerpt(&table.names()[column]),
                    excerpt(table.cell(first, column))
                )
            };
            bail!(
                "no row has a usable {what}: on line {}, {}; correct the values, or choose other \
                 columns with --column",
                table.line(first),
                columns.iter().map(quote).collect::<Vec<_>>().join(" and ")
            );
        }
        let lines: Vec<_> = lacking.into_iter().map(|row| table.line(row)).collect();
        let count =
            if lines.len() == 1 { "1 row".to_owned() } else { format!("{} rows", lines.len()) };
        self.warnings
            .push(format!("left out {count} without a usable {what}, on {}", list_lines(&lines)));
        Ok(())
    }
}
