//! Small measures that the balancers and the schedule share.

/// Whether a time can be a measurement. A lost or wrapped timestamp gives one that cannot.
pub fn is_plausible(ms: f64) -> bool {
    (1e-6..1e7).contains(&ms)
}

/// The smallest value over the largest: 1 when all are equal.
pub fn evenness(values: &[f64]) -> f64 {
    smallest(values.iter().copied()) / values.iter().copied().fold(0.0, f64::max)
}

pub fn smallest(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(f64::INFINITY, f64::min)
}
