//! Judges a region: whether it has a bottleneck, and what it adds to a partition's fitness.

use std::{
    collections::HashMap,
    str::FromStr,
    sync::{Arc, Mutex},
};

use anyhow::{Context, Result, ensure};

use super::{
    Samples,
    losses::{Importance, Losses},
    region::{Region, RegionCut},
    samples::MIN_ROWS,
};

/// The least share of the rows in a region.
const MIN_SHARE: f64 = 0.03;
/// A region with less than this share of the rows loses fitness for its size.
const SMALL_SHARE: f64 = 0.1;
/// How many standard errors above zero an importance must be. The searches try thousands of
/// regions, so the usual two would find something in any noise.
const SIGNIFICANCE: f64 = 4.0;
/// The share of the whole table's importance that is too little to matter.
const NEGLIGIBLE: f64 = 0.02;

/// How much each term of the fitness counts. Every term is 1 at best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Weights {
    /// Few settings on top, and many at the bottom.
    pub focus: f64,
    /// A wide gap below the leading one or two.
    pub gap: f64,
    /// Regions that are neither small nor many.
    pub size: f64,
    /// Steps in the time that fall between regions, not inside them.
    pub steps: f64,
}

impl Default for Weights {
    fn default() -> Self {
        Self { focus: 0.3, gap: 0.3, size: 0.2, steps: 0.2 }
    }
}

impl FromStr for Weights {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = |part: &str| part.trim().parse().ok().filter(|w| (0.0..=1e6).contains(w));
        let parts: Option<Vec<f64>> = text.split(',').map(parse).collect();
        let parts: [f64; 4] = parts
            .and_then(|parts| parts.try_into().ok())
            .context("expected four numbers from 0 to a million, such as 3,3,2,2")?;
        let total: f64 = parts.iter().sum();
        ensure!(total > 0.0, "at least one weight must be above zero");
        let [focus, gap, size, steps] = parts.map(|part| part / total);
        Ok(Self { focus, gap, size, steps })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Conclusion {
    /// One or two settings, by index, stand far above the rest.
    Bottleneck(Vec<usize>),
    /// Settings matter, but none stands out.
    Shared,
    /// No setting moves the time.
    Flat,
    /// The rows are too few or too noisy to tell.
    Unclear,
}

#[derive(Debug)]
pub struct Appraisal {
    pub verdict: Conclusion,
    /// Each setting's importance over the greatest.
    pub importances: Vec<f64>,
    /// The region's share of the rows.
    pub share: f64,
    /// What the region adds to a partition's fitness.
    pub fitness: f64,
}

pub(super) struct Judge<'a> {
    pub whole: Region,
    losses: &'a Losses,
    weights: Weights,
    whole_importance: f64,
    /// Related partitions have most regions in common. `None` marks one that is too small.
    known: Mutex<HashMap<Region, Option<Arc<Appraisal>>>>,
}

/// A region that is large enough to judge.
#[derive(Clone, Debug)]
pub(super) struct Judged {
    pub region: Region,
    pub appraisal: Arc<Appraisal>,
}

impl<'a> Judge<'a> {
    pub fn new(samples: &Samples, losses: &'a Losses, weights: Weights) -> Self {
        let whole = Region(samples.settings.iter().map(|setting| setting.whole_span()).collect());
        let importances = losses.importances(&whole, &losses.probes_in(&whole));
        let total: f64 = importances.iter().map(|importance| importance.mean).sum();
        let whole_importance = total.max(f64::MIN_POSITIVE);
        Self { whole, losses, weights, whole_importance, known: Mutex::default() }
    }

    pub fn root(&self) -> Judged {
        self.judge(self.whole.clone()).expect("samples have rows enough for one region")
    }

    /// Each side of a cut that is large enough.
    pub fn sides(&self, region: &Region, cut: RegionCut) -> [Option<Judged>; 2] {
        region.sides(cut).map(|side| self.judge(side?))
    }

    /// Both sides of a cut, unless either is too small.
    pub fn split(&self, region: &Region, cut: RegionCut) -> Option<[Judged; 2]> {
        let [lower, upper] = self.sides(region, cut);
        Some([lower?, upper?])
    }

