//! The analysis as one HTML page, with no scripts and nothing to fetch.

mod curve;

use std::fmt::{self, Display, Formatter};

use super::{
    Analysis, Conclusion, Finding, Partition,
    findings::{ranking, verdict_in_words},
    samples::rounded,
};

/// How many settings get a bar in each region.
const BARS: usize = 6;

impl Analysis<'_> {
    /// `source` names the file that was analysed.
    pub fn to_html(&self, source: &str) -> String {
        Page { analysis: self, source }.to_string()
    }
}

/// Displays users' text so that it stays text, in an element or a quoted attribute.
struct Text<'a>(&'a str);

impl Display for Text<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|letter| match letter {
            '&' | '<' | '>' | '"' | '\'' => write!(out, "&#{};", u32::from(letter)),
            _ => write!(out, "{letter}"),
        })
    }
}

struct Page<'a> {
    analysis: &'a Analysis<'a>,
    source: &'a str,
}

impl Display for Page<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Analysis { samples, partition, generations, greedy_fitness, .. } = self.analysis;
        let (source, style) = (Text(self.source), include_str!("style.css"));
        writeln!(
            out,
            r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Bottlenecks in {source}</title>
<style>{style}</style>
<main>
<h1>Bottlenecks in {source}</h1>
<p class="aside">{}</p>"#,
            Text(&self.analysis.accuracy_in_words())
        )?;
        self.figures(out)?;

        writeln!(out, r#"<h2>Findings</h2><p class="aside">Each bar is a setting's importance."#)?;
        writeln!(out, "A bottleneck reaches the top third while the rest stay in the bottom.</p>")?;
        writeln!(out, r#"<div class="cards">"#)?;
        partition.leaves().into_iter().try_for_each(|leaf| self.card(out, leaf))?;
        writeln!(out, r#"</div><h2>Partition</h2><div class="card"><ul class="tree">"#)?;
        self.branch(out, partition, "all samples")?;
        writeln!(out, "</ul></div>")?;

        if !generations.is_empty() {
            writeln!(out, r#"<h2>Convergence</h2><div class="card">"#)?;
            curve::draw(out, generations, *greedy_fitness)?;
            writeln!(out, "</div>")?;
        }
        if !samples.notes.is_empty() {
            writeln!(out, r#"<h2>Notes on the file</h2><ul class="aside">"#)?;
            samples.notes.iter().try_for_each(|note| writeln!(out, "<li>{}</li>", Text(note)))?;
            writeln!(out, "</ul>")?;
        }
        writeln!(out, "</main></html>")
    }
}

impl Page<'_> {
    fn figures(&self, out: &mut Formatter) -> fmt::Result {
        let Analysis { samples, partition, accuracy, greedy_fitness, .. } = self.analysis;
        writeln!(out, "<dl>")?;
        for (label, value) in [
            ("rows", samples.times.len().to_string()),
            ("settings", samples.settings.len().to_string()),
            ("held-out R²", format!("{:.3}", accuracy.r_squared)),
            ("fitness", format!("{:.3}", partition.fitness)),
            ("greedy fitness", format!("{greedy_fitness:.3}")),
        ] {
            writeln!(out, r#"<div class="card"><dt>{label}</dt><dd>{value}</dd></div>"#)?;
        }
        writeln!(out, "</dl>")
    }

    fn card(&self, out: &mut Formatter, leaf: &Partition) -> fmt::Result {
        let samples = self.analysis.samples;
        let finding = Finding::new(samples, leaf);
        let (target, median) = (Text(&samples.target), rounded(finding.median));
        writeln!(out, r#"<section class="card"><h3>{}</h3>"#, Text(&finding.sentence))?;
        writeln!(
            out,
            r#"<p class="aside">{} rows, median {target} {median}</p>"#,
            finding.samples
        )?;
        // Bars of mere noise would look like a finding.
        if matches!(leaf.appraisal.verdict, Conclusion::Bottleneck(_) | Conclusion::Shared) {
            writeln!(out, r#"<div class="bars">"#)?;
            for (name, importance) in ranking(samples, leaf).into_iter().take(BARS) {
                let class = if finding.bottlenecks.contains(&name) { "bar hot" } else { "bar" };
                let (name, percent) = (Text(name), 100.0 * importance);
                write!(out, r#"<span title="{name}">{name}</span><span class="{class}">"#)?;
                writeln!(
                    out,
                    r#"<i style="width:{percent:.1}%"></i></span><b>{importance:.2}</b>"#
                )?;
            }
            writeln!(out, "</div>")?;
        }
        writeln!(out, "</section>")
    }

    fn branch(&self, out: &mut Formatter, part: &Partition, label: &str) -> fmt::Result {
        let (samples, percent) = (self.analysis.samples, 100.0 * part.appraisal.share);
        write!(
            out,
            r#"<li><code>{}</code> <span class="aside">{percent:.0}%</span>"#,
            Text(label)
        )?;
        if let Some((cut, sides)) = &part.fork {
            writeln!(out, "<ul>")?;
            for side in sides.iter() {
                let span = side.region.0[cut.setting];
                self.branch(out, side, &samples.settings[cut.setting].condition(span))?;
            }
            write!(out, "</ul>")?;
        } else {
            let found = matches!(part.appraisal.verdict, Conclusion::Bottleneck(_));
            let (class, words) =
                (if found { "hot" } else { "aside" }, verdict_in_words(samples, part));
            write!(out, r#" <span class="{class}">{}</span>"#, Text(&words))?;
        }
        writeln!(out, "</li>")
    }
}
