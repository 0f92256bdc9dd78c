//! Partitions of the settings into regions: as a chromosome, as a tree, and found greedily.

use std::sync::Arc;

use rayon::prelude::*;

use super::{
    judge::{Appraisal, Conclusion, Judge, Judged},
    region::{Region, RegionCut},
};

/// Four levels of cuts, which make up to 16 regions.
pub(super) const GENES: usize = 15;
/// How many evenly spaced places are considered for a new cut.
pub(super) const CUT_PLACES: usize = 15;

/// A binary tree of cuts, padded with empty nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Chromosome(pub [Option<RegionCut>; GENES]);

pub(super) fn children(node: usize) -> [usize; 2] {
    [2 * node + 1, 2 * node + 2]
}

/// A region, and the two partitions that it is cut into, if any.
#[derive(Debug)]
pub struct Partition {
    pub fitness: f64,
    pub appraisal: Arc<Appraisal>,
    pub(super) region: Region,
    pub(super) fork: Option<(RegionCut, Box<[Partition; 2]>)>,
}

impl Partition {
    pub(super) fn leaves(&self) -> Vec<&Self> {
        match &self.fork {
            Some((_, sides)) => sides.iter().flat_map(Self::leaves).collect(),
            None => vec![self],
        }
    }
}

impl Chromosome {
    /// The partition that this stands for. A cut is silent if it leaves a side too small, does not
    /// raise the fitness, or tells nothing new.
    pub fn decode(&self, judge: &Judge) -> Partition {
        self.decode_from(0, judge.root(), judge)
    }

    fn decode_from(&self, node: usize, judged: Judged, judge: &Judge) -> Partition {
        let Judged { region, appraisal } = judged;
        let mut partition = Partition { fitness: appraisal.fitness, appraisal, region, fork: None };
        if let Some(&Some(cut)) = self.0.get(node)
            && let Some([lower, upper]) = judge.split(&partition.region, cut)
        {
            let [left, right] = children(node);
            let sides =
                [self.decode_from(left, lower, judge), self.decode_from(right, upper, judge)];
            let fitness = sides[0].fitness + sides[1].fitness;
            if fitness > partition.fitness && !is_idle(cut, &partition.appraisal.verdict, &sides) {
                (partition.fitness, partition.fork) = (fitness, Some((cut, Box::new(sides))));
            }
        }
        partition
    }

    pub fn clear(&mut self, node: usize) {
        if node < GENES {
            self.0[node] = None;
            children(node).into_iter().for_each(|child| self.clear(child));
        }
    }

    /// Replaces the subtree at `to`, whose region is given, with that of `source` at `from`. A cut
    /// that leaves only a sliver on one side gives way to the subtree on its other side.
    pub fn graft(&mut self, to: usize, region: &Region, source: &Self, from: usize, judge: &Judge) {
        self.clear(to);
        let Some(&Some(cut)) = source.0.get(from).filter(|_| to < GENES) else { return };
        match judge.sides(region, cut) {
            [Some(lower), Some(upper)] => {
                self.0[to] = Some(cut);
                for (side, Judged { region, .. }) in [lower, upper].iter().enumerate() {
                    self.graft(children(to)[side], region, source, children(from)[side], judge);
                }
            }
            [lower, _] => {
                self.graft(to, region, source, children(from)[usize::from(lower.is_none())], judge)
            }
        }
    }
}

/// Whether a cut gives one verdict on both sides, or only drops its own setting from a pair of
/// bottlenecks. A forest is flat near the ends of any range, so such a cut can always be found.
fn is_idle(cut: RegionCut, uncut: &Conclusion, sides: &[Partition; 2]) -> bool {
    let drops_own_setting = |side: &Conclusion| match (uncut, side) {
        (Conclusion::Bottleneck(pair), Conclusion::Bottleneck(left)) => {
            pair.iter().filter(|&&setting| setting != cut.setting).eq(left)
        }
        _ => false,
    };
    let [lower, upper] = sides.each_ref().map(|side| &side.appraisal.verdict);
    let is_old = |side| side == uncut || drops_own_setting(side);
    sides.iter().all(|side| side.fork.is_none())
        && (lower == upper || is_old(lower) && is_old(upper))
}

/// At each node, takes the cut whose two sides are fittest as they stand.
pub(super) fn greedy(judge: &Judge) -> Chromosome {
    let mut chromosome = Chromosome::default();
    let mut pending = vec![(0, judge.whole.clone())];
    while let Some((node, region)) = pending.pop() {
        let cuts = region.0.iter().enumerate().flat_map(|(setting, span)| {
            span.cut_places(CUT_PLACES).into_iter().map(move |after| RegionCut { setting, after })
        });
        let split = |cut| Some((cut, judge.split(&region, cut)?));
        let splits: Vec<_> = cuts.collect::<Vec<_>>().into_par_iter().filter_map(split).collect();
        let fitness = |sides: &[Judged; 2]| sides[0].appraisal.fitness + sides[1].appraisal.fitness;
        let best = splits.into_iter().max_by(|a, b| fitness(&a.1).total_cmp(&fitness(&b.1)));
        if let Some((cut, sides)) = best {
            chromosome.0[node] = Some(cut);
            let sides = children(node).into_iter().zip(sides.map(|side| side.region));
            pending.extend(sides.filter(|(child, _)| *child < GENES));
        }
    }
    chromosome
}
