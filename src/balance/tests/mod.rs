//! Whole schedules, run against simulated GPUs.

mod any_input;
mod simulator;
mod splitting;
mod taking_turns;

/// Four GTX 980s and two GTX 670s, as in Li and Lu's experiment.
const PAPERS_MIX: [f64; 6] = [1.0, 1.0, 1.0, 1.0, 0.55, 0.55];

#[track_caller]
fn at_least(value: f64, floor: f64) {
    assert!(value >= floor, "{value} is below {floor}");
}

#[track_caller]
fn at_most(value: f64, ceiling: f64) {
    assert!(value <= ceiling, "{value} is above {ceiling}");
}
