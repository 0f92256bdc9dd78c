//! Counts from 1970, whose size shows their unit.

use std::ops::Range;

/// The years 1973 to 2128 in seconds since 1970. No count in another unit falls in this range.
pub const EPOCH_SECONDS: Range<f64> = 1e8..5e9;

/// Seconds since 1970, from a count whose size shows its unit.
pub fn epoch_seconds(number: f64) -> Option<f64> {
    match number {
        // Windows counts tenths of microseconds since 1601, and .NET since the year 1.
        1.25e17..1.42e17 => Some(number / 1e7 - 11_644_473_600.0),
        6.30e17..6.47e17 => Some(number / 1e7 - 62_135_596_800.0),
        _ => [1.0, 1e3, 1e6, 1e9]
            .map(|it| number / it)
            .into_iter()
            .find(|it| EPOCH_SECONDS.contains(it)),
    }
}
