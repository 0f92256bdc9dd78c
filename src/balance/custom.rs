//! Balancers from outside this crate, whose regions are not taken on trust.

use std::{error::Error, fmt, sync::Arc};

use super::Balancer;
use crate::view::{Rect, Size};

/// Makes a balancer. Each team gets its own, and a new one whenever the teams change.
pub type MakeBalancer = Arc<dyn Fn() -> Box<dyn Balancer> + Send + Sync>;

/// How a balancer's regions failed to tile the frame.
#[derive(Clone, Debug)]
pub struct BadSplit(String);

impl fmt::Display for BadSplit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the balancer {}; it must tile the frame with one rectangle for each GPU", self.0)
    }
}

impl Error for BadSplit {}

pub(super) fn check_split(regions: &[Rect], members: usize, frame: Size) -> Result<(), BadSplit> {
    let fail = |fault: String| Err(BadSplit(fault));
    if regions.len() != members {
        return fail(format!("gave {} regions for {members} GPUs", regions.len()));
    }
    let within = |start: u32, length: u32, side: u32| start < side && length <= side - start;
    for (index, &region) in regions.iter().enumerate() {
        let Rect { x, y, width, height } = region;
        if region.is_empty() {
            return fail(format!("gave the empty {region:?}"));
        }
        if !within(x, width, frame.width) || !within(y, height, frame.height) {
            return fail(format!("gave {region:?}, which leaves the {frame} frame"));
        }
        if let Some(other) = regions[..index].iter().find(|it| !it.intersect(region).is_empty()) {
            return fail(format!("gave {other:?} and {region:?}, which overlap"));
        }
    }
    match frame.area() - regions.iter().map(|region| region.area()).sum::<u64>() {
        0 => Ok(()),
        missing => fail(format!("left out {missing} pixels")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_each_way_to_miss_a_tiling() {
        let rows = |y, height| Rect { x: 0, y, width: 4, height };
        let check = |regions: &[Rect]| check_split(regions, 2, Size::new(4, 4));
        assert!(check(&[rows(1, 3), rows(0, 1)]).is_ok());
        for (regions, fault) in [
            (&[rows(0, 4)][..], "1 regions for 2"),
            (&[rows(0, 4), rows(4, 0)], "empty"),
            (&[rows(0, 2), rows(2, u32::MAX)], "leaves"),
            (&[rows(0, 2), rows(1, 2)], "overlap"),
            (&[rows(0, 2), rows(3, 1)], "left out 4"),
        ] {
            assert!(check(regions).unwrap_err().to_string().contains(fault), "{fault}");
        }
    }
}
