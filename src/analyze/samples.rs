//! Chooses the columns and rows of a table that are worth learning from.

use anyhow::{Context, Result, bail, ensure};

use super::setting::{MAX_CATEGORIES, SettingColumn};
use crate::{
    settings::nearest_name,
    table::{self, Table, words},
    timing::percentile,
};

/// The fewest rows in a table, and in any region of it.
pub(super) const MIN_ROWS: usize = 50;
const MAX_COLUMNS: usize = 1000;
const MAX_SETTINGS: usize = 64;

/// Units of time, in nanoseconds.
const TIME_UNITS: [(&str, f64); 5] =
    [("ns", 1.0), ("us", 1e3), ("\u{3bc}s", 1e3), ("ms", 1e6), ("s", 1e9)];
/// Words that mark a column as something measured.
const OUTCOME_WORDS: &[&str] =
    &["ms", "us", "ns", "msec", "millis", "milliseconds", "fps", "latency", "frametime"];
/// A column named with only these words counts rows.
const COUNTER_WORDS: &[&str] = &[
    "frame",
    "row",
    "sample",
    "run",
    "index",
    "id",
    "number",
    "no",
    "seed",
    "timestamp",
    "date",
    "unnamed",
    "0",
];

/// Which columns to use, by name.
#[derive(Clone, Debug)]
pub struct ColumnRoles {
    pub target: String,
    /// If empty, every column that looks like a setting.
    pub settings: Vec<String>,
    pub ignored: Vec<String>,
}

impl Default for ColumnRoles {
    fn default() -> Self {
        Self { target: "frame_ms".to_owned(), settings: Vec::new(), ignored: Vec::new() }
    }
}

/// Rows of settings, each with the time that it took.
pub struct Samples {
    pub(super) target: String,
    pub(super) settings: Vec<SettingColumn>,
    pub(super) times: Vec<f64>,
    /// The columns and rows that were left out, and why.
    pub notes: Vec<String>,
}

impl Samples {
    /// Errors leave it to the caller to name the file.
    pub fn from_table(table: &Table, columns: &ColumnRoles) -> Result<Self> {
        let (names, mut notes) = (table.names(), table.warnings().to_vec());
        ensure!(names.len() <= MAX_COLUMNS, "it has over {MAX_COLUMNS} columns; remove some");
        let target = find(table, &columns.target, "--target")?;
        let times = measurements(table, target)?;
        let mut usable: Vec<bool> = times.iter().map(Option::is_some).collect();
        if !table.is_empty() && !usable.contains(&true) {
            let (name, cell) = (&names[target], table::excerpt(table.cell(0, target)));
            let line = table.line(0);
            bail!("`{name}` holds `{cell}` on line {line}; write numbers there");
        }
        notes.extend(note_unread(table, target, (0..table.len()).filter(|&row| !usable[row])));

        let mut numbers = Vec::new();
        for column in candidates(table, columns, target, &mut notes)? {
            let values = table.numbers(column)?;
            let is_text =
                |&row: &usize| values[row].is_none() && !table::is_missing(table.cell(row, column));
            let text: Vec<usize> = (0..table.len()).filter(is_text).collect();
            // A few words among many numbers are slips, or a row of totals.
            let is_numeric = text.len() * 20 <= values.iter().flatten().count();
            if is_numeric {
                notes.extend(note_unread(table, column, text.iter().copied()));
                text.iter().for_each(|&row| usable[row] = false);
            }
            numbers.push((column, is_numeric.then_some(values)));
        }

        let rows: Vec<usize> = (0..table.len()).filter(|&row| usable[row]).collect();
        ensure!(
            rows.len() >= MIN_ROWS,
            "{} of its {} rows have a number in `{}` and readable settings; at least {MIN_ROWS} must",
            rows.len(),
            table.len(),
            names[target]
        );
        let mut times: Vec<f64> = rows.iter().filter_map(|&row| times[row]).collect();
        notes.extend(rein_in_outliers(&mut times));
        let (mut settings, mut constant, mut free_text) = (Vec::new(), Vec::new(), Vec::new());
        for (column, values) in numbers {
            let name = &names[column];
            let setting = match values {
                Some(values) => {
                    Some(SettingColumn::numeric(name, rows.iter().map(|&row| values[row])))
                }
                None => SettingColumn::text(
                    name,
                    rows.iter().map(|&row| table::label(table.cell(row, column))),
                    &times,
                ),
            };
            match setting {
                Some(setting) if setting.bin_count() > 1 => settings.push(setting),
                Some(_) => constant.push(name.as_str()),
                None => free_text.push(name.as_str()),
            }
        }
        notes.extend(note_columns(&constant, "constant"));
        notes.extend(note_columns(&free_text, &format!("text of over {MAX_CATEGORIES} values")));
        ensure!(
            !settings.is_empty(),
            "no setting varies in it; record some that do, or name them with --columns"
        );
        Ok(Self { target: names[target].clone(), settings, times, notes })
    }
}

