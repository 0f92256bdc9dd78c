//! Turns local times into UTC: offsets, named zones, and the hours that daylight saving skips or repeats.

use std::{
    str::FromStr,
    sync::atomic::{AtomicBool, Ordering},
};

use anyhow::{Result, bail};
use hashbrown::HashMap;
use jiff::{
    Timestamp,
    tz::{AmbiguousOffset, Offset, TimeZone},
};
use rayon::prelude::*;

use super::{
    Kind, Reading, Role, TimeReader, Times,
    sequence::{Sequence, Tick},
};
use crate::table::{Doubt, Stamp, excerpt, is_missing, list_lines};

/// Abbreviations that have one meaning, and their hours ahead of UTC.
const ABBREVIATIONS: [(&str, f64); 17] = [
    ("HST", -10.0),
    ("AKST", -9.0),
    ("PST AKDT", -8.0),
    ("MST PDT", -7.0),
    ("MDT", -6.0),
    ("EST", -5.0),
    ("EDT", -4.0),
    ("Z UT UTC GMT WET", 0.0),
    ("CET MEZ WEST", 1.0),
    ("CEST MESZ EET SAST", 2.0),
    ("EEST MSK", 3.0),
    ("AWST HKT SGT", 8.0),
    ("JST KST", 9.0),
    ("AEST", 10.0),
    ("AEDT", 11.0),
    ("NZST", 12.0),
    ("NZDT", 13.0),
];
/// Abbreviations that have several meanings, and the one they have beside a certain other.
const PAIRED: [(&str, &str, f64); 5] = [
    ("CST", "CDT", -6.0),
    ("CDT", "CST", -5.0),
    ("AST", "ADT", -4.0),
    ("ADT", "AST", -3.0),
    ("BST", "GMT", 1.0),
];
/// Words that follow a time and name no zone.
const FILLERS: [&str; 5] = ["h", "hrs", "uhr", "local", "lt"];
/// How many parts of a column's name are searched for a zone.
const NAME_PARTS: usize = 16;

/// A time zone: a name such as Europe/Paris, or an offset such as +05:30.
#[derive(Clone, Debug, PartialEq)]
pub struct Zone(TimeZone);

/// Which is meant of the two hours that have the same times on the night that clocks go back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum RepeatedHour {
    Earlier,
    Later,
}

impl Zone {
    fn hours_ahead(hours: f64) -> Option<Self> {
        let offset = Offset::from_seconds((hours * 3600.0).round() as i32).ok()?;
        Some(Self(TimeZone::fixed(offset)))
    }

    /// +2, -0500, UTC+05:30 or 5.5, whatever name follows it.
    fn from_offset(text: &str) -> Option<Self> {
        let text = ["UTC", "GMT"].iter().find_map(|it| text.strip_prefix(it)).unwrap_or(text);
        let text = text.trim_start().split([' ', '[', '(']).next()?;
        let digits = text.trim_start_matches(['+', '-']);
        let (hours, minutes) = match digits.split_once(':') {
            Some(parts) => parts,
            None if digits.len() == 4 && !digits.contains('.') => digits.split_at_checked(2)?,
            None => (digits, "0"),
        };
        let hours = hours.parse::<f64>().ok()? + f64::from(minutes.parse::<u8>().ok()?) / 60.0;
        Self::hours_ahead(if text.starts_with('-') { -hours } else { hours })
            .filter(|_| hours <= 14.0)
    }

    /// The earlier and the later moment that a local time can be. `None` if the clocks skip it.
    fn moments(&self, local: f64) -> Option<[f64; 2]> {
        let in_utc = |offset: Offset| local - f64::from(offset.seconds());
        if let Ok(offset) = self.0.to_fixed_offset() {
            return Some([in_utc(offset); 2]);
        }
        let clock = Offset::UTC.to_datetime(Timestamp::from_second(local.floor() as i64).ok()?);
        match self.0.to_ambiguous_timestamp(clock).offset() {
            AmbiguousOffset::Unambiguous { offset } => Some([in_utc(offset); 2]),
            AmbiguousOffset::Fold { before, after } => Some([before, after].map(in_utc)),
            AmbiguousOffset::Gap { .. } => None,
        }
    }
}

impl FromStr for Zone {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim_matches(['[', ']', '(', ')', ' ']);
        let capitals = name.to_ascii_uppercase();
        let abbreviated =
            ABBREVIATIONS.iter().find(|(names, _)| names.split(' ').any(|it| it == capitals));
        let named = || TimeZone::get(name).ok().filter(|_| name.contains('/')).map(Self);
        (abbreviated.and_then(|&(_, hours)| Self::hours_ahead(hours)))
            .or_else(|| Self::from_offset(&capitals))
            .or_else(named)
            .ok_or_else(|| {
                "expected a zone such as Europe/Paris, or an offset such as +05:30".into()
            })
    }
}

