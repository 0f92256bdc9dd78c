//! Which GPUs are worth using, and which of them work together.

use super::{
    Member, Mode, Strategy,
    estimates::{FrameLoad, GpuEstimates},
    partition::halve,
    smallest,
};

/// A GPU that adds less than this part of what its average team-mate does is rested: one
/// misjudged region would lose more than it gains.
const LEAST_HELP: f64 = 0.1;
/// Frames are shown in order, so a team more than this many times slower holds the others up.
const SLOWEST_TURN: f64 = 3.5;
/// A GPU must be this much better than the limit to return, so that none comes and goes.
const MARGIN: f64 = 1.3;
/// A resting GPU is not measured, so it is tried again once the load has grown by this factor.
const RETRY_AT_GROWTH: f64 = 3.0;
/// It is also tried again once the others have worked this many times its own frame time.
const RETRY_AFTER_FRAMES: f64 = 1000.0;

/// The time at which GPUs finish if they share a frame ideally. Each item of `costs` is one GPU's
/// fixed cost, and its time for all the rest of the frame.
pub fn finish_together_ms(costs: impl Iterator<Item = (f64, f64)>) -> f64 {
    let (work, rate) = costs.fold((1.0, 0.0), |(work, rate), (fixed, whole)| {
        (work + fixed / whole, rate + 1.0 / whole)
    });
    work / rate
}

/// The time that a team should take for a frame.
pub fn frame_ms(team: &[Member], strategy: Strategy, load: FrameLoad) -> f64 {
    let costs = || team.iter().map(|m| (m.fixed_ms, m.variable_ms(load.ms, load.pixels)));
    // With even bands the slowest member sets the time; otherwise the largest fixed cost may.
    let least_share = if strategy == Strategy::Even { 1.0 / team.len() as f64 } else { 0.0 };
    let each = costs().map(|(fixed, whole)| fixed + least_share * whole);
    each.fold(finish_together_ms(costs()), f64::max)
}

#[derive(Clone, Copy)]
struct Rest {
    load_ms: f64,
    others_worked_ms: f64,
}

/// Groups the GPUs into teams, and rests those that would slow the frame.
pub struct TeamPlanner {
    pub mode: Mode,
    pub strategy: Strategy,
    may_rest: bool,
    /// Each GPU has an entry, which is `Some` while it rests.
    rests: Vec<Option<Rest>>,
}

impl TeamPlanner {
    pub fn new(gpu_count: usize, mode: Mode, strategy: Strategy, may_rest: bool) -> Self {
        Self { mode, strategy, may_rest, rests: vec![None; gpu_count] }
    }

    pub fn teams(&self, estimates: &GpuEstimates) -> Vec<Vec<Member>> {
        let awake = self.awake(estimates);
        match self.mode {
            Mode::Single => vec![vec![estimates.gpus[0]]],
            Mode::Afr => awake.into_iter().map(|member| vec![member]).collect(),
            Mode::Hybrid if awake.len() > 1 => {
                let teams = halve(&awake, |member| 1.0 / member.slowness);
                let [a, b] =
                    teams.each_ref().map(|team| frame_ms(team, self.strategy, estimates.load));
                if a.max(b) > SLOWEST_TURN * a.min(b) { vec![awake] } else { teams.into() }
            }
            Mode::Sfr | Mode::Hybrid => vec![awake],
        }
    }

    /// Rests the GPUs that do not help and recalls those that might, after a frame of `frame_ms`.
    /// Tells whether any changed.
    pub fn review(&mut self, estimates: &mut GpuEstimates, frame_ms: f64) -> bool {
        if !self.may_rest || self.mode == Mode::Single {
            return false;
        }
        let mut changed = false;
        for gpu in 0..self.rests.len() {
            let Some(rest) = &mut self.rests[gpu] else { continue };
            rest.others_worked_ms += frame_ms;
            let alone_ms = self::frame_ms(&[estimates.gpus[gpu]], self.strategy, estimates.load);
            let retry = estimates.load.ms > RETRY_AT_GROWTH * rest.load_ms
                || rest.others_worked_ms > RETRY_AFTER_FRAMES * alone_ms;
            if retry || self.worth(gpu, estimates) > MARGIN {
                estimates.reconsider(gpu);
                (self.rests[gpu], changed) = (None, true);
            }
        }
        while let Some(gpu) = self.least_useful(estimates) {
            let rest = Rest { load_ms: estimates.load.ms, others_worked_ms: 0.0 };
            (self.rests[gpu], changed) = (Some(rest), true);
        }
        changed
    }

    pub fn resting(&self, estimates: &GpuEstimates) -> Vec<(usize, String)> {
        let resting = estimates.gpus.iter().filter(|member| self.rests[member.gpu].is_some());
        let shown = resting.filter(|_| self.mode != Mode::Single);
        shown.map(|member| (member.gpu, reason(member, estimates))).collect()
    }

    fn awake(&self, estimates: &GpuEstimates) -> Vec<Member> {
        estimates.gpus.iter().copied().filter(|member| self.rests[member.gpu].is_none()).collect()
    }

    /// Judging waits until every GPU at work has been measured, since they are judged together.
    fn least_useful(&self, estimates: &GpuEstimates) -> Option<usize> {
        let awake = self.awake(estimates);
        if awake.len() < 2 || !awake.iter().all(|member| estimates.is_settled(member.gpu)) {
            return None;
        }
        // In a tie the last GPU rests, because the primary needs no copy of its pixels.
        let worths =
            awake.iter().rev().map(|member| (member.gpu, self.worth(member.gpu, estimates)));
        worths.filter(|(_, worth)| *worth < 1.0).min_by(|a, b| a.1.total_cmp(&b.1)).map(|w| w.0)
    }

    /// Measures how much a GPU helps the others that are working. At 1 it is just worth using.
    fn worth(&self, gpu: usize, estimates: &GpuEstimates) -> f64 {
        let ms = |team: &[Member]| frame_ms(team, self.strategy, estimates.load);
        let mut team = self.awake(estimates);
        team.retain(|member| member.gpu != gpu);
        if self.mode == Mode::Afr {
            return SLOWEST_TURN * smallest(team.chunks(1).map(ms)) / ms(&[estimates.gpus[gpu]]);
        }
        let (without, others) = (ms(&team), team.len() as f64);
        team.push(estimates.gpus[gpu]);
        (without / ms(&team) - 1.0) * others / LEAST_HELP
    }
}

/// Names the largest of a resting GPU's costs.
fn reason(member: &Member, estimates: &GpuEstimates) -> String {
    let slowness = member.slowness / smallest(estimates.gpus.iter().map(|other| other.slowness));
    let copy_ms = member.variable_ms(0.0, estimates.load.pixels);
    if slowness > 2.0 {
        format!("It draws {slowness:.0} times slower than the fastest GPU, and would delay frames.")
    } else if copy_ms > member.fixed_ms {
        format!("The frame is too light to share: copying it from this GPU takes {copy_ms:.2} ms.")
    } else {
        let ms = member.fixed_ms;
        format!("The frame is too light to share: any part of it costs this GPU {ms:.2} ms.")
    }
}
