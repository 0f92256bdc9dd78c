//! Decides which columns of dates and times belong together.

use hashbrown::HashMap;

use super::{Columns, Match, Role, SAMPLE_CELLS, SAMPLE_ROWS, has_date, is_dated, number};
use crate::{
    import::tracks::roles::ELSEWHERE,
    table::{Table, excerpt},
};

impl Columns {
    pub(super) fn time_column(&self) -> Option<usize> {
        self.get(Role::Time).or(self.get(Role::Hour))
    }

    /// From 0, where a date and a time of day name one clock, to 2, where one is UTC and one local.
    pub(super) fn clock_mismatch(&self, table: &Table, role: Role, column: usize) -> u8 {
        let mismatch = |other: usize| match [column, other].map(|it| is_utc(table, it)) {
            [own, other] if own == other => 0,
            [Some(_), Some(_)] => 2,
            _ => 1,
        };
        match role {
            Role::Date => self.time_column().map_or(0, mismatch),
            Role::Time if !all_hold(table, column, is_dated) => {
                let is_date = |&it: &usize| table.heading_words(it).iter().any(|it| it == "date");
                let least = (0..table.names().len()).filter(is_date).map(mismatch).min();
                least.filter(|&least| least == 2).unwrap_or(0)
            }
            _ => 0,
        }
    }

    /// Whether whole minutes are followed by the seconds of each, and so are a time without an hour.
    pub(super) fn has_minutes_and_seconds(&self, table: &Table) -> bool {
        self.candidates(table, Role::Second).iter().any(|seconds| {
            let is_minutes = |column: usize| {
                self.candidate(table, Role::Minute, column).is_some()
                    && all_hold(table, column, |cell| cell.parse::<u32>().is_ok())
            };
            seconds.column.checked_sub(1).is_some_and(is_minutes)
                && all_hold(table, seconds.column, |cell| number(cell) < Some(61.0))
        })
    }

    /// Gives times of day a column of dates that run, whatever its name.
    pub(super) fn find_unnamed_date(&mut self, table: &Table) {
        let is_clock = |cell: &str| cell.contains(':') && !has_date(cell);
        let has_clock =
            self.get(Role::Time).map_or(self.has(Role::Hour), |it| all_hold(table, it, is_clock));
        if !has_clock || self.has(Role::Date) || self.has(Role::Day) {
            return;
        }
        let is_date = |&column: &usize| {
            let words = table.heading_words(column);
            all_hold(table, column, has_date)
                && !ELSEWHERE.split_whitespace().any(|word| words.iter().any(|it| it == word))
                && !self.stands_still(table, column)
        };
        let date = self.free(table).find(is_date);
        self.found[Role::Date as usize] = date;
    }

    /// Drops or warns of doubtful guesses, once the id is known. `is_open` says what was guessed.
    pub(super) fn review_times(&mut self, table: &Table, is_open: impl Fn(Role) -> bool) {
        let name = |column: usize| excerpt(&table.names()[column]);
        let Some(id) = self.get(Role::Id) else {
            let time = self.get(Role::Time).or(self.get(Role::Date));
            if let Some(time) = time.or(self.get(Role::Minute)).or(self.get(Role::Day))
                && is_open(Role::Id)
                && table.len() > 1
            {
                self.warnings.push(format!(
                    "no column names the targets, so `{}` does not play back; name one with \
                     TrackOptions::columns id=NAME",
                    name(time)
                ));
            }
            return;
        };
        let guessed = |role| self.get(role).filter(|_| is_open(role));
        let matched = |role, column| self.candidate(table, role, column).map(|it| it.by);
        let lone_hour = guessed(Role::Hour).filter(|&it| {
            matched(Role::Hour, it) == Some(Match::Weak)
                && !self.has(Role::Minute)
                && !self.has(Role::Month)
        });
        let has_undated_time = self.time_column().is_some_and(|it| !all_hold(table, it, is_dated));
        let doubtful_date = guessed(Role::Date).filter(|&date| {
            let is_each_targets_own = || {
                table.cells(date).any(|cell| cell != table.cell(0, date))
                    && self.stands_still(table, date)
            };
            has_undated_time
                && (self.clock_mismatch(table, Role::Date, date) == 2
                    || matched(Role::Date, date)
                        .is_none_or(|by| by == Match::Word && is_each_targets_own()))
        });
        let lone_hour = lone_hour.filter(|_| self.needs_hour(table, id));
        for (role, column) in [(Role::Date, doubtful_date), (Role::Hour, lone_hour)] {
            let role = role.name();
            self.warnings.extend(column.map(|column| {
                format!(
                    "took `{}` for {role}; TrackOptions::columns {role}= leaves it out",
                    name(column)
                )
            }));
        }
    }

    /// Keeps the hour only if it tells a target's reports apart, since `hours` may be a duration.
    fn needs_hour(&mut self, table: &Table, id: usize) -> bool {
        let clashes_with_hour = self.clashes(table, id);
        let hour = self.found[Role::Hour as usize].take();
        let is_needed = !clashes_with_hour && self.clashes(table, id);
        self.found[Role::Hour as usize] = hour.filter(|_| is_needed);
        is_needed
    }

    /// Whether a column has one value for each target, as the day of its launch has. Until the id
    /// is chosen, the likeliest name stands in for it.
    pub(super) fn stands_still(&self, table: &Table, column: usize) -> bool {
        let likeliest = || Role::Id.names().whole.split_whitespace().find_map(|it| table.find(it));
        let id = self.get(Role::Id).or_else(likeliest);
        let (mut firsts, rows) = (HashMap::new(), 0..table.len().min(SAMPLE_ROWS));
        let is_as_before = |row: usize| {
            let cell = table.cell(row, column);
            *firsts.entry(id.map(|id| table.cell(row, id))).or_insert(cell) == cell
        };
        rows.clone().all(is_as_before)
            && (firsts.len() < rows.len()
                || table.cells(column).all(|it| it == table.cell(0, column)))
    }
}

/// Whether a heading names UTC or the local clock, if it names either.
fn is_utc(table: &Table, column: usize) -> Option<bool> {
    table.heading_words(column).iter().find_map(|word| match word.as_str() {
        "utc" | "gmt" | "gps" | "zulu" => Some(true),
        "local" => Some(false),
        _ => None,
    })
}

/// Whether a column has values, and those in a sample of it all pass a test.
fn all_hold(table: &Table, column: usize, test: impl Fn(&str) -> bool) -> bool {
    let (sample, _) = table.sample(column, SAMPLE_CELLS);
    !sample.is_empty() && sample.into_iter().all(test)
}
