//! Tells a clock that has lost its colons, as in 958, 959 and 1000, from a count with a gap.

use super::sequence::Sequence;
use crate::table::DAY;

/// Where a clock starts again: the minutes of a day, and the seconds of an hour and of a day.
const PERIODS: [f64; 3] = [1440.0, 3600.0, DAY];

/// Whether the numbers rise evenly, but for jumps that are just as even on a clock. `distinct`
/// holds each of them once, in order.
pub(super) fn wraps_at_60(numbers: &[Option<f64>], targets: &[u32], distinct: &[f64]) -> bool {
    if distinct.last() < Some(&100.0) || !distinct.iter().all(|&number| is_clock(number)) {
        return false;
    }
    // Targets may report out of step with one another, or only once each.
    let sequence = Sequence::new(numbers.iter().copied(), targets);
    let of_targets = sequence.steps().map(|(from, to)| [from.time, to.time]);
    let of_targets = Vec::from_iter(of_targets.filter(|[from, to]| from != to));
    let of_file = Vec::from_iter(distinct.windows(2).map(|pair| [pair[0], pair[1]]));
    // One even step is weak evidence among small round numbers, such as 0, 30 and 100.
    let least = if distinct[0] < 100.0 { 2 } else { 1 };
    let wraps = |steps: &Vec<_>| [1e2, 1e4].iter().any(|&place| carries(steps, place, least));
    [of_targets, of_file].iter().any(wraps)
}

/// Whether the steps that change the digits from `place` upwards are as long, on a clock, as the
/// others, of which there must be `least`. Reports may be missing, if twice `least` steps are
/// even for each that is not.
fn carries(steps: &[[f64; 2]], place: f64, least: usize) -> bool {
    let lengths = |is_across: bool| {
        let crosses = |[from, to]: &[f64; 2]| (from / place).floor() != (to / place).floor();
        let those = steps.iter().filter(|step| crosses(step) == is_across);
        Vec::from_iter(those.map(|&[from, to]| on_clock(to) - on_clock(from)))
    };
    let (mut within, across) = (lengths(false), lengths(true));
    if within.len() < least || across.is_empty() {
        return false;
    }
    let middle = (within.len() - 1) / 2;
    let usual = *within.select_nth_unstable_by(middle, f64::total_cmp).1;
    let is_usual = |length: f64| (length - usual).abs() <= (usual / 10.0).min(0.25);
    let even = |lengths: &[f64]| {
        let is_even = |&&it: &&f64| is_usual(it) || PERIODS.iter().any(|lap| is_usual(it + lap));
        lengths.iter().filter(is_even).count()
    };
    let regular = even(&within);
    // Uneven reports give a clock away too, if its wraps would be their only long gaps.
    let longest = within.iter().copied().fold(0.0, f64::max);
    let is_dense = place == 1e2 && within.len() > 2 * least && longest < 20.0;
    regular >= 2 * least * (within.len() - regular) && 2 * even(&across) >= across.len()
        || is_dense && across.iter().all(|&length| 0.0 < length && length <= longest)
}

/// The leading pair of digits may be minutes that run on past 59, but not hours past 24.
fn is_clock(number: f64) -> bool {
    let has_minutes = number < 1e4 || number % 1e4 < 6000.0;
    (0.0..=240_000.0).contains(&number) && number % 100.0 < 60.0 && has_minutes
}

/// The count that pairs of digits spell in base 60.
fn on_clock(number: f64) -> f64 {
    (number / 1e4).floor() * 3600.0 + (number % 1e4 / 100.0).floor() * 60.0 + number % 100.0
}
