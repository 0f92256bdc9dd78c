//! Track files: a table with a row for each report of a target.

mod angles;
mod columns;
mod combined;
mod epoch;
mod impossible;
mod kinds;
mod options;
mod roles;
mod symbol_files;
#[cfg(test)]
mod tests;
mod time;

use std::{f64::consts::TAU, path::Path, sync::Arc};

use anyhow::{Result, bail, ensure};
use glam::DVec3;
use hashbrown::HashSet;
use rayon::prelude::*;

pub(super) use self::combined::review;
pub use self::{
    angles::AngleFormat,
    options::TrackOptions,
    roles::{ColumnChoice, Role},
    time::{ClockDays, RepeatedHour, TimeUnit, Zone},
};
use self::{
    columns::Columns,
    time::{TimeReader, Times},
};
use crate::{
    scene::{
        Scene,
        tracks::{Clock, Log, Presence, Report, Source, Space, Target, Tracks, map},
    },
    table::{Table, excerpt, list_lines},
};

/// Sizes in pixels: a few targets get larger symbols than a crowd.
const CROWD: usize = 500;
const SIZES: [u16; 2] = [24, 16];
/// Beyond this a position is a mistake, and too large for a GPU to place.
const MAX_COORDINATE: f64 = 1e15;

/// A number, or none, for each row.
type Numbers = Vec<Option<f64>>;

struct Reader<'a> {
    table: &'a Table,
    options: &'a TrackOptions,
    columns: Columns,
    /// The target of each row.
    targets: Vec<u32>,
    /// The rows that have not been left out.
    rows: Vec<u32>,
    warnings: Vec<String>,
}

pub(super) fn load(path: &Path, options: &TrackOptions) -> Result<Scene> {
    let own_symbols = symbol_files::load(&options.symbols, options.symbol_cell)?;
    let table = Arc::new(Table::read(path)?);
    let columns = Columns::find(&table, &options.columns)?;
    let warnings = [table.warnings(), &columns.warnings].concat();
    let (targets, rows) = (kinds::identities(&table, &columns), (0..table.len() as u32).collect());
    let mut reader = Reader { table: &table, options, columns, targets, rows, warnings };

    let (space, positions) = reader.positions()?;
    let times = reader.times()?;
    let (headings, sizes) = (reader.headings()?, reader.numbers(Role::Size)?);
    let (kinds, symbols) = kinds::kinds(&table, &reader.columns, &own_symbols)?;
    let (sides, affiliations) = kinds::affiliations(&table, &reader.columns)?;

    let time = |row: u32| times.as_ref().and_then(|it| it.seconds[row as usize]).unwrap_or(0.0);
    let are_apart = |rows: [u32; 2]| match rows.map(|row| positions[row as usize]) {
        [Some(a), Some(b)] if space == Space::Map && times.is_some() => impossible::are_apart(a, b),
        [a, b] => a != b,
    };
    reader.sort_rows(time, are_apart, times.is_some());
    let target_count = reader.rows.chunk_by(|&a, &b| reader.is_one_target(a, b)).count();
    let usual_size = SIZES[usize::from(target_count >= CROWD)];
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
    let mut reports: Vec<_> = reader.rows.par_iter().map(report).collect();
    if space == Space::Map {
        reader.drop_spikes(&mut reports);
    }

    let by_target = reader.by_target(&reports);
    let ends = by_target.iter().scan(0, |end, reports| {
        *end += reports.len() as u32;
        Some(*end)
    });
    let starts = [0].into_iter().chain(ends).collect();
    let presence =
        times.as_ref().map_or(Presence::Always, |_| Presence::of(&by_target, options.linger));
    let periods = reports.iter().filter(|_| times.is_some()).map(|report| [report.time; 2]);
    let period = periods.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
    let clock =
        times.map_or(Clock::default(), |it| Clock { is_dated: it.is_dated, doubt: it.doubt });
    let (up, mut warnings) = (reader.up(space), reader.warnings);
    let sources = vec![Source::Log(Log { reports, starts, period, clock, presence, table })];
    let tracks = Tracks { space, symbols, affiliations, sources };
    warnings.extend(combined::note_strays(&tracks));
    Ok(Scene { warnings, up, ..tracks.into() })
}