impl<'a> TimeReader<'a> {
    pub(super) fn in_utc(&self, mut reading: Reading<'a>) -> Result<Times> {
        self.apply_zone_column(&mut reading);
        let (zones, doubt) = self.zones(&reading)?;
        let Reading { stamps, column, .. } = &reading;
        let only_zone = zones.values().next().filter(|_| zones.len() == 1);
        let moments = |row: usize| {
            let stamp = stamps[row]?;
            only_zone.unwrap_or_else(|| &zones[stamp.zone]).moments(stamp.local_time())
        };
        let has_repeats = AtomicBool::new(false);
        let earlier = |row| {
            let [earlier, later] = moments(row)?;
            if earlier != later {
                has_repeats.store(true, Ordering::Relaxed);
            }
            Some(earlier)
        };
        let mut seconds: Vec<_> = (0..stamps.len()).into_par_iter().map(earlier).collect();

        if has_repeats.into_inner() {
            let sequence = Sequence::new(seconds.iter().copied(), self.targets);
            let later = |tick: &Tick| moments(tick.row).map_or(tick.time, |[_, later]| later);
            let ticks = match self.options.repeated_hour {
                Some(RepeatedHour::Earlier) => Ok(Vec::new()),
                Some(RepeatedHour::Later) => {
                    Ok(sequence.ticks.iter().map(|it| Tick { time: later(it), ..*it }).collect())
                }
                None => settle_repeated_hours(sequence.ticks, later),
            };
            match ticks {
                Ok(ticks) => ticks.iter().for_each(|tick| seconds[tick.row] = Some(tick.time)),
                Err(row) => bail!(
                    "{} comes twice, because the clocks go back; add TrackOptions::repeated_hour \
                     earlier or later",
                    self.table.quote(row, *column)
                ),
            }
        }
        let skipped =
            (0..stamps.len()).filter(|&row| seconds[row].is_none() && stamps[row].is_some());
        let lines: Vec<_> = skipped.map(|row| self.table.line(row)).collect();
        let warning = (!lines.is_empty()).then(|| {
            format!(
                "the time on {} does not exist, because the clocks go forward",
                list_lines(&lines)
            )
        });
        Ok(Times {
            seconds,
            is_dated: reading.kind == Kind::Dated,
            column: *column,
            doubt: reading.doubt.or(doubt),
            warnings: Vec::from_iter(warning),
        })
    }

    /// Gives the times that state no zone the one that their heading or their row states.
    fn apply_zone_column(&self, reading: &mut Reading<'a>) {
        let words = self.table.heading_words(reading.column);
        let is_utc = words.iter().any(|word| word == "utc" || word == "gmt");
        let named = zone_in_name(&self.table.names()[reading.column]);
        let named = named.filter(|_| reading.kind != Kind::Elapsed).or(is_utc.then_some("Z"));
        let column = self.columns.get(Role::Zone).filter(|_| reading.kind != Kind::Elapsed);
        for (row, stamp) in reading.stamps.iter_mut().enumerate() {
            let Some(stamp) = stamp else { continue };
            if stamp.zone.is_empty() || FILLERS.iter().any(|it| stamp.zone.eq_ignore_ascii_case(it))
            {
                let cell = column.map(|column| self.table.cell(row, column));
                stamp.zone = named.or(cell.filter(|it| !is_missing(it))).unwrap_or("");
            }
        }
    }