    fn judge(&self, region: Region) -> Option<Judged> {
        let known = self.known.lock().unwrap().get(&region).cloned();
        let appraisal = known.unwrap_or_else(|| {
            let appraisal = self.appraise(&region).map(Arc::new);
            self.known.lock().unwrap().insert(region.clone(), appraisal.clone());
            appraisal
        })?;
        Some(Judged { region, appraisal })
    }

    fn appraise(&self, region: &Region) -> Option<Appraisal> {
        let probes = self.losses.probes_in(region);
        let share = probes.len() as f64 / self.losses.probe_count as f64;
        if probes.len() < MIN_ROWS || share < MIN_SHARE {
            return None;
        }
        let measured = self.losses.importances(region, &probes);
        let means = || measured.iter().map(|importance| importance.mean);
        let greatest = means().fold(f64::MIN_POSITIVE, f64::max);
        let importances: Vec<f64> = means().map(|mean| mean / greatest).collect();
        let verdict = self.verdict(&measured, &importances);

        let Weights { focus, gap, size, steps } = self.weights;
        // Importance is scaled to a setting's whole range, so a cut lowers it only across a step.
        let smoothness = 1.0 - (0.5 * means().sum::<f64>() / self.whole_importance).min(1.0);
        let sharpness = || focus / importances.iter().sum::<f64>() + gap * widest_gap(&importances);
        let clarity = match verdict {
            Conclusion::Bottleneck(_) => sharpness() + steps * smoothness,
            // Still graded, so that the search can climb towards a bottleneck.
            Conclusion::Shared => 0.7 * (sharpness() + steps * smoothness),
            // A clear answer, but naming a setting is worth a little more.
            Conclusion::Flat => 0.9 * (focus + gap) + steps * smoothness,
            Conclusion::Unclear => 0.0,
        };
        let fitness = share * clarity + size * (share - SMALL_SHARE);
        Some(Appraisal { verdict, importances, share, fitness })
    }

    fn verdict(&self, measured: &[Importance], relative: &[f64]) -> Conclusion {
        if !self.losses.accuracy.supports_findings() {
            return Conclusion::Unclear;
        }
        let negligible = NEGLIGIBLE * self.whole_importance;
        let is_sure = |each: &Importance| each.mean > SIGNIFICANCE * each.standard_error;
        let is_slight = |each: &Importance| each.mean + 2.0 * each.standard_error < negligible;
        let mut top =
            measured.iter().zip(relative).filter(|(_, relative)| in_top_third(**relative));
        if top.clone().count() > 0 && top.all(|(each, _)| is_sure(each)) {
            thirds_rule(relative).map_or(Conclusion::Shared, Conclusion::Bottleneck)
        } else if measured.iter().all(is_slight) {
            Conclusion::Flat
        } else {
            Conclusion::Unclear
        }
    }
}

fn in_top_third(importance: f64) -> bool {
    importance > 2.0 / 3.0
}

/// The settings in the top third, if there are at most two and all others are in the bottom third.
fn thirds_rule(importances: &[f64]) -> Option<Vec<usize>> {
    let raised: Vec<usize> =
        (0..importances.len()).filter(|&i| importances[i] > 1.0 / 3.0).collect();
    (raised.len() <= 2 && raised.iter().all(|&i| in_top_third(importances[i]))).then_some(raised)
}

/// How far the leading one or two settings stand above the next.
fn widest_gap(importances: &[f64]) -> f64 {
    let mut sorted = [importances, &[0.0; 2]].concat();
    sorted.sort_unstable_by(|a, b| b.total_cmp(a));
    (sorted[0] - sorted[1]).max(sorted[1] - sorted[2])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bottleneck_needs_an_empty_middle_third() {
        assert_eq!(thirds_rule(&[0.3, 1.0, 0.0]), Some(vec![1]));
        assert_eq!(thirds_rule(&[0.7, 1.0, 0.3]), Some(vec![0, 1]));
        assert_eq!(thirds_rule(&[0.5, 1.0, 0.0]), None);
        assert_eq!(thirds_rule(&[0.7, 1.0, 0.9]), None);
    }

    #[test]
    fn weights_are_four_shares() {
        assert_eq!("3, 3,2,2".parse::<Weights>().unwrap(), Weights::default());
        for text in ["1,1,1", "0,0,0,0", "1,1,1,-1", "1,1,1,nan"] {
            assert!(text.parse::<Weights>().is_err(), "{text}");
        }
    }
}
