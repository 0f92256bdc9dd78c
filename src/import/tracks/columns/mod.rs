//! Finds which column holds what, by its name and by what its cells hold.

mod ids;
mod times;

use anyhow::{Context, Result};
use clap::ValueEnum;

use super::{
    angles,
    epoch::epoch_seconds,
    roles::{CLOCKS, ColumnChoice, ELSEWHERE, LIFE_EVENTS, OTHER_IDS, OTHER_QUANTITIES, Role},
};
use crate::table::{DateOrder, Stamp, Table, excerpt, words};

/// How many cells, from all through a column, show what it holds.
const SAMPLE_CELLS: usize = 200;
/// How many of the first rows show how a column would group them.
const SAMPLE_ROWS: usize = 20_000;

/// The column of each role.
pub(super) struct Columns {
    found: Vec<Option<usize>>,
    /// Where one of several likely columns was taken.
    pub warnings: Vec<String>,
}

/// Which of a role's lists a name is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Match {
    Whole,
    Word,
    Weak,
}

/// A column whose name suits a role. Candidates sort with the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    /// Its cells are mostly empty, or not of the role's kind.
    is_unfit: bool,
    is_elsewhere: bool,
    /// For a date or a time of day: how ill its clock, UTC or local, suits the other of the two.
    clock_mismatch: u8,
    /// For a time: it never changes for any one target, and it has no dates.
    shortcomings: [bool; 2],
    by: Match,
    /// Its name starts otherwise than that of the latitude, as `end_lon` does beside `start_lat`.
    is_stranger: bool,
    place_in_list: usize,
    column: usize,
}

impl Columns {
    pub fn find(table: &Table, choices: &[ColumnChoice]) -> Result<Self> {
        let roles = Role::value_variants();
        let mut columns = Self { found: vec![None; roles.len()], warnings: Vec::new() };
        for ColumnChoice { role, column } in choices {
            let missing =
                || format!("it has no column `{}`; {}", excerpt(column), list_names(table));
            let named = (!column.is_empty()).then(|| table.find(column).with_context(missing));
            columns.found[*role as usize] = named.transpose()?;
        }
        // Naming x or y means them, even where there is a latitude too.
        let is_plane =
            columns.has(Role::X) || columns.has(Role::Y) || columns.is_plainly_flat(table);
        let declines = |role| choices.iter().any(|it| it.role == role && it.column.is_empty());
        let is_open = |role| choices.iter().all(|it| it.role != role);
        for &role in roles {
            // The id is judged by the times, so they must be complete first.
            if role == Role::Id && is_open(Role::Date) {
                columns.find_unnamed_date(table);
            }
            let is_wanted = match role {
                Role::Lat => !is_plane,
                Role::Minute => columns.has(Role::Hour) || columns.has_minutes_and_seconds(table),
                Role::Second => columns.has(Role::Minute),
                Role::Month => columns.has(Role::Year) || columns.has(Role::Day),
                Role::Fraction | Role::Week => columns.has(Role::Time) || columns.has(Role::Second),
                _ => true,
            };
            if is_wanted
                && is_open(role)
                && !(declines(Role::Time) && Role::TIMES.contains(&role) && role != Role::Date)
            {
                columns.found[role as usize] = columns.guess(table, role);
            }
        }
        columns.review_times(table, is_open);
        Ok(columns)
    }

    pub fn get(&self, role: Role) -> Option<usize> {
        self.found[role as usize]
    }

    pub fn has(&self, role: Role) -> bool {
        self.get(role).is_some()
    }

    fn free(&self, table: &Table) -> impl Iterator<Item = usize> {
        (0..table.names().len()).filter(|&column| !self.found.contains(&Some(column)))
    }

    /// The free columns that suit a role, with the likeliest first.
    fn candidates(&self, table: &Table, role: Role) -> Vec<Candidate> {
        let mut candidates: Vec<_> =
            self.free(table).filter_map(|it| self.candidate(table, role, it)).collect();
        candidates.sort();
        candidates
    }

    /// Whether x and y have columns of just those names and the latitude has none: `lat_pos`
    /// beside them is a lateral position.
    fn is_plainly_flat(&self, table: &Table) -> bool {
        let is_named = |role| {
            self.has(role)
                || self
                    .candidates(table, role)
                    .iter()
                    .any(|it| it.by == Match::Whole && !it.is_unfit)
        };
        is_named(Role::X) && is_named(Role::Y) && !is_named(Role::Lat) && !is_named(Role::Lon)
    }

    fn guess(&mut self, table: &Table, role: Role) -> Option<usize> {
        let candidates = self.candidates(table, role);
        if role == Role::Id {
            return self.choose_id(table, &candidates);
        }
        let best = candidates.first()?;
        let differs = |column: usize| !table.cells(column).eq(table.cells(best.column));
        let is_rival = |other: &&Candidate| {
            let is_settled = other.is_unfit
                || other.clock_mismatch > best.clock_mismatch
                || other.by > best.by
                || other.by == best.by && other.shortcomings > best.shortcomings
                || other.is_stranger && !best.is_stranger;
            !is_settled && differs(other.column)
        };
        if let Some(rival) = candidates[1..].iter().find(is_rival) {
            self.note_choice(table, role, best.column, rival.column);
        }
        Some(best.column)
    }

    fn note_choice(&mut self, table: &Table, role: Role, taken: usize, next: usize) {
        let ([taken, next], role) =
            ([taken, next].map(|it| excerpt(&table.names()[it])), role.name());
        self.warnings.push(format!(
            "took `{taken}` for {role}; TrackOptions::columns {role}={next} takes the next"
        ));
    }

