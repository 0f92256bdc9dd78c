//! The box round most of a set of points, from which both meshes and targets are framed.

use glam::DVec3;

use crate::view::Bounds;

/// Leaves out `fringe` points at each end of each axis. Some points must remain.
pub(super) fn inner_box(points: &[DVec3], fringe: usize) -> Bounds {
    let mut bounds = Bounds::EMPTY;
    for axis in 0..3 {
        let mut values = Vec::from_iter(points.iter().map(|point| point[axis]));
        [bounds.min[axis], bounds.max[axis]] = [fringe, points.len() - 1 - fringe]
            .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
    }
    bounds
}