fn find(table: &Table, name: &str, option: &str) -> Result<usize> {
    table.find(name).with_context(|| {
        let nearest = nearest_name(name, table.names().iter().map(String::as_str));
        let hint = nearest.map_or(String::new(), |nearest| format!("{nearest}; "));
        format!("it has no column `{name}`; {hint}name one with {option}")
    })
}

/// A column's numbers. Where its cells name units of time, all are given in the first one's.
fn measurements(table: &Table, column: usize) -> Result<Vec<Option<f64>>> {
    let numbers = table.numbers_before_units(column)?;
    let units = || table.cells(column).map(|cell| table::split_unit(cell).1).zip(&numbers);
    let usual = units().find(|(_, number)| number.is_some()).map_or("", |(unit, _)| unit);
    let size = |unit: &str| TIME_UNITS.iter().find(|it| it.0 == unit).map(|it| it.1);
    let convert = |(unit, &number): (&str, &Option<f64>)| match unit == usual || unit.is_empty() {
        true => number,
        false => Some(number? * size(unit)? / size(usual)?),
    };
    Ok(units().map(convert).collect())
}

/// The columns that may be settings.
fn candidates(
    table: &Table,
    columns: &ColumnRoles,
    target: usize,
    notes: &mut Vec<String>,
) -> Result<Vec<usize>> {
    let find_all = |names: &[String], option| -> Result<Vec<usize>> {
        names.iter().map(|name| find(table, name, option)).collect()
    };
    let named = find_all(&columns.settings, "--columns")?;
    let ignored = find_all(&columns.ignored, "--ignore")?;
    ensure!(!named.contains(&target), "the target cannot be a setting; take it out of --columns");

    let (mut chosen, mut outcomes, mut counters) = (Vec::new(), Vec::new(), Vec::new());
    for (column, name) in table.names().iter().enumerate() {
        let unwanted = ignored.contains(&column) || !named.is_empty() && !named.contains(&column);
        if column == target || unwanted {
            continue;
        }
        let words = words(name);
        if named.is_empty() && is_outcome(&words) {
            outcomes.push(name.as_str());
        } else if named.is_empty() && words.iter().all(|word| COUNTER_WORDS.contains(&&**word)) {
            counters.push(name.as_str());
        } else {
            chosen.push(column);
        }
    }
    notes.extend(note_columns(&outcomes, "measured, not set (--columns overrides this)"));
    notes.extend(note_columns(&counters, "counting rows (--columns overrides this)"));
    if chosen.len() > MAX_SETTINGS {
        let count = chosen.len();
        bail!("it has {count} settings, and the limit is {MAX_SETTINGS}; choose with --columns");
    }
    // So that the order of the columns cannot change what a seed gives.
    chosen.sort_by_cached_key(|&column| words(&table.names()[column]));
    Ok(chosen)
}

/// Squared error would let a few hitches outweigh every other frame. Times are kept within one
/// spread of the middle 94%, which leaves alone any group of rows large enough to be a region.
fn rein_in_outliers(times: &mut [f64]) -> Option<String> {
    let [low, high] = [0.03, 0.97].map(|fraction| percentile(times.iter().copied(), fraction));
    let (least, most) = (low - (high - low), high + (high - low));
    let count = times.iter().filter(|time| !(least..=most).contains(time)).count();
    times.iter_mut().for_each(|time| *time = time.clamp(least, most));
    let (least, most) = (rounded(least), rounded(most));
    (count > 0).then(|| format!("{count} outlying times count as lying between {least} and {most}"))
}

fn is_outcome(words: &[String]) -> bool {
    // A bare `time` is more often the scene's clock than a duration.
    let is_duration = matches!(words, [_, .., last] if last == "time");
    is_duration || words.iter().any(|word| OUTCOME_WORDS.contains(&word.as_str()))
}

fn note_columns(names: &[&str], reason: &str) -> Option<String> {
    (!names.is_empty()).then(|| format!("left out as {reason}: `{}`", names.join("`, `")))
}

fn note_unread(table: &Table, column: usize, rows: impl Iterator<Item = usize>) -> Option<String> {
    let lines: Vec<usize> = rows.map(|row| table.line(row)).collect();
    let (name, listed) = (&table.names()[column], table::list_lines(&lines));
    (!lines.is_empty()).then(|| format!("left out {listed}, with no number in `{name}`"))
}

/// A measurement to three digits, or to the unit if it has more.
pub(super) fn rounded(value: f64) -> String {
    let decimals = if value.is_normal() { 2.0 - value.abs().log10().floor() } else { 0.0 };
    format!("{value:.*}", decimals.clamp(0.0, 12.0) as usize)
}
