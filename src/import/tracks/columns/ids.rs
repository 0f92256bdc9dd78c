//! Chooses the column that names the targets, by how each candidate would group the rows.

use std::ops::Range;

use glam::DVec2;
use hashbrown::{HashMap, HashSet};

use super::{Candidate, Columns, Match, Role, SAMPLE_ROWS, angles};
use crate::table::{Table, excerpt, is_missing, letters};

/// Names of ids that just as often number the rows.
const ROW_NUMBERS: [&str; 2] = ["id", "objectid"];
/// The mean squared step of a route, over the variance of all positions, is below this. For
/// places that have nothing to do with each other it is 2.
const ROUTE_STEPS: f64 = 1.6;

impl Columns {
    /// Takes the likeliest column that groups the rows into targets.
    pub(super) fn choose_id(&mut self, table: &Table, candidates: &[Candidate]) -> Option<usize> {
        let is_vague = |it: &Candidate| ROW_NUMBERS.contains(&&*letters(&table.names()[it.column]));
        let numbers_rows = |it: &Candidate| {
            let mut seen = HashSet::new();
            is_vague(it) && table.cells(it.column).all(|cell| seen.insert(cell))
        };
        // An `id` may also number the reports of each target from the start.
        let restarts = |it: &Candidate| {
            let mut others = candidates.iter().filter(|other| other.column != it.column);
            is_vague(it) && others.any(|other| counts_within(table, it.column, other.column))
        };
        let is_usable =
            |it: &Candidate| !it.is_unfit && !restarts(it) && !self.clashes(table, it.column);
        let named = candidates.iter().find(|it| it.by == Match::Whole);
        let is_settled = |it| candidates.len() == 1 || is_usable(it) && !numbers_rows(it);
        if !Role::TIMES.iter().any(|&role| self.has(role)) || named.is_some_and(is_settled) {
            return named.map(|it| it.column);
        }

        let groups = |it: &&Candidate| is_usable(it) && rows_per_value(table, it.column) >= 1.5;
        let (better, doubtful): (Vec<&Candidate>, Vec<_>) = (candidates.iter().filter(groups))
            .partition(|it| it.by == Match::Whole || self.forms_routes(table, it.column));
        let Some(best) = better.first() else {
            if let Some((named, next)) = named.zip(doubtful.first()) {
                self.note_choice(table, Role::Id, named.column, next.column);
            }
            return named.map(|it| it.column);
        };
        let passed_over = named.filter(|it| best.by != Match::Whole || !numbers_rows(it));
        let equal = better.get(1).copied().filter(|next| next.by == best.by);
        if let Some(next) = passed_over.or(equal) {
            self.note_choice(table, Role::Id, best.column, next.column);
        } else if best.by == Match::Weak {
            let taken = excerpt(&table.names()[best.column]);
            self.warnings
                .push(format!("took `{taken}` for id; TrackOptions::columns id= shows every row"));
        }
        Some(best.column)
    }

    /// Whether rows of one value in `column` are often in different places at one moment.
    pub(super) fn clashes(&self, table: &Table, column: usize) -> bool {
        let cells = |row, role| self.get(role).map(|column| table.cell(row, column));
        let rows = first_rows(table).filter(|&row| !is_missing(table.cell(row, column)));
        let mut places = HashMap::new();
        let is_clash = |&row: &usize| {
            let moment = (table.cell(row, column), Role::TIMES.map(|role| cells(row, role)));
            let place = [Role::Lat, Role::Lon, Role::X, Role::Y].map(|role| cells(row, role));
            *places.entry(moment).or_insert(place) != place
        };
        5 * rows.clone().filter(is_clash).count() > rows.count()
    }

    /// Whether each row of one value in `column` lies near the one before, as on a target's route.
    fn forms_routes(&self, table: &Table, column: usize) -> bool {
        let axes = if self.has(Role::Lat) { [Role::Lat, Role::Lon] } else { [Role::X, Role::Y] };
        let place = |row: usize| {
            let along = |axis: usize| angles::parse(table.cell(row, self.get(axes[axis])?), axis);
            let place = DVec2::new(along(0)?, along(1)?);
            (place != DVec2::ZERO).then_some((table.cell(row, column), place))
        };
        let places: Vec<_> = first_rows(table).filter_map(place).collect();
        let middle = places.iter().map(|it| it.1).sum::<DVec2>() / places.len() as f64;
        let mean = |squares: Vec<f64>| squares.iter().sum::<f64>() / squares.len() as f64;
        let variance = mean(places.iter().map(|it| it.1.distance_squared(middle)).collect());
        let mut lasts = HashMap::new();
        let step = |&(id, at): &(_, DVec2)| Some(lasts.insert(id, at)?.distance_squared(at));
        let steps = mean(places.iter().filter_map(step).collect());
        lasts.len() == 1 || steps <= ROUTE_STEPS * variance
    }
}

fn first_rows(table: &Table) -> Range<usize> {
    0..table.len().min(SAMPLE_ROWS)
}

/// Whether `column` goes up by one from each row of a group to the next, in groups of several rows.
fn counts_within(table: &Table, column: usize, group: usize) -> bool {
    let mut lasts = HashMap::new();
    let follows = |row: usize| {
        let Ok(number) = table.cell(row, column).parse::<u32>() else { return false };
        let last = lasts.insert(table.cell(row, group), number);
        last.is_none_or(|last| last.checked_add(1) == Some(number))
    };
    first_rows(table).all(follows) && 2 * lasts.len() <= first_rows(table).len()
}

fn rows_per_value(table: &Table, column: usize) -> f64 {
    let filled = || table.cells(column).filter(|cell| !is_missing(cell));
    filled().count() as f64 / filled().collect::<HashSet<_>>().len() as f64
}
