//! Latitudes and longitudes: decimal degrees, degrees and minutes, and NMEA's ddmm.mmmm.

use anyhow::{Result, bail};
use rayon::prelude::*;

use super::Numbers;
use crate::table::{Table, is_missing};

/// What AIS gives as the latitude and the longitude when it has no position.
const UNAVAILABLE: [f64; 2] = [91.0, 181.0];
/// The positive and the negative hemisphere of a latitude, and of a longitude.
const HEMISPHERES: [[&str; 2]; 2] = [["north", "south"], ["east", "west"]];
/// How many cells show that a column holds hemispheres.
const SAMPLE_CELLS: usize = 100;
/// Words of a column whose compass points say which way something goes or faces.
const DIRECTIONS: [&str; 9] =
    ["direction", "dir", "heading", "hdg", "course", "bound", "approach", "side", "wind"];
const LIMITS: [f64; 2] = [90.0, 360.0];

/// How to read a latitude or a longitude that is one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum AngleFormat {
    Degrees,
    /// Degrees and minutes run together, as NMEA writes 4807.038
    Ddmm,
    Radians,
    /// Degrees times ten million, as Google and MAVLink write them
    E7,
}

impl AngleFormat {
    fn degrees(self, number: f64) -> Option<f64> {
        match self {
            Self::Degrees => Some(number),
            Self::Ddmm => {
                let minutes = number % 100.0;
                (minutes.abs() < 60.0).then_some((number / 100.0).trunc() + minutes / 60.0)
            }
            Self::Radians => Some(number.to_degrees()),
            Self::E7 => Some(number / 1e7),
        }
    }
}

/// The latitudes and the longitudes in degrees, from their two columns.
pub(super) fn read(
    table: &Table,
    columns: [usize; 2],
    format: Option<AngleFormat>,
) -> Result<[Numbers; 2]> {
    let mut angles = [0, 1].map(|axis| -> Numbers {
        let cells = (0..table.len()).into_par_iter().map(|row| table.cell(row, columns[axis]));
        cells.map(|cell| parse(cell, axis)).collect()
    });
    let format = format.map_or_else(|| evident_format(table, columns, &angles), Ok)?;
    let hemispheres = [0, 1].map(|axis| hemisphere_column(table, columns, axis));
    // Longitudes from 0 to 360 do pass through 181.
    let runs_to_360 = angles[1].iter().flatten().any(|&it| it > 180.0 && it != UNAVAILABLE[1]);
    for (axis, angles) in angles.iter_mut().enumerate() {
        let minutes = minutes_beside(table, columns[axis], angles)?;
        // A lone column of such letters may mean something else, unless it follows the angle's.
        let is_hemisphere =
            |&it: &usize| hemispheres[1 - axis].is_some() || it == columns[axis] + 1;
        let negatives = -LIMITS[axis].min(180.0)..0.0;
        let is_negative = |&it: &f64| format.degrees(it).is_some_and(|it| negatives.contains(&it));
        // Angles with signs of their own take none from letters that could contradict them.
        let is_overruled = |column: usize| {
            angles.iter().flatten().any(is_negative)
                && table.cells(column).any(|cell| hemisphere_sign(cell, axis) == Some(1.0))
        };
        let hemisphere = hemispheres[axis].filter(|it| is_hemisphere(it) && !is_overruled(*it));
        let is_reversed = counts_backwards(table, columns[axis], axis)
            && angles.iter().flatten().all(|&it| it >= 0.0);
        let finish = |row: usize, number: f64| {
            let mut degrees = format.degrees(number)?;
            if let Some(minutes) = &minutes {
                degrees += (minutes[row]? / 60.0).copysign(degrees);
            }
            if let Some(column) = hemisphere {
                degrees = degrees.copysign(hemisphere_sign(table.cell(row, column), axis)?);
            } else if is_reversed {
                degrees = -degrees;
            }
            let is_unavailable = degrees == UNAVAILABLE[axis] && !runs_to_360;
            (degrees.abs() <= LIMITS[axis] && degrees >= -180.0 && !is_unavailable)
                .then_some(degrees)
        };
        angles
            .par_iter_mut()
            .enumerate()
            .for_each(|(row, it)| *it = it.and_then(|it| finish(row, it)));
    }
    Ok(angles)
}

