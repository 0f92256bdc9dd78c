//! Sorts things by place, so that neighbours in the list are neighbours in space.

use glam::Vec3;

use super::Aabb;
use crate::layout::FAN_OUT;

const FAN: usize = FAN_OUT as usize;

/// Something to sort by place, and a point in it.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub point: Vec3,
    pub index: u32,
}

/// `items` in the order that [`arrange`] gives their points.
pub fn arranged<T: Copy>(items: &[T], leaf: usize, point: impl Fn(&T) -> Vec3) -> Vec<T> {
    let mut sites =
        Vec::from_iter((0..).zip(items).map(|(index, item)| Site { point: point(item), index }));
    arrange(&mut sites, leaf);
    sites.iter().map(|site| items[site.index as usize]).collect()
}

/// Makes each run of `leaf` sites compact, and each run of such runs that a BVH will join, by
/// halving across the longest side.
pub(super) fn arrange(sites: &mut [Site], leaf: usize) {
    const WORTH_A_THREAD: usize = 4096;
    if sites.len() <= leaf {
        return;
    }
    let unit = leaf * FAN.pow(((sites.len() - 1) / leaf).ilog(FAN));
    let middle = sites.len().div_ceil(unit) / 2 * unit;
    // A few hundred points show which side is longest.
    let some = sites.iter().step_by(sites.len() / 256 + 1).map(|site| site.point);
    match Aabb::around(some).extent().max_position() {
        0 => sites.select_nth_unstable_by(middle, |a, b| a.point.x.total_cmp(&b.point.x)),
        1 => sites.select_nth_unstable_by(middle, |a, b| a.point.y.total_cmp(&b.point.y)),
        _ => sites.select_nth_unstable_by(middle, |a, b| a.point.z.total_cmp(&b.point.z)),
    };
    let (low, high) = sites.split_at_mut(middle);
    if middle >= WORTH_A_THREAD {
        rayon::join(|| arrange(low, leaf), || arrange(high, leaf));
    } else {
        arrange(low, leaf);
        arrange(high, leaf);
    }
}
