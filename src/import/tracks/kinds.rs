//! Gives each row its symbol and its affiliation.

use std::hash::Hash;

use anyhow::{Result, ensure};
use hashbrown::HashMap;

use super::{columns::Columns, roles::Role};
use crate::{
    scene::tracks::{Affiliation, MAX_AFFILIATIONS, MAX_SYMBOLS, Symbol, palette},
    table::{Table, excerpt, is_missing, label},
};

/// A built-in symbol, and columns that say a file is about such things.
const SUBJECTS: [(&str, &str); 4] = [
    ("ship", "mmsi imo vesselname vesseltype shiptype"),
    ("aircraft", "icao24 squawk aircrafttype aircraftid flightid"),
    ("vehicle", "vehicleid vehicletype taxiid"),
    ("runway", "le_ident"),
];

/// The built-in symbol for the things that a file is about.
pub(super) fn subject(table: &Table) -> &'static str {
    let is_about = |(_, names): &&(&str, &str)| names.split(' ').any(|it| table.find(it).is_some());
    SUBJECTS.iter().find(is_about).map_or("arrow", |subject| subject.0)
}

/// Numbers the distinct keys in the order that they first come. Returns each one's number, and them.
fn number<K: Copy + Eq + Hash>(keys: impl Iterator<Item = K>) -> (Vec<u32>, Vec<K>) {
    let (mut numbers, mut distinct) = (HashMap::new(), Vec::new());
    let number = |key| {
        *numbers.entry(key).or_insert_with(|| {
            distinct.push(key);
            distinct.len() as u32 - 1
        })
    };
    (keys.map(number).collect(), distinct)
}

/// Sorts a column's values into at most `most` classes, whatever their letter case. `name` gives
/// a value's class. Returns each row's class, and the classes' names in order.
fn classify<'a>(
    table: &'a Table,
    column: Option<usize>,
    most: usize,
    name: impl Fn(&'a str) -> &'a str,
) -> Result<(Vec<u16>, Vec<String>)> {
    let Some(column) = column else { return Ok((vec![0; table.len()], vec![String::new()])) };
    let (rows, values) = number(table.cells(column));
    let name = |value| excerpt(name(label(value)));
    let names: Vec<_> = values.into_iter().map(name).collect();
    let mut classes: Vec<_> = names.iter().map(|name| (name.to_lowercase(), name)).collect();
    // Sorted, so that the order of the rows changes no colour.
    classes.sort();
    classes.dedup_by(|a, b| a.0 == b.0);
    ensure!(
        classes.len() <= most,
        "column `{}` has {} different values, and the limit is {most}; choose another with \
         TrackOptions::columns, where type= or affiliation= takes none",
        excerpt(&table.names()[column]),
        classes.len()
    );
    let class = |name: &String| {
        let name = name.to_lowercase();
        classes.partition_point(|(key, _)| *key < name) as u16
    };
    let class_of_value: Vec<_> = names.iter().map(class).collect();
    let rows = rows.into_iter().map(|value| class_of_value[value as usize]).collect();
    Ok((rows, classes.into_iter().map(|(_, name)| name.clone()).collect()))
}

/// Each row's kind, and a symbol for each kind: the user's own of that name, or else a built-in.
pub(super) fn kinds(
    table: &Table,
    columns: &Columns,
    own: &[Symbol],
) -> Result<(Vec<u16>, Vec<Symbol>)> {
    let own: HashMap<_, _> = own
        .iter()
        .rev()
        .map(|it| (it.name.to_lowercase(), it))
        .chain(own.first().map(|it| (String::new(), it)))
        .collect();
    let subject = subject(table);
    let column = columns.get(Role::Type);
    let (rows, names) = classify(table, column, MAX_SYMBOLS, |value| {
        let code =
            value.parse::<f32>().ok().filter(|_| subject == "ship" && !own.contains_key(value));
        code.map_or(value, |code| ais_class(code as u32))
    })?;

    let find = |name: &str| {
        own.get(&name.to_lowercase()).map(|&it| it.clone()).or_else(|| Symbol::built_in(name))
    };
    let unnamed = own.get(subject).or(own.get("")).filter(|_| column.is_none());
    let fallback = unnamed.map(|&it| it.clone()).or_else(|| find(subject)).expect("a built-in");
    let symbol = |(number, name): (usize, String)| match find(&name).filter(|_| !name.is_empty()) {
        Some(symbol) => Symbol { name, ..symbol },
        None if name.is_empty() => fallback.clone(),
        None => Symbol { name, color: palette(number), ..fallback.clone() },
    };
    Ok((rows, names.into_iter().enumerate().map(symbol).collect()))
}

/// The class of an AIS ship type; none for the rare and the unknown.
fn ais_class(code: u32) -> &'static str {
    match code {
        30 => "fishing",
        31 | 32 | 50 | 52 => "tug",
        36 | 37 => "yacht",
        60..=69 => "passenger",
        70..=79 => "cargo",
        80..=89 => "tanker",
        _ => "",
    }
}

pub(super) fn affiliations(
    table: &Table,
    columns: &Columns,
) -> Result<(Vec<u16>, Vec<Affiliation>)> {
    let column = columns.get(Role::Affiliation);
    let (mut rows, names) = classify(table, column, MAX_AFFILIATIONS - 1, |value| value)?;
    // Having none comes first, whether or not any row has none.
    if !names[0].is_empty() {
        rows.iter_mut().for_each(|row| *row += 1);
    }
    let named = names.iter().filter(|name| !name.is_empty()).zip(0..);
    let named = named.map(|(name, number)| Affiliation::named(name, number));
    Ok((rows, [Affiliation::none()].into_iter().chain(named).collect()))
}

/// The target of each row, numbered as they first come. A row without an id is its own.
pub(super) fn identities(table: &Table, columns: &Columns) -> Vec<u32> {
    let Some(column) = columns.get(Role::Id) else { return (0..table.len() as u32).collect() };
    let key = |row: usize| {
        // Files that were joined may have one id as both 7 and 7.0.
        let id = table.cell(row, column);
        Some(id.strip_suffix(".0").unwrap_or(id)).filter(|id| !is_missing(id)).ok_or(row)
    };
    number((0..table.len()).map(key)).0
}