    fn candidate(&self, table: &Table, role: Role, column: usize) -> Option<Candidate> {
        let (name, names) = (&table.names()[column], role.names());
        let parts = words(name);
        let place =
            |list: &str, is_it: &dyn Fn(&str) -> bool| list.split_whitespace().position(is_it);
        let mut stem = words(name.split(['(', '[']).next()?);
        if Role::TIMES.contains(&role) && !matches!(role, Role::Time | Role::Date) {
            stem.retain(|word| !CLOCKS.contains(&word.as_str()));
        }
        let whole = stem.concat();
        let is_part =
            |word: &str| parts.iter().any(|it| it.trim_end_matches(char::is_numeric) == word);
        let has_any = |list: &str| place(list, &is_part).is_some();
        let is_weak =
            |it: &str| it == whole || role == Role::Id && whole.strip_suffix("id") == Some(it);
        let others = if role == Role::Id { OTHER_IDS } else { OTHER_QUANTITIES };
        let (by, place_in_list) = match place(names.whole, &|it| it == whole) {
            Some(place) => (Match::Whole, place),
            None if has_any(names.words) && !has_any(others) => (Match::Word, 0),
            None => (Match::Weak, place(names.weak, &is_weak)?),
        };

        // `mm` is the month before the hour, and the minute after it.
        if role == Role::Minute && whole == "mm" && Some(column) < self.get(Role::Hour) {
            return None;
        }

        let (sample, filled) = table.sample(column, SAMPLE_CELLS);
        // Tracks are numbered from 0 or 1. Any other number in `track` is a course.
        if whole == "track" && sample.first().and_then(|cell| number(cell)) > Some(1.0) {
            return None;
        }
        let share = |test: &dyn Fn(&str) -> bool| {
            sample.iter().filter(|cell| test(cell)).count() as f64 / sample.len().max(1) as f64
        };
        let fitting = share(&|cell| holds(role, by, cell));
        // A position or a time that cannot be read is still taken, so that the error can quote it.
        let is_vital = matches!(role, Role::Lat | Role::Lon | Role::X | Role::Y)
            || by == Match::Whole && matches!(role, Role::Time | Role::Date) && !sample.is_empty();
        let is_flag =
            role == Role::Course && by == Match::Weak && share(&|it| it.len() == 1) == 1.0;
        if !is_vital && (fitting < 0.5 || is_flag) {
            return None;
        }
        if role == Role::Date {
            let is_day = |cell: &str| cell.parse::<u8>().is_ok_and(|day| day <= 31);
            let is_day_of_month =
                share(&is_day) == 1.0 && !self.candidates(table, Role::Month).is_empty();
            if is_day_of_month || has_any(LIFE_EVENTS) && self.time_column().is_some() {
                return None;
            }
        }
        let is_time = matches!(role, Role::Time | Role::Date);
        let family = self.get(Role::Lat).map(|latitude| words(&table.names()[latitude]));
        Some(Candidate {
            is_unfit: fitting < 0.5 || filled < 0.5,
            is_elsewhere: by == Match::Word && has_any(ELSEWHERE),
            clock_mismatch: self.clock_mismatch(table, role, column),
            shortcomings: [
                is_time && self.stands_still(table, column),
                is_time && share(&is_dated) < 0.5,
            ],
            by,
            is_stranger: family.is_some_and(|family| family.first() != parts.first()),
            place_in_list,
            column,
        })
    }
}

/// Whether a filled cell is of the kind that a role needs.
fn holds(role: Role, by: Match, cell: &str) -> bool {
    let is_within = |low: f64, high: f64| number(cell).is_some_and(|it| (low..=high).contains(&it));
    let is_fraction = number(cell).is_some_and(|it| it.fract() != 0.0);
    let has_digit = cell.contains(|c: char| c.is_ascii_digit());
    match role {
        Role::Lat => angles::parse(cell, 0).is_some(),
        Role::Lon => angles::parse(cell, 1).is_some(),
        Role::Date if by == Match::Weak => has_date(cell) || is_within(1e4, 1e20),
        Role::Size if by == Match::Weak => is_within(1.0, 256.0),
        // `hr` is as often a heart rate.
        Role::Hour if by == Match::Weak => is_within(0.0, 24.0),
        Role::Day | Role::Year => number(cell).is_some(),
        // A week of the year is no GPS week.
        Role::Week => is_within(54.0, 4000.0),
        Role::Id if by == Match::Weak => !is_fraction,
        Role::Affiliation | Role::Type => !is_fraction,
        Role::Id | Role::Zone | Role::Month => true,
        _ => has_digit,
    }
}

fn number(cell: &str) -> Option<f64> {
    cell.replace(',', ".").parse().ok()
}

/// Whether a cell spells a date or counts from 1970.
fn is_dated(cell: &str) -> bool {
    has_date(cell) || number(cell).and_then(epoch_seconds).is_some()
}

fn has_date(cell: &str) -> bool {
    let mut orders = DateOrder::value_variants().iter();
    orders.any(|&order| Stamp::parse(cell, order).is_some_and(|stamp| stamp.day.is_some()))
}

pub(super) fn list_names(table: &Table) -> String {
    const SHOWN: usize = 24;
    let names: Vec<_> = table.names().iter().take(SHOWN).map(|name| excerpt(name)).collect();
    let more = if table.names().len() > SHOWN { " and more" } else { "" };
    format!("its columns are {}{more}", names.join(", "))
}
