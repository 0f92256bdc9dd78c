//! Keeps a balancer that corrects the last frame's error from swinging.

const SMALLEST_STEP: f64 = 0.02;

/// `factor` and `tree` take load to be even within a region, so a cut through a dense spot
/// overshoots, and at full steps would do so for ever. This halves the step whenever a correction
/// reverses the one before, and lets it grow back while they agree.
pub struct Damper {
    step: f64,
    correction: Vec<f64>,
}

impl Default for Damper {
    fn default() -> Self {
        Self { step: 1.0, correction: Vec::new() }
    }
}

impl Damper {
    /// Shares that are a step from the `measured` towards the `wanted`. Both may be in any unit.
    pub fn step(&mut self, measured: &[f64], wanted: &[f64]) -> Vec<f64> {
        let correction: Vec<f64> =
            fractions(wanted).zip(fractions(measured)).map(|(to, from)| to - from).collect();
        let agreement: f64 = correction.iter().zip(&self.correction).map(|(a, b)| a * b).sum();
        self.step *= if agreement < 0.0 { 0.5 } else { 1.25 };
        (self.step, self.correction) = (self.step.clamp(SMALLEST_STEP, 1.0), correction);
        fractions(measured).zip(&self.correction).map(|(from, by)| from + self.step * by).collect()
    }
}

fn fractions(values: &[f64]) -> impl Iterator<Item = f64> {
    let sum: f64 = values.iter().sum();
    values.iter().map(move |value| value / sum)
}