    /// The zone of each spelling, and the doubt about one that would shift every time alike.
    fn zones(&self, reading: &Reading<'a>) -> Result<(HashMap<&'a str, Zone>, Option<Doubt>)> {
        let mut first_rows = HashMap::new();
        let mut last: Option<&str> = None;
        for (row, stamp) in reading.stamps.iter().enumerate() {
            let Some(Stamp { zone, .. }) = *stamp else { continue };
            // Most zones are empty, and `==` on empty text is slow where `memcmp` uses AVX-512.
            if !last.replace(zone).is_some_and(|last| last.bytes().eq(zone.bytes())) {
                first_rows.entry(zone).or_insert(row);
            }
        }
        let mut spellings: Vec<_> = first_rows.iter().map(|(&name, &row)| (row, name)).collect();
        spellings.sort_unstable();
        let (utc, chosen) = (Zone(TimeZone::UTC), &self.options.time_zone);
        let (mut zones, mut unknown) = (HashMap::new(), Vec::new());
        for (row, name) in spellings {
            let paired =
                PAIRED.iter().find(|(it, other, _)| *it == name && first_rows.contains_key(other));
            match paired.and_then(|&(.., hours)| Zone::hours_ahead(hours)).or(name.parse().ok()) {
                Some(zone) => _ = zones.insert(name, zone),
                None => unknown.push((row, name)),
            }
        }
        let Some(&(row, name)) = unknown.iter().max_by_key(|(_, name)| !name.is_empty()) else {
            return Ok((zones, None));
        };
        let cell = self.table.quote(row, reading.column);
        if unknown.iter().filter(|(_, name)| !name.is_empty()).count() > 1 {
            bail!(
                "the time zone `{}` of {cell} is one of several that are unknown or ambiguous; write them as offsets, such as +05:30",
                excerpt(name)
            );
        }
        let problem = match name {
            "" => "names no time zone, but other times do".to_owned(),
            _ => format!("has the unknown or ambiguous time zone `{}`", excerpt(name)),
        };
        let question =
            format!("{cell} {problem}; name it as in TrackOptions::time_zone Asia/Kolkata");
        let doubt = match chosen {
            Some(_) => None,
            None if name.is_empty() && zones.values().all(|zone| *zone == utc) => None,
            // One zone for every row shifts them all alike.
            None if first_rows.len() == 1 => Some(Doubt { question, effect: name.to_owned() }),
            None => bail!(question),
        };
        zones.extend(
            unknown.into_iter().map(|(_, name)| (name, chosen.clone().unwrap_or(utc.clone()))),
        );
        Ok((zones, doubt))
    }
}

/// The zone that ends a name such as `Date Time, GMT-05:00` or `Time (US/Eastern)`.
fn zone_in_name(name: &str) -> Option<&str> {
    let ending = |(at, _): (usize, &str)| name[at + 1..].split([')', ']']).next();
    // In lower case, `est` is as likely an estimate.
    let is_zone = |text: &&str| {
        text.starts_with(|c: char| c.is_ascii_uppercase() || c == '+' || c == '-')
            && (text.contains('/') || !text.contains(char::is_lowercase))
            && text.parse::<Zone>().is_ok()
    };
    name.match_indices([' ', '_', ',', '(', '[']).take(NAME_PARTS).filter_map(ending).find(is_zone)
}

/// Moves ticks to their `later` moment where the order of the rows shows that it is meant. Fails
/// with a row that the order leaves open.
fn settle_repeated_hours(
    mut ticks: Vec<Tick>,
    later: impl Fn(&Tick) -> f64,
) -> Result<Vec<Tick>, usize> {
    // A file in the order of time settles even the targets that report in only one of the hours.
    let mut whole = ticks.clone();
    if settle(&mut whole, &later).is_ok() && whole.is_sorted_by_key(|tick| tick.time) {
        return Ok(whole);
    }
    if ticks.iter().all(|tick| later(tick) != tick.time) && ticks.is_sorted_by_key(|it| it.time) {
        return Ok(ticks);
    }
    ticks.sort_by_key(|tick| tick.target);
    ticks.chunk_by_mut(|a, b| a.target == b.target).try_for_each(|it| settle(it, &later))?;
    Ok(ticks)
}

fn settle(ticks: &mut [Tick], later: &impl Fn(&Tick) -> f64) -> Result<(), usize> {
    let is_repeated = |tick: &Tick| later(tick) != tick.time;
    let (count, mut start) = (ticks.len(), 0);
    for run in ticks.chunk_by_mut(|a, b| is_repeated(a) == is_repeated(b)) {
        let (has_before, has_after) = (start > 0, start + run.len() < count);
        start += run.len();
        if !is_repeated(&run[0]) {
            continue;
        }
        let turns = |is_turn: &dyn Fn(&Tick, &Tick) -> bool| -> Vec<_> {
            (1..run.len()).filter(|&at| is_turn(&run[at - 1], &run[at])).collect()
        };
        let setbacks = turns(&|from, to| to.time < from.time);
        let repeats = turns(&|from, to| to.time == from.time && to.target == from.target);
        let first_later = match (&setbacks[..], &repeats[..], has_before, has_after) {
            (&[turn], ..) | ([], &[turn], ..) => turn,
            ([], _, true, false) => run.len(),
            ([], _, false, true) => 0,
            _ => return Err(run[0].row),
        };
        run[first_later..].iter_mut().for_each(|tick| tick.time = later(tick));
    }
    Ok(())
}
