//! A random forest of regression trees, grown from histograms of binned settings.
//!
//! Each tree learns from a random half of the rows, so every row is held out of about half of the
//! trees, and those alone ever predict it.

use fastrand::Rng;
use rayon::prelude::*;

use super::Samples;

/// One for each bit of a row's mask.
const TREES: usize = u64::BITS as usize;
const MIN_LEAF_ROWS: usize = 4;
const MAX_DEPTH: usize = 32;
/// The most rows that one tree learns from.
const MAX_TREE_ROWS: usize = 100_000;

pub(super) struct Forest {
    pub trees: Vec<RegressionTree>,
    /// For each row, a bit for each tree that never saw it.
    pub held_out: Vec<u64>,
    /// The times as the trees learnt them, in units of `scale`.
    pub targets: Vec<f32>,
    pub scale: f64,
}

impl Forest {
    pub fn grow(samples: &Samples, rng: &mut Rng) -> Self {
        let (targets, scale) = standardize(&samples.times);
        let held_out: Vec<u64> = targets.iter().map(|_| rng.u64(1..u64::MAX)).collect();
        let rngs: Vec<Rng> = (0..TREES).map(|_| rng.fork()).collect();
        let grow = |(tree, mut rng): (usize, Rng)| {
            let seen = (0..targets.len()).filter(|&row| held_out[row] >> tree & 1 == 0);
            let mut rows: Vec<_> = seen.map(|row| (row as u32, targets[row])).collect();
            let kept = rows.len().min(MAX_TREE_ROWS);
            if kept < rows.len() {
                rng.shuffle(&mut rows);
            }
            let order = (0..samples.settings.len()).collect();
            let mut grower =
                Grower { samples, rng, order, bins: [(0.0, 0); 256], nodes: Vec::new() };
            grower.grow(&mut rows[..kept], 0);
            RegressionTree(grower.nodes)
        };
        let trees = rngs.into_par_iter().enumerate().map(grow).collect();
        Self { trees, held_out, targets, scale }
    }
}

/// Maps times onto 0 to 1, so that no unit overflows, and returns their range.
fn standardize(times: &[f64]) -> (Vec<f32>, f64) {
    let low = times.iter().copied().fold(f64::INFINITY, f64::min);
    let high = times.iter().copied().fold(low, f64::max);
    let scale = (high - low).clamp(f64::MIN_POSITIVE, f64::MAX);
    (times.iter().map(|time| ((time - low) / scale).min(1.0) as f32).collect(), scale)
}

/// Nodes in depth-first order: a fork's lower child follows it.
pub(super) struct RegressionTree(Vec<RegressionNode>);

#[derive(Clone, Copy)]
enum RegressionNode {
    Leaf(f32),
    Fork { setting: u8, after: u8, upper: u32 },
}

impl RegressionTree {
    pub fn predict(&self, row: &[u8]) -> f32 {
        let mut sum = [0.0];
        self.add_predictions(0, row, 0, &row[..1], &mut sum);
        sum[0]
    }

    /// Adds to `sums` what is predicted for `row` with the `varied` setting in each of the sorted
    /// `bins`. They descend together until a fork parts them.
    pub fn add_predictions(
        &self,
        mut node: usize,
        row: &[u8],
        varied: usize,
        mut bins: &[u8],
        mut sums: &mut [f32],
    ) {
        loop {
            let (setting, after, upper) = match self.0[node] {
                RegressionNode::Leaf(value) => {
                    return sums.iter_mut().for_each(|sum| *sum += value);
                }
                RegressionNode::Fork { setting, after, upper } => {
                    (setting as usize, after, upper as usize)
                }
            };
            if setting == varied && bins[0] <= after && after < bins[bins.len() - 1] {
                let count = bins.partition_point(|&bin| bin <= after);
                let (lower_sums, upper_sums) = sums.split_at_mut(count);
                self.add_predictions(node + 1, row, varied, &bins[..count], lower_sums);
                (bins, sums) = (&bins[count..], upper_sums);
            }
            let bin = if setting == varied { bins[0] } else { row[setting] };
            node = if bin <= after { node + 1 } else { upper };
        }
    }
}

struct Grower<'a> {
    samples: &'a Samples,
    rng: Rng,
    /// The settings, shuffled afresh at each node.
    order: Vec<usize>,
    /// The sum and count of the targets in each bin; all zero between uses.
    bins: [(f64, u32); 256],
    nodes: Vec<RegressionNode>,
}

impl Grower<'_> {
    /// `rows` pairs each row's index with its target.
    fn grow(&mut self, rows: &mut [(u32, f32)], depth: usize) {
        let sum: f64 = rows.iter().map(|&(_, target)| f64::from(target)).sum();
        let index = self.nodes.len();
        self.nodes.push(RegressionNode::Leaf((sum / rows.len().max(1) as f64) as f32));
        if rows.len() < 2 * MIN_LEAF_ROWS || depth == MAX_DEPTH {
            return;
        }
        // Trying most settings keeps steps sharp; skipping some keeps the trees unlike each other.
        self.rng.shuffle(&mut self.order);
        let (mut best_gain, mut best) = (0.0, None);
        for tried in 0..(self.order.len() * 3).div_ceil(4) {
            let setting = self.order[tried];
            let (gain, after) = self.best_cut(setting, rows, sum);
            if gain > best_gain {
                (best_gain, best) = (gain, Some((setting, after)));
            }
        }
        let Some((setting, after)) = best else { return };

        let (bins, mut lower) = (&self.samples.settings[setting].rows, 0);
        for next in 0..rows.len() {
            let is_lower = bins[rows[next].0 as usize] <= after;
            rows.swap(lower, next);
            lower += usize::from(is_lower);
        }
        self.grow(&mut rows[..lower], depth + 1);
        let upper = self.nodes.len() as u32;
        self.nodes[index] = RegressionNode::Fork { setting: setting as u8, after, upper };
        self.grow(&mut rows[lower..], depth + 1);
    }

    /// The greatest fall in squared error from one cut on a setting, and the bin it comes after.
    fn best_cut(&mut self, setting: usize, rows: &[(u32, f32)], sum: f64) -> (f64, u8) {
        // Most nodes are small, so only the bins that they fill are visited.
        let (bins, mut filled) = (&self.samples.settings[setting].rows, [0u64; 4]);
        for &(row, target) in rows {
            let bin = usize::from(bins[row as usize]);
            self.bins[bin].0 += f64::from(target);
            self.bins[bin].1 += 1;
            filled[bin / 64] |= 1 << (bin % 64);
        }
        let mean = sum / rows.len() as f64;
        let (mut lower_sum, mut lower, mut previous, mut best) = (0.0, 0, 0, (0.0, 0));
        for (word, mut bits) in filled.into_iter().enumerate() {
            while bits != 0 {
                let bin = word * 64 + bits.trailing_zeros() as usize;
                bits &= bits - 1;
                let upper = rows.len() - lower;
                if lower.min(upper) >= MIN_LEAF_ROWS {
                    let excess: f64 = lower_sum - mean * lower as f64;
                    let gain = excess * excess / (lower * upper) as f64;
                    if gain > best.0 {
                        best = (gain, usize::midpoint(previous, bin - 1) as u8);
                    }
                }
                let (bin_sum, count) = std::mem::take(&mut self.bins[bin]);
                (lower_sum, lower, previous) = (lower_sum + bin_sum, lower + count as usize, bin);
            }
        }
        best
    }
}
