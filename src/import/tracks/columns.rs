//! Finds which column holds what.

use std::str::FromStr;

use anyhow::{Context, Result};
use clap::ValueEnum;

use crate::table::{Table, excerpt};

/// What a column can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Role {
    Lat,
    Lon,
    X,
    Y,
    Z,
    Id,
    Time,
    /// The day, where the time column has only the time of day.
    Date,
    Heading,
    Course,
    Type,
    Affiliation,
    Size,
}

impl Role {
    /// Whole names that it goes by, best first; then words that may be a part of a longer one.
    fn usual_names(self) -> (&'static str, &'static str) {
        match self {
            Self::Lat => ("lat latitude latdeg latdd", "latitude lat"),
            Self::Lon => ("lon longitude lng long londeg londd", "longitude lon lng"),
            Self::X => ("x posx positionx xm easting", ""),
            Self::Y => ("y posy positiony ym northing", ""),
            Self::Z => ("z posz positionz zm", ""),
            Self::Id => (
                "mmsi icao24 trackid targetid vehicleid vesselid shipid aircraftid flightid taxiid \
                 deviceid objectid track_number hex icao id callsign",
                "",
            ),
            Self::Time => (
                "basedatetime timestamp datetime time t timeutc utc seconds epoch",
                "timestamp datetime time",
            ),
            Self::Date => ("date day", "date"),
            Self::Heading => ("heading trueheading hdg", "heading hdg"),
            Self::Course => {
                ("cog course courseoverground truetrack bearing direction", "cog course")
            }
            Self::Type => (
                "symbol type vesseltype shiptype vehicletype aircrafttype targettype kind category class",
                "",
            ),
            Self::Affiliation => ("affiliation identity side team force allegiance", ""),
            Self::Size => ("symbolsize sizepx size", ""),
        }
    }
}

/// `ROLE=COLUMN`. With no column, the role is left unfilled.
#[derive(Clone, Debug)]
pub struct ColumnChoice {
    pub role: Role,
    pub column: String,
}

impl FromStr for ColumnChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let choice = text.split_once('=').and_then(|(role, column)| {
            Some(Self { role: Role::from_str(role.trim(), true).ok()?, column: column.to_owned() })
        });
        choice.ok_or_else(|| {
            let roles: Vec<_> = Role::value_variants().iter().map(|&role| name_of(role)).collect();
            format!("expected ROLE=COLUMN, where ROLE is one of {}", roles.join(", "))
        })
    }
}

fn name_of(role: Role) -> String {
    format!("{role:?}").to_lowercase()
}

/// The column of each role.
pub(super) struct Columns {
    found: Vec<Option<usize>>,
    /// Where one of several likely columns was taken.
    pub warnings: Vec<String>,
}

impl Columns {
    pub fn find(table: &Table, choices: &[ColumnChoice]) -> Result<Self> {
        let mut columns = Self { found: Vec::new(), warnings: Vec::new() };
        for &role in Role::value_variants() {
            let column = match choices.iter().rfind(|choice| choice.role == role) {
                Some(choice) if choice.column.is_empty() => None,
                Some(ColumnChoice { column, .. }) => {
                    Some(table.find(column).with_context(|| {
                        format!("it has no column `{}`; {}", excerpt(column), list_names(table))
                    })?)
                }
                None => columns.guess(table, role),
            };
            columns.found.push(column);
        }
        // Naming x or y means them, even where there is a latitude too.
        let is_named = |role| choices.iter().any(|it| it.role == role && !it.column.is_empty());
        if (is_named(Role::X) || is_named(Role::Y)) && !is_named(Role::Lat) {
            columns.found[Role::Lat as usize] = None;
        }
        Ok(columns)
    }

    pub fn get(&self, role: Role) -> Option<usize> {
        self.found[role as usize]
    }

    fn guess(&mut self, table: &Table, role: Role) -> Option<usize> {
        let (names, words) = role.usual_names();
        let is_free = |column: &usize| !self.found.contains(&Some(*column));
        if let Some(column) = names.split_whitespace().filter_map(|it| table.find(it)).find(is_free)
        {
            return Some(column);
        }
        let has_word = |&column: &usize| {
            let mut parts = words_of(&table.names()[column]).into_iter();
            parts.any(|part| words.split_whitespace().any(|word| word == part))
        };
        let mut likely: Vec<_> =
            (0..table.names().len()).filter(is_free).filter(has_word).collect();
        // `start_lon` goes with `start_lat`, wherever `end_lon` stands.
        let first_word = |column: usize| words_of(&table.names()[column]).into_iter().next();
        let family = self.found.iter().flatten().next().and_then(|&column| first_word(column));
        likely.sort_by_key(|&column| first_word(column) != family);
        let &first = likely.first()?;
        let is_settled = family.is_some() && first_word(first) == family;
        if let Some(&second) =
            likely.get(1).filter(|&&second| !is_settled || first_word(second) == family)
        {
            let [first, second] = [first, second].map(|column| excerpt(&table.names()[column]));
            let role = name_of(role);
            self.warnings.push(format!(
                "took `{first}` for {role}; --column {role}={second} takes the next"
            ));
        }
        Some(first)
    }
}

/// The words of `gpsLatitude`, `GPS latitude` or `gps_latitude`, in lower case.
fn words_of(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for letter in name.chars() {
        spaced.extend((after_lower && letter.is_uppercase()).then_some(' '));
        spaced.extend(letter.to_lowercase());
        after_lower = letter.is_lowercase();
    }
    spaced.split(|c: char| !c.is_alphabetic()).map(str::to_owned).collect()
}

pub(super) fn list_names(table: &Table) -> String {
    const SHOWN: usize = 24;
    let names: Vec<_> = table.names().iter().take(SHOWN).map(|name| excerpt(name)).collect();
    let more = if table.names().len() > SHOWN { " and more" } else { "" };
    format!("its columns are {}{more}", names.join(", "))
}