/// "1 row" or "2 rows".
fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Reader<'_> {
    fn numbers(&self, role: Role) -> Result<Numbers> {
        let none = || Ok(vec![None; self.table.len()]);
        self.columns.get(role).map_or_else(none, |column| self.table.numbers(column))
    }

    /// Each row's position. Drops the rows that have none.
    fn positions(&mut self) -> Result<(Space, Vec<Option<DVec3>>)> {
        let named = |roles: &[Role]| -> Vec<_> {
            roles.iter().filter_map(|&it| self.columns.get(it)).collect()
        };
        let (angles, axes) = (named(&[Role::Lat, Role::Lon]), named(&[Role::X, Role::Y, Role::Z]));
        let has_plane = self.columns.has(Role::X) && self.columns.has(Role::Y);
        if let [latitude, longitude] = angles[..] {
            let [latitudes, longitudes] =
                angles::read(self.table, [latitude, longitude], self.options.angles)?;
            let pairs = longitudes.into_par_iter().zip(latitudes);
            let mut positions: Vec<_> = pairs.map(|(x, y)| Some(map::position(x?, y?))).collect();
            if !has_plane || positions.iter().any(Option::is_some) {
                self.keep("position", &angles, |row| positions[row].is_some())?;
                impossible::forget_null_island(&mut positions, &self.targets);
                self.keep("fix (0, 0 stands for none)", &angles, |row| positions[row].is_some())?;
                return Ok((Space::Map, positions));
            }
        }
        ensure!(
            has_plane,
            "it has no latitude and longitude, and no x and y; name them as in \
             TrackOptions::columns lat=NAME TrackOptions::columns lon=NAME; {}",
            columns::list_names(self.table)
        );
        let (x, y, z) = (self.numbers(Role::X)?, self.numbers(Role::Y)?, self.numbers(Role::Z)?);
        let place = |row: usize| {
            let point = DVec3::new(x[row]?, y[row]?, if axes.len() == 3 { z[row]? } else { 0.0 });
            (point.abs().max_element() <= MAX_COORDINATE).then_some(point)
        };
        let positions: Vec<_> = (0..self.table.len()).map(place).collect();
        self.keep("position", &axes, |row| positions[row].is_some())?;
        Ok((Space::Scene, positions))
    }

    /// Targets on a plane, and those with a northing, have +z up.
    fn up(&self, space: Space) -> Option<DVec3> {
        let is_z_up =
            !self.columns.has(Role::Z) || self.columns.get(Role::Y) == self.table.find("northing");
        (space == Space::Scene && is_z_up).then_some(DVec3::Z)
    }

    /// The heading where it is known, or else the course. AIS says 511 and 360 for unknown ones.
    fn headings(&mut self) -> Result<Vec<f32>> {
        let pairs = self.bearings(Role::Heading)?.into_iter().zip(self.bearings(Role::Course)?);
        let best = |(heading, course): (Option<f64>, Option<f64>)| {
            let known =
                heading.filter(|it| it.abs() <= 360.0).or(course.filter(|it| it.abs() < 360.0));
            known.map_or(Target::NO_HEADING, |degrees| degrees as f32)
        };
        Ok(pairs.map(best).collect())
    }

    /// Degrees clockwise from north. Radians are left out, since they are measured in several ways.
    fn bearings(&mut self, role: Role) -> Result<Numbers> {
        let none = || vec![None; self.table.len()];
        let Some(column) = self.columns.get(role) else { return Ok(none()) };
        let (angles, words) =
            (self.table.numbers_before_units(column)?, self.table.heading_words(column));
        let values = || angles.iter().flatten();
        let is_named = |unit: &str| words.iter().any(|word| word.starts_with(unit));
        let seem_radians = values().all(|angle| angle.abs() <= TAU + 1e-3)
            && values().filter(|angle| angle.fract() != 0.0).count() >= 20;
        if is_named("deg") || !is_named("rad") && !seem_radians {
            return Ok(angles);
        }
        let name = excerpt(&self.table.names()[column]);
        self.warnings.push(format!(
            "`{name}` seems to hold radians, so the targets point the way that they move; if it \
             holds degrees, put `deg` in its name"
        ));
        Ok(none())
    }

    /// `None` unless the reports can play back. If they can, drops the rows that have no time.
    fn times(&mut self) -> Result<Option<Times>> {
        let Self { table, options, ref columns, ref targets, .. } = *self;
        let reader = TimeReader { table, columns, options, targets, warnings: Default::default() };
        let reader = columns.has(Role::Id).then_some(reader);
        let Some(mut times) = reader.map_or(Ok(None), |reader| reader.read())? else {
            return Ok(None);
        };
        self.warnings.append(&mut times.warnings);
        let quoted: Vec<_> = self
            .columns
            .get(Role::Date)
            .filter(|&it| it != times.column)
            .into_iter()
            .chain([times.column])
            .collect();
        self.keep("time", &quoted, |row| times.seconds[row].is_some())?;
        Ok(Some(times))
    }

    fn is_one_target(&self, row: u32, other: u32) -> bool {
        self.targets[row as usize] == self.targets[other as usize]
    }

    fn by_target<'r>(&self, reports: &'r [Report]) -> Vec<&'r [Report]> {
        reports.chunk_by(|a, b| self.is_one_target(a.row, b.row)).collect()
    }

    /// Sorts the rows by target and then by time. Of two reports for one moment, the later stands.
    fn sort_rows(
        &mut self,
        time: impl Fn(u32) -> f64,
        are_apart: impl Fn([u32; 2]) -> bool,
        is_timed: bool,
    ) {
        let key = |&row: &u32| (self.targets[row as usize], time(row), row);
        let mut order: Vec<_> = self.rows.iter().map(key).collect();
        order.par_sort_unstable_by(|a, b| {
            a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)).then(b.2.cmp(&a.2))
        });
        let mut overruled = Vec::new();
        order.dedup_by(|earlier, later| {
            let is_repeat = (earlier.0, earlier.1) == (later.0, later.1);
            if is_repeat && are_apart([earlier.2, later.2]) {
                overruled.push(earlier.2);
            }
            is_repeat
        });
        self.rows = order.into_iter().map(|(.., row)| row).collect();
        let reason = match is_timed {
            true => "that a later row puts elsewhere at the same moment",
            false => {
                "that a later row of the same id replaces, because no column gives a time \
                 (TrackOptions::columns time=NAME names one)"
            }
        };
        self.note_left_out(reason, overruled);
    }

    /// Drops the reports that their neighbours show to be wrong, and warns of the other jumps.
    fn drop_spikes(&mut self, reports: &mut Vec<Report>) {
        let subject = kinds::subject(self.table);
        let by_target = self.by_target(reports).into_par_iter();
        let mut jumps: Vec<_> =
            by_target.flat_map_iter(|it| impossible::jumps(it, subject)).collect();
        jumps.sort_unstable_by_key(|jump| jump.row);
        let (spikes, others): (Vec<_>, Vec<_>) = jumps.into_iter().partition(|jump| jump.is_spike);
        if let Some(first) = spikes.first() {
            let rows: HashSet<_> = spikes.iter().map(|spike| spike.row).collect();
            reports.retain(|report| !rows.contains(&report.row));
            self.note_left_out(
                &format!("with an impossible jump, such as {first}"),
                Vec::from_iter(rows),
            );
        }
        if let Some(first) = others.first() {
            let lines: Vec<_> =
                others.iter().map(|jump| self.table.line(jump.row as usize)).collect();
            self.warnings.push(format!(
                "a target jumps impossibly far on {}, such as {first}; check the columns of the id and the time",
                list_lines(&lines)
            ));
        }
    }

    /// Drops the rows that lack something, and says which. Fails if that is all of them.
    fn keep(&mut self, what: &str, columns: &[usize], test: impl Fn(usize) -> bool) -> Result<()> {
        let table = self.table;
        ensure!(!self.rows.is_empty(), "it has a header and no rows; add a row for each report");
        let failed: Vec<_> = self.rows.extract_if(.., |row| !test(*row as usize)).collect();
        if self.rows.is_empty() {
            let first = failed[0] as usize;
            let quote = |&column: &usize| {
                let [name, cell] = [&table.names()[column], table.cell(first, column)].map(excerpt);
                format!("`{name}` is `{cell}`")
            };
            bail!(
                "no row has a usable {what}: on line {}, {}; correct the values, or choose other \
                 columns with TrackOptions::columns",
                table.line(first),
                columns.iter().map(quote).collect::<Vec<_>>().join(" and ")
            );
        }
        self.note_left_out(&format!("without a usable {what}"), failed);
        Ok(())
    }

    fn note_left_out(&mut self, reason: &str, mut rows: Vec<u32>) {
        rows.sort_unstable();
        let lines: Vec<_> = rows.iter().map(|&row| self.table.line(row as usize)).collect();
        if !lines.is_empty() {
            let count = counted(lines.len(), "row");
            self.warnings.push(format!("left out {count} {reason}, on {}", list_lines(&lines)));
        }
    }
}
