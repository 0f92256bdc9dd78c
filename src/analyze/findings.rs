//! What an analysis found, as data and in words.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::{Accuracy, Conclusion, Generation, Partition, Samples, samples::rounded};
use crate::timing::median;

/// All that was learnt from some samples. It displays as findings in words.
pub struct Analysis<'a> {
    pub samples: &'a Samples,
    pub accuracy: Accuracy,
    /// The fitter of the two searches' partitions.
    pub partition: Partition,
    pub greedy_fitness: f64,
    /// Empty if the forest predicts too poorly for a search to mean anything.
    pub generations: Vec<Generation>,
}

/// What `--json` prints.
#[derive(Debug, PartialEq, Serialize)]
pub struct AnalysisSummary<'a> {
    pub target: &'a str,
    pub samples: usize,
    pub held_out: Accuracy,
    pub fitness: f64,
    pub greedy_fitness: f64,
    pub regions: Vec<Finding<'a>>,
    pub generations: &'a [Generation],
    pub notes: &'a [String],
}

/// One region of the partition.
#[derive(Debug, PartialEq, Serialize)]
pub struct Finding<'a> {
    /// The least and greatest value of each numeric column that bounds the region.
    #[serde(rename = "where")]
    pub ranges: BTreeMap<&'a str, [f64; 2]>,
    /// The text that each column which bounds the region may hold, with `""` for an empty cell.
    #[serde(rename = "where_text")]
    pub texts: BTreeMap<&'a str, Vec<&'a str>>,
    pub samples: usize,
    /// Of the target.
    pub median: f64,
    /// The more important first.
    pub bottlenecks: Vec<&'a str>,
    /// Each setting's importance over the greatest.
    pub importances: BTreeMap<&'a str, f64>,
    #[serde(rename = "finding")]
    pub sentence: String,
}

impl<'a> Finding<'a> {
    pub(super) fn new(samples: &'a Samples, part: &Partition) -> Self {
        let spans = samples.settings.iter().zip(part.region.0.iter().copied());
        let bounds: Vec<_> =
            spans.filter(|(setting, span)| *span != setting.whole_span()).collect();
        let (mut ranges, mut texts, mut conditions) =
            (BTreeMap::new(), BTreeMap::new(), Vec::new());
        for &(setting, span) in &bounds {
            let name = setting.name.as_str();
            ranges.extend(setting.range(span).map(|range| (name, range)));
            texts.extend(Some((name, setting.texts(span))).filter(|(_, texts)| !texts.is_empty()));
            conditions.push(setting.condition(span));
        }
        let is_inside =
            |&row: &usize| bounds.iter().all(|(one, span)| span.contains(one.rows[row]));
        let rows = (0..samples.times.len()).filter(is_inside);
        let times: Vec<f64> = rows.map(|row| samples.times[row]).collect();

        let ranked = ranking(samples, part);
        let bottlenecks = match &part.appraisal.verdict {
            Conclusion::Bottleneck(settings) => &ranked[..settings.len()],
            _ => &[],
        };
        let place = match conditions.is_empty() {
            true => "Across all samples".to_owned(),
            false => format!("Where {}", conditions.join(" and ")),
        };
        Self {
            ranges,
            texts,
            samples: times.len(),
            median: median(times),
            bottlenecks: bottlenecks.iter().map(|(name, _)| *name).collect(),
            importances: ranked.iter().copied().collect(),
            sentence: format!("{place}, {}.", verdict_in_words(samples, part)),
        }
    }
}

/// The settings' names and importances, from the greatest down.
pub(super) fn ranking<'a>(samples: &'a Samples, part: &Partition) -> Vec<(&'a str, f64)> {
    let names = samples.settings.iter().map(|setting| setting.name.as_str());
    let mut ranked: Vec<_> = names.zip(part.appraisal.importances.iter().copied()).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}

pub(super) fn verdict_in_words(samples: &Samples, part: &Partition) -> String {
    let raised =
        ranking(samples, part).into_iter().filter(|(_, importance)| *importance > 1.0 / 3.0);
    let names: Vec<&str> = raised.map(|(name, _)| name).collect();
    match &part.appraisal.verdict {
        Conclusion::Bottleneck(_) if names.len() == 1 => format!("the bottleneck is {}", names[0]),
        Conclusion::Bottleneck(_) => format!("the bottlenecks are {}", names.join(" and ")),
        Conclusion::Shared => {
            format!("no setting stands out; the cost is shared by {}", names.join(", "))
        }
        Conclusion::Flat => format!("no other setting moves {} much", samples.target),
        Conclusion::Unclear => "the data supports no finding".to_owned(),
    }
}

impl Analysis<'_> {
    pub fn summary(&self) -> AnalysisSummary<'_> {
        let leaves = self.partition.leaves().into_iter();
        AnalysisSummary {
            target: &self.samples.target,
            samples: self.samples.times.len(),
            held_out: self.accuracy,
            fitness: self.partition.fitness,
            greedy_fitness: self.greedy_fitness,
            regions: leaves.map(|leaf| Finding::new(self.samples, leaf)).collect(),
            generations: &self.generations,
            notes: &self.samples.notes,
        }
    }

    /// How far the findings can be trusted.
    pub(super) fn accuracy_in_words(&self) -> String {
        let (Accuracy { rmse, r_squared }, target) = (self.accuracy, &self.samples.target);
        let mut words = format!(
            "On held-out rows the forest explains {:.0}% of the variance in {target}, \
             with an error of {} (root mean square).",
            100.0 * r_squared.max(0.0),
            rounded(rmse)
        );
        if !self.accuracy.supports_findings() {
            words += " That is too little: record more rows, or vary the settings more widely.";
        }
        words
    }
}

impl fmt::Display for Analysis<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let AnalysisSummary { target, samples, fitness, greedy_fitness, regions, .. } =
            self.summary();
        for Finding { sentence, samples: inside, median, .. } in regions {
            writeln!(out, "{sentence}")?;
            writeln!(out, "  {inside} of {samples} rows, median {target} {}", rounded(median))?;
        }
        writeln!(out, "\n{}", self.accuracy_in_words())?;
        if let generations @ 1.. = self.generations.len() {
            write!(
                out,
                "The partition's fitness is {fitness:.3} after {generations} generations; "
            )?;
            writeln!(out, "greedy splitting reaches {greedy_fitness:.3}.")?;
        }
        Ok(())
    }
}
