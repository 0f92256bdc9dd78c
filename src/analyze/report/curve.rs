//! Fitness by generation, as an SVG chart.

use std::fmt::{self, Formatter};

use crate::analyze::Generation;

/// The edges of the plot within a drawing of 900 by 300.
const LEFT: f64 = 44.0;
const RIGHT: f64 = 890.0;
const TOP: f64 = 10.0;
const BOTTOM: f64 = 256.0;

pub(super) fn draw(out: &mut Formatter, generations: &[Generation], greedy: f64) -> fmt::Result {
    // The vertical axis runs between whole twentieths.
    let values = || generations.iter().flat_map(|one| [one.best, one.mean]).chain([greedy]);
    let low = (values().fold(1.0, f64::min) * 20.0).floor();
    let high = (values().fold(0.0, f64::max) * 20.0).floor() + 1.0;
    let y = |fitness: f64| BOTTOM + (TOP - BOTTOM) * (fitness * 20.0 - low) / (high - low);
    let x = |index: usize| LEFT + (RIGHT - LEFT) * index as f64 / generations.len() as f64;

    writeln!(out, r#"<p class="legend"><span class="best">fittest</span>"#)?;
    writeln!(
        out,
        r#"<span class="mean">population mean</span><span class="greedy">greedy</span>"#
    )?;
    writeln!(
        out,
        r#"</p><svg viewBox="0 0 900 300" role="img" aria-label="Fitness by generation">"#
    )?;
    for fitness in (low as u32..=high as u32).map(|step| f64::from(step) / 20.0) {
        let y = y(fitness);
        write!(out, r#"<path class="grid" d="M{LEFT} {y:.1}H{RIGHT}"/>"#)?;
        writeln!(out, r#"<text x="18" y="{y:.1}">{fitness:.2}</text>"#)?;
    }
    for index in (0..generations.len()).step_by(10) {
        writeln!(out, r#"<text x="{:.1}" y="270">{index}</text>"#, x(index))?;
    }
    writeln!(out, r#"<text x="{}" y="290">generation</text>"#, LEFT.midpoint(RIGHT))?;
    let mut line = |class: &str, fitness: &dyn Fn(&Generation) -> f64| {
        write!(out, r#"<polyline class="{class}" points=""#)?;
        for (index, generation) in generations.iter().enumerate() {
            write!(out, "{:.1},{:.1} ", x(index), y(fitness(generation)))?;
        }
        writeln!(out, r#""/>"#)
    };
    line("greedy", &|_| greedy)?;
    line("mean", &|generation| generation.mean)?;
    line("best", &|generation| generation.best)?;
    writeln!(out, "</svg>")
}