/// Reads 48.1173, 48,1173 N, S 48° 7' 2.3", -48:07.038 or 480702N. A lone number keeps its unit.
pub(super) fn parse(cell: &str, axis: usize) -> Option<f64> {
    let plain = |text: &str| fast_float2::parse(text).ok().filter(|it: &f64| it.is_finite());
    if let Some(number) = plain(cell) {
        return Some(number);
    }
    let is_part = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let body = cell.trim_matches(|c| !is_part(c));
    let (before, after) = cell.split_once(body).filter(|_| !body.is_empty())?;
    let numbers: Vec<_> = body.split(|c| !is_part(c)).filter(|part| !part.is_empty()).collect();
    let is_mark =
        |c: char| "\u{b0}\u{fffd}'\"\u{2019}\u{201d}\u{2032}".contains(c) || c.is_whitespace();
    // A table turns the ordinal sign, which people type for the degree sign, into `o`.
    let is_separator = |c| is_mark(c) || ":-dmo".contains(c);
    if numbers.len() > 3 || !body.chars().all(|c| is_part(c) || is_separator(c)) {
        return None;
    }
    // In 48d07m02s, the last letter stands for seconds and not for south.
    let after = after.strip_prefix('s').filter(|_| body.contains('m')).unwrap_or(after);
    let after = after.strip_prefix('o').unwrap_or(after);
    let [before, after] = [before, after].map(|text| text.trim_matches(is_mark));
    let sign = match (before, after) {
        ("" | "+", "") => 1.0,
        ("-" | "\u{2212}", "") | ("", "-") | ("(", ")") => -1.0,
        ("-" | "\u{2212}", word) => hemisphere_sign(word, axis).filter(|&sign| sign < 0.0)?,
        (word, "") | ("", word) => hemisphere_sign(word, axis)?,
        _ => return None,
    };
    let numbers: Option<Vec<_>> = numbers.iter().map(|it| plain(&it.replace(',', "."))).collect();
    let (degrees, minutes, seconds) = match numbers?[..] {
        // Flight plans run degrees, minutes and seconds together.
        [all] if body.bytes().take_while(u8::is_ascii_digit).count() == 6 + axis => {
            ((all / 1e4).trunc(), (all / 100.0).trunc() % 100.0, all % 100.0)
        }
        [degrees] => (degrees, 0.0, 0.0),
        [degrees, minutes] if degrees.fract() == 0.0 => (degrees, minutes, 0.0),
        [degrees, minutes, seconds] if degrees.fract() == 0.0 => (degrees, minutes, seconds),
        _ => return None,
    };
    (minutes < 60.0 && seconds <= 60.0)
        .then_some(sign * (degrees + minutes / 60.0 + seconds / 3600.0))
}

fn hemisphere_sign(word: &str, axis: usize) -> Option<f64> {
    let names =
        |name: &str| word.eq_ignore_ascii_case(name) || word.eq_ignore_ascii_case(&name[..1]);
    HEMISPHERES[axis].into_iter().zip([1.0, -1.0]).find(|(name, _)| names(name)).map(|it| it.1)
}

/// Whether a heading says that its angles count to the south or the west, as `Longitude (°W)` does.
fn counts_backwards(table: &Table, column: usize, axis: usize) -> bool {
    let (words, name) = (table.heading_words(column), HEMISPHERES[axis][1]);
    let is_set_off = table.names()[column].contains(['(', '[', '\u{b0}']);
    words.iter().any(|word| word == name || is_set_off && *word == name[..1])
        && !words.iter().any(|word| hemisphere_sign(word, axis) == Some(1.0))
}

/// The column that holds N and S, or E and W. The nearest after the angle's is taken.
fn hemisphere_column(table: &Table, angles: [usize; 2], axis: usize) -> Option<usize> {
    let angle = angles[axis];
    let filled = (0..table.len()).filter(|&row| !is_missing(table.cell(row, angle)));
    let rows: Vec<_> = filled.take(SAMPLE_CELLS).collect();
    let holds_hemispheres = |column: usize, axis: usize| {
        let signs = rows.iter().filter_map(|&row| hemisphere_sign(table.cell(row, column), axis));
        let filled = rows.iter().filter(|&&row| !is_missing(table.cell(row, column)));
        3 * signs.count() > 2 * filled.count()
    };
    // In `lat,dir,lon,dir` the layout says more than the names do.
    if (0..2).all(|axis| holds_hemispheres(angles[axis] + 1, axis)) {
        return Some(angle + 1);
    }
    let is_direction = |column: usize| {
        let words = table.heading_words(column);
        words.iter().any(|word| DIRECTIONS.contains(&word.as_str()))
            && !words.iter().any(|word| ["lat", "lon", "lng"].iter().any(|it| word.starts_with(it)))
    };
    let mut others = (angle + 1..table.names().len()).chain((0..angle).rev());
    others.find(|&column| holds_hemispheres(column, axis) && !is_direction(column))
}

