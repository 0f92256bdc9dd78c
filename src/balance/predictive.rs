//! The default balancer: forecasts the next frame's cost map, and cuts it so that all GPUs finish
//! together.

use super::{
    Balancer, Member, Request,
    cost_map::CostMap,
    evenness,
    forecast::{CostSurvey, SEAM, first_guess},
    partition::{Goal, SplitTree},
    rate_filter::RateFilter,
    teams::finish_together_ms,
    tree::TreeBalancer,
    work::Tally,
};
use crate::{
    timing::FrameTiming,
    view::{Rect, View},
};

/// How many earlier frames are averaged into what is known of a moving view, and of a still one.
const MOVING_MEMORY: f64 = 4.0;
const STILL_MEMORY: f64 = 9.0;
/// With a still camera, regions move only to gain this much balance.
const WORTH_MOVING: f64 = 0.04;
/// Seams and fixed costs depend on the regions, so cutting is repeated up to this often.
const ROUNDS: usize = 5;
const BALANCED: f64 = 0.995;

#[derive(Default)]
pub struct Predictive {
    /// Each GPU has one, at its own index.
    filters: Vec<RateFilter>,
    survey: Option<CostSurvey>,
    last: Option<LastSplit>,
    /// Takes over while no work is counted, as there is then nothing to make a map of.
    by_times_alone: Option<TreeBalancer>,
}

struct LastSplit {
    gpus: Vec<usize>,
    partition: SplitTree,
    view: View,
    regions: Vec<Rect>,
}

impl Balancer for Predictive {
    fn split(&mut self, request: &Request) -> Vec<Rect> {
        let &Request { view, members, landmarks, .. } = request;
        if members.len() == 1 {
            return vec![view.size.rect()];
        }
        if let Some(tree) = &mut self.by_times_alone {
            return tree.split(request);
        }
        let map = match &self.survey {
            Some(survey) => survey.forecast(view, landmarks),
            None => first_guess(view, landmarks),
        };
        let carried = self.survey.as_ref().is_some_and(|survey| !survey.is_cut_to(view));
        let correction = |m: &Member| if carried { self.filters[m.gpu].correction() } else { 1.0 };
        let model =
            CostModel { request, map, corrections: members.iter().map(correction).collect() };

        let gpus: Vec<usize> = members.iter().map(|member| member.gpu).collect();
        let (mut partition, kept) = match self.last.take().filter(|last| last.gpus == gpus) {
            Some(last) => {
                (last.partition, shows_the_same(&last.view, view).then_some(last.regions))
            }
            None => (SplitTree::new(&members.iter().map(|m| m.weight).collect::<Vec<_>>()), None),
        };
        let (balance, best) = model.solve(&mut partition);
        let good_enough = |kept: &Vec<Rect>| evenness(&model.times(kept)) > balance - WORTH_MOVING;
        let regions = kept.filter(good_enough).unwrap_or(best);
        if carried {
            for (member, &region) in members.iter().zip(&regions) {
                self.filters[member.gpu].expect(view, region, model.load_ms(region));
            }
        }
        self.last = Some(LastSplit { gpus, partition, view: *view, regions: regions.clone() });
        regions
    }

    fn observe(&mut self, timing: &FrameTiming, gpus: &[Member]) {
        if timing.regions.iter().all(|region| region.work.is_empty()) {
            let tree = self.by_times_alone.get_or_insert_with(TreeBalancer::weighted);
            return tree.observe(timing, gpus);
        }
        self.by_times_alone = None;
        let memory = match &self.survey {
            Some(survey) if shows_the_same(&survey.view, &timing.view) => STILL_MEMORY,
            Some(survey) if !survey.is_cut_to(&timing.view) => MOVING_MEMORY,
            _ => 0.0,
        };
        self.filters.resize(gpus.len(), RateFilter::default());
        let tallies = timing.regions.iter().map(|region| {
            let measured = Tally::of(region, timing.view.size, timing.halo);
            let (filter, slowness) = (&mut self.filters[region.gpu], gpus[region.gpu].slowness);
            filter.observe(&timing.view, region.region, measured, slowness, memory)
        });
        self.survey = Some(CostSurvey::new(timing, &tallies.collect::<Vec<_>>()));
    }
}

fn shows_the_same(a: &View, b: &View) -> bool {
    (a.size, a.camera) == (b.size, b.camera)
}

/// Predicts each member's time for any region of one frame.
struct CostModel<'a> {
    request: &'a Request<'a>,
    map: CostMap,
    corrections: Vec<f64>,
}

impl CostModel<'_> {
    /// A region with its halo and seam.
    fn reach(&self, region: Rect) -> Rect {
        region.with_halo(self.request.halo + SEAM, self.request.view.size)
    }

    /// The cost of drawing a region on the fastest GPU.
    fn load_ms(&self, region: Rect) -> f64 {
        self.map.cost(self.reach(region))
    }

    fn times(&self, regions: &[Rect]) -> Vec<f64> {
        let members = self.request.members.iter().zip(&self.corrections);
        let time = |((member, correction), region): ((&Member, &f64), &Rect)| {
            member.fixed_ms + member.variable_ms(correction * self.load_ms(*region), region.area())
        };
        members.zip(regions).map(time).collect()
    }

    /// Returns the predicted balance of the best regions found, and those regions.
    fn solve(&self, partition: &mut SplitTree) -> (f64, Vec<Rect>) {
        let (members, frame) = (self.request.members, self.request.view.size.rect());
        // Copies make even empty pixels cost something, so shares are cut with them counted.
        let copy = members.iter().map(|m| m.copy_ms_per_pixel / m.slowness).sum::<f64>();
        let copy = copy / members.len() as f64;
        let load = |rect: Rect| self.map.cost(rect) + copy * rect.area() as f64;
        // A cut costs the load on its seam. It also pays for its length at the frame's mean load,
        // or it would turn for every passing gap.
        let mean = self.map.cost(frame) / frame.area() as f64;
        let seam = |cut: Rect| self.load_ms(cut) + mean * self.reach(cut).area() as f64;

        // This estimates each member's time for the whole frame from the cost of its own region.
        let mut whole_ms: Vec<f64> =
            members.iter().map(|m| m.variable_ms(self.map.cost(frame), frame.area())).collect();
        let mut best = (f64::NEG_INFINITY, Vec::new());
        for round in 0..ROUNDS {
            let costs = || members.iter().zip(&whole_ms).map(|(m, &whole)| (m.fixed_ms, whole));
            let finish = finish_together_ms(costs());
            let shares: Vec<f64> =
                costs().map(|(fixed, whole)| ((finish - fixed) / whole).max(1e-6)).collect();
            let price: Option<&dyn Fn(Rect) -> f64> = if round == 0 { Some(&seam) } else { None };
            let regions = partition.split(frame, &Goal { shares: &shares, load: &load, price });
            let times = self.times(&regions);
            for (i, member) in members.iter().enumerate() {
                whole_ms[i] = (times[i] - member.fixed_ms) / shares[i];
            }
            if round == 0 || evenness(&times) > best.0 {
                best = (evenness(&times), regions);
            }
            if best.0 > BALANCED {
                break;
            }
        }
        best
    }
}
