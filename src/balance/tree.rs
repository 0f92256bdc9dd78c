//! Li and Lu's balancer: a binary tree of rectangles, cut by the last frame's weighted times.

use super::{
    Balancer, Member, Request,
    damper::Damper,
    evenness,
    partition::{Goal, SplitTree},
    smallest,
};
use crate::{
    timing::FrameTiming,
    view::{Rect, View},
};

/// Times that differ by less than this part of the longest count as balanced.
const TOLERANCE: f64 = 0.05;

pub struct TreeBalancer {
    weight: fn(&Member) -> f64,
    split: Option<TreeState>,
}

/// The regions of one set of GPUs in frames of one size.
struct TreeState {
    gpus: Vec<usize>,
    weights: Vec<f64>,
    partition: SplitTree,
    view: View,
    regions: Vec<Rect>,
    damper: Damper,
    was_unbalanced: bool,
}

impl TreeBalancer {
    pub fn weighted() -> Self {
        Self { weight: |member| member.weight, split: None }
    }

    pub fn unweighted() -> Self {
        Self { weight: |_| 1.0, split: None }
    }
}

impl Balancer for TreeBalancer {
    fn split(&mut self, &Request { view, members, .. }: &Request) -> Vec<Rect> {
        let gpus: Vec<usize> = members.iter().map(|member| member.gpu).collect();
        self.split.take_if(|split| split.gpus != gpus || split.view.size != view.size);
        let weights = || members.iter().map(self.weight).collect();
        let split = self.split.get_or_insert_with(|| TreeState::by_area(gpus, weights(), *view));
        split.view = *view;
        split.regions.clone()
    }

    fn observe(&mut self, timing: &FrameTiming, _: &[Member]) {
        if let Some(split) = &mut self.split {
            split.observe(timing);
        }
    }
}

impl TreeState {
    fn by_area(gpus: Vec<usize>, weights: Vec<f64>, view: View) -> Self {
        let mut partition = SplitTree::new(&weights);
        let regions = cut(&mut partition, &view, &weights, &|rect| rect.area() as f64);
        let damper = Damper::default();
        Self { gpus, weights, partition, view, regions, damper, was_unbalanced: false }
    }

    fn observe(&mut self, timing: &FrameTiming) {
        let drawn_by = |&gpu| timing.regions.iter().find(|region| region.gpu == gpu);
        let (regions, times): (Vec<Rect>, Vec<f64>) =
            self.gpus.iter().filter_map(drawn_by).map(|r| (r.region, r.busy_ms())).unzip();
        let comparable = timing.view.size == self.view.size
            && [regions.len(), timing.regions.len()] == [self.gpus.len(); 2];
        // With a still camera, a correction that is under way has to be measured before the next.
        let outdated = timing.view.camera == self.view.camera && regions != self.regions;
        if !comparable || outdated {
            return;
        }
        // A small imbalance may be noise, so it has to show twice.
        let unbalanced = evenness(&times) < 1.0 - TOLERANCE;
        let persists = std::mem::replace(&mut self.was_unbalanced, unbalanced) && unbalanced;
        if persists || lowers_variance(&times, &self.partition) {
            self.repartition(&regions, &times);
        }
    }

    fn repartition(&mut self, regions: &[Rect], times: &[f64]) {
        let loads: Vec<f64> = times.iter().zip(&self.weights).map(|(ms, w)| ms * w).collect();
        let shares = self.damper.step(&loads, &self.weights);
        let load = |rect: Rect| {
            let inside =
                |region: &Rect| region.intersect(rect).area() as f64 / region.area() as f64;
            regions.iter().zip(&loads).map(|(region, load)| load * inside(region)).sum()
        };
        self.regions = cut(&mut self.partition, &self.view, &shares, &load);
    }
}

/// Cuts across the longer side, which makes the shorter cut.
fn cut(tree: &mut SplitTree, view: &View, shares: &[f64], load: &dyn Fn(Rect) -> f64) -> Vec<Rect> {
    let length = |cut: Rect| f64::from(cut.width + cut.height);
    tree.split(view.size.rect(), &Goal { shares, load, price: Some(&length) })
}

/// The paper's test: whether halving the costliest leaf `a`, and merging the cheapest other
/// siblings `b` and `c`, would lower the variance of the times. It does when `a² > 4bc`.
fn lowers_variance(times: &[f64], partition: &SplitTree) -> bool {
    let costliest = times.iter().copied().fold(0.0, f64::max);
    let pairs = partition.sibling_pairs().into_iter().map(|pair| pair.map(|i| times[i]));
    let others = pairs.filter(|pair| !pair.contains(&costliest));
    costliest * costliest > 4.0 * smallest(others.map(|[b, c]| b * c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_variance_test_fires_past_twice_the_cheapest_pair() {
        let four = SplitTree::new(&[1.0; 4]);
        assert_eq!(four.sibling_pairs(), [[0, 2], [1, 3]]);
        assert!(lowers_variance(&[4.1, 1.0, 0.1, 4.0], &four));
        assert!(!lowers_variance(&[4.1, 1.1, 0.1, 4.0], &four));
        assert!(!lowers_variance(&[9.0, 1.0], &SplitTree::new(&[1.0; 2])));
    }
}
