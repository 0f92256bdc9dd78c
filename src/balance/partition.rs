//! Cuts a frame into rectangles by a binary tree, so that each holds a given share of a load.

use crate::view::Rect;

/// A cut turns only when the other direction costs less than this part of its own. Turning moves
/// every region below it, and with them all that their timings taught.
const TURN_BELOW: f64 = 0.7;

/// A binary tree whose leaves are a team's members, by their position in the team.
pub struct SplitTree {
    members: Vec<usize>,
    halves: Option<Box<[Self; 2]>>,
    /// The axis along which the halves follow each other: 0 for x, 1 for y.
    axis: Option<usize>,
}

/// The load that a [`SplitTree`] divides, and the shares to divide it into.
pub struct Goal<'a> {
    /// Each member's part of the load, in any unit.
    pub shares: &'a [f64],
    pub load: &'a dyn Fn(Rect) -> f64,
    /// The cost of a cut, given as an empty rectangle. Without it, cuts keep their directions.
    pub price: Option<&'a dyn Fn(Rect) -> f64>,
}

impl SplitTree {
    /// Divides the members again and again into two sets of nearly equal weight.
    pub fn new(weights: &[f64]) -> Self {
        Self::over((0..weights.len()).collect(), weights)
    }

    fn over(members: Vec<usize>, weights: &[f64]) -> Self {
        let divide = || halve(&members, |&i| weights[i]).map(|half| Self::over(half, weights));
        Self { halves: (members.len() > 1).then(|| Box::new(divide())), members, axis: None }
    }

    /// The pairs of members whose regions one cut separates.
    pub fn sibling_pairs(&self) -> Vec<[usize; 2]> {
        match self.members[..] {
            [a, b] => vec![[a, b]],
            _ => self.halves.iter().flat_map(|h| h.iter()).flat_map(Self::sibling_pairs).collect(),
        }
    }

    /// A region for each member. `frame` must have at least as many rows as there are members.
    pub fn split(&mut self, frame: Rect, goal: &Goal) -> Vec<Rect> {
        let mut regions = vec![Rect::default(); self.members.len()];
        self.split_into(frame, goal, &mut regions);
        regions
    }

    fn split_into(&mut self, rect: Rect, goal: &Goal, regions: &mut [Rect]) {
        let Some(halves) = &mut self.halves else {
            return regions[self.members[0]] = rect;
        };
        let [first, second] =
            halves.each_ref().map(|half| half.members.iter().map(|&i| goal.shares[i]).sum::<f64>());
        let wanted = (goal.load)(rect) * first / (first + second);
        // Each half keeps a row for every member, so that it can always be cut further.
        let rows = halves.each_ref().map(|half| half.members.len() as u32);
        let cut_along = |axis| {
            let (low, high) = [(1, rect.width - 1), (rows[0], rect.height - rows[1])][axis];
            let excess = |at| (goal.load)(sides(rect, axis, at)[0]) - wanted;
            sides(rect, axis, nearest_zero(low, high, excess))
        };
        let (axis, sides) = match (goal.price, self.axis) {
            _ if rect.width < 2 => (1, cut_along(1)),
            (Some(price), kept) => {
                let cuts = [0, 1].map(cut_along);
                let prices = [0, 1].map(|axis| {
                    let discount = if kept == Some(axis) { TURN_BELOW } else { 1.0 };
                    discount * price(cuts[axis][0].intersect(cuts[axis][1]))
                });
                let axis = usize::from(prices[1] <= prices[0]);
                (axis, cuts[axis])
            }
            (None, kept) => (kept.unwrap_or(1), cut_along(kept.unwrap_or(1))),
        };
        self.axis = Some(axis);
        for (half, side) in halves.iter_mut().zip(sides) {
            half.split_into(side, goal, regions);
        }
    }
}

/// Two sets of nearly equal weight: from the heaviest down, each item joins the lighter set.
pub fn halve<T: Copy>(items: &[T], weight: impl Fn(&T) -> f64) -> [Vec<T>; 2] {
    let mut items = items.to_vec();
    items.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let (mut sets, mut weights) = ([Vec::new(), Vec::new()], [0.0; 2]);
    for item in items {
        let lighter = usize::from(weights[1] < weights[0]);
        weights[lighter] += weight(&item);
        sets[lighter].push(item);
    }
    sets
}

/// The two sides of a cut `at` pixels into `rect`.
fn sides(rect: Rect, axis: usize, at: u32) -> [Rect; 2] {
    let (start, end) = ([rect.x, rect.y], [rect.right(), rect.bottom()]);
    let (mut first_end, mut second_start) = (end, start);
    second_start[axis] += at;
    first_end[axis] = second_start[axis];
    [Rect::between(start, first_end), Rect::between(second_start, end)]
}

/// Finds the point in `low..=high` where a rising function is closest to zero.
fn nearest_zero(mut low: u32, mut high: u32, f: impl Fn(u32) -> f64) -> u32 {
    let (mut below, mut above) = (f(low), f(high));
    // Interpolation is quick where the load is smooth; bisection in between bounds the worst case.
    let mut interpolate = true;
    while high - low > 1 && below < 0.0 && above > 0.0 {
        let part = if interpolate { below / (below - above) } else { 0.5 };
        let at = low + ((f64::from(high - low) * part) as u32).clamp(1, high - low - 1);
        match f(at) {
            value if value < 0.0 => (low, below) = (at, value),
            value => (high, above) = (at, value),
        }
        interpolate = !interpolate;
    }
    if -below < above { low } else { high }
}
