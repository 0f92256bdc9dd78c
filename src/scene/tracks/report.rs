//! What one row of a log says.

use super::Target;

#[derive(Clone, Copy, Debug)]
pub struct Report {
    /// In seconds on any clock, the same for all reports.
    pub time: f64,
    pub target: Target,
    /// The row of the table that it was read from.
    pub row: u32,
}
