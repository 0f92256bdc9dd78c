//! Where in the picture a finished frame's time went.

use super::work::{self, Tally};
use crate::timing::{FrameTiming, WorkGrid};

/// Milliseconds for each cell of the frame's [`WorkGrid`]: its counted work, at the rates that
/// the GPU which drew it reached. Time that follows the area alone is left out.
pub fn cell_costs(frame: &FrameTiming) -> Vec<f32> {
    let grid = WorkGrid::over(frame.view.size);
    let mut costs = vec![0.0; grid.cell_count()];
    for region in &frame.regions {
        let rates = Tally::of(region, frame.view.size, frame.halo).rates();
        for (cost, cell) in costs.iter_mut().zip(&region.work) {
            *cost += work::dot(&work::counts(cell), &rates) as f32;
        }
    }
    costs
}