/// The minutes, where whole degrees have columns such as `lat_min` and `lat_sec` beside them.
fn minutes_beside(table: &Table, angle: usize, degrees: &Numbers) -> Result<Option<Numbers>> {
    let stem = table.heading_words(angle).into_iter().next().unwrap_or_default();
    let find =
        |endings: [&str; 3]| endings.iter().find_map(|it| table.find(&format!("{stem}{it}")));
    let is_whole = || degrees.iter().flatten().all(|degrees| degrees.fract() == 0.0);
    let Some(column) = find(["min", "minutes", "m"]).filter(|_| is_whole()) else {
        return Ok(None);
    };
    let mut minutes = table.numbers(column)?;
    if let Some(column) = find(["sec", "seconds", "s"]) {
        for (minutes, seconds) in minutes.iter_mut().zip(table.numbers(column)?) {
            *minutes = minutes.zip(seconds).map(|(minutes, seconds)| minutes + seconds / 60.0);
        }
    }
    Ok(Some(minutes))
}

/// The format that the headings or the numbers show. Fails if many cannot be degrees, and it is
/// unclear what else they are.
fn evident_format(
    table: &Table,
    columns: [usize; 2],
    angles: &[Numbers; 2],
) -> Result<AngleFormat> {
    let words = table.heading_words(columns[0]);
    if words.iter().any(|word| word == "rad" || word == "radians") {
        return Ok(AngleFormat::Radians);
    } else if words.iter().any(|word| word == "e7") {
        return Ok(AngleFormat::E7);
    }
    let place = |row: usize| Some((row, [angles[0][row]?.abs(), angles[1][row]?.abs()]));
    // Rows such as 0,0 and 999,999 and 91,181 stand for no position, and are no evidence.
    let is_real = |(_, at): &(_, [f64; 2])| at[0] != at[1] && at[0] != UNAVAILABLE[0];
    let places = || (0..table.len()).filter_map(place).filter(is_real);
    let is_beyond = |at: [f64; 2]| at[0] > LIMITS[0] || at[1] > LIMITS[1];
    let is_ddmm = |at: [f64; 2]| {
        let fits =
            |axis: usize, most| AngleFormat::Ddmm.degrees(at[axis]).is_some_and(|it| it <= most);
        fits(0, 90.0) && fits(1, 180.0)
    };
    let share = |test: &dyn Fn(usize, [f64; 2]) -> bool| {
        places().filter(|&(row, at)| test(row, at)).count() as f64 / places().count() as f64
    };
    let is_padded = |row: usize| {
        let cell = table.cell(row, columns[0]).trim_start_matches(|c: char| !c.is_ascii_digit());
        cell.starts_with('0') && cell.bytes().take_while(u8::is_ascii_digit).count() == 4
    };
    let is_named = words.iter().any(|word| word == "nmea" || word == "ddmm");
    if is_named || places().next().is_some_and(|(row, _)| is_padded(row)) {
        return Ok(AngleFormat::Ddmm);
    }
    let Some((row, _)) = places().find(|&(_, at)| is_beyond(at)) else {
        return Ok(AngleFormat::Degrees);
    };
    let beyond = share(&|_, at| is_beyond(at));
    let [latitude, longitude] = columns.map(|column| table.quote(row, column));
    let could_be_swapped = share(&|_, at| at[0] <= 180.0 && at[1] <= 90.0) > 0.9;
    if could_be_swapped && beyond > 0.25 && places().count() > 1 {
        bail!(
            "{latitude} is no latitude; if it and the longitude are swapped, name them with \
             TrackOptions::columns lat=NAME TrackOptions::columns lon=NAME, or else add \
             TrackOptions::angles degrees or ddmm"
        );
    }
    if could_be_swapped || beyond <= 0.5 {
        return Ok(AngleFormat::Degrees);
    }
    let is_whole = places().all(|(_, at)| at[0].fract() == 0.0 && at[1].fract() == 0.0);
    if is_whole || share(&|_, at| is_ddmm(at)) < 0.9 {
        bail!(
            "{latitude} and {longitude} are not degrees; add TrackOptions::angles ddmm, e7 or \
             degrees, or name them with TrackOptions::columns x=NAME TrackOptions::columns y=NAME"
        );
    }
    Ok(AngleFormat::Ddmm)
}
