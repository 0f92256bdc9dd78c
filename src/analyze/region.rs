//! Boxes in the space of settings, measured in bins.

use std::ops::RangeInclusive;

/// A run of one setting's bins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct BinRange {
    pub first: u8,
    pub last: u8,
}

impl BinRange {
    pub fn contains(self, bin: u8) -> bool {
        (self.first <= bin) & (bin <= self.last)
    }

    pub fn bins(self) -> RangeInclusive<usize> {
        self.first.into()..=self.last.into()
    }

    /// Up to `count` evenly spaced places to cut, as the last bin of the lower side.
    pub fn cut_places(self, count: usize) -> Vec<u8> {
        let bins = self.bins().count();
        let parts = bins.min(count + 1);
        (1..parts).map(|part| self.first + (bins * part / parts - 1) as u8).collect()
    }
}

/// Parts the bins of a setting up to `after` from those above.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct RegionCut {
    pub setting: usize,
    pub after: u8,
}

/// A span of every setting.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Region(pub Vec<BinRange>);

impl Region {
    /// What lies below and above a cut, if anything.
    pub fn sides(&self, RegionCut { setting, after }: RegionCut) -> [Option<Self>; 2] {
        let BinRange { first, last } = self.0[setting];
        let spans = [
            BinRange { first, last: last.min(after) },
            BinRange { first: first.max(after + 1), last },
        ];
        spans.map(|span| {
            let mut side = (span.first <= span.last).then(|| self.clone())?;
            side.0[setting] = span;
            Some(side)
        })
    }
}
