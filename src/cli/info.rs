//! `splitframe info`: what a scene holds.

use std::path::PathBuf;

use crate::{flags::with_flags, import, scene::tracks::Tracks};
use anyhow::Result;
use glam::DVec3;
use indicatif::HumanCount;
use serde_json::json;

use super::{args::axis, output};

#[derive(clap::Args)]
pub struct Args {
    /// Models, track CSVs, scene files or demo:NAME built-ins, all combined
    #[arg(value_name = "SCENE", required = true)]
    scenes: Vec<PathBuf>,
    /// A built-in's size: its triangles, lights, targets or particles
    #[arg(long, value_name = "N")]
    count: Option<u64>,
    /// The axis that points up, in place of the file's. Bounds keep the file's coordinates
    #[arg(long, value_name = "AXIS", value_parser = axis, allow_hyphen_values = true)]
    up: Option<DVec3>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tracks: import::TrackOptions,
}

pub fn run(args: Args) -> Result<()> {
    let scene = {
        let _spinner = output::spinner("Reading the scene");
        import::load_all_with(&args.scenes, args.count, &args.tracks)?
    };
    let up = axis_name(args.up.unwrap_or(scene.up_direction()));
    let summary = scene.summary();
    let bounds = summary.bounds;
    let (min, max) =
        if bounds.is_empty() { (DVec3::ZERO, DVec3::ZERO) } else { (bounds.min, bounds.max) };
    let duration = scene.tracks.iter().map(Tracks::duration).fold(scene.duration(), f64::max);
    let opening = scene.tracks.as_ref().map_or(0.0, Tracks::opening_time);
    let counts = [
        ("triangles", summary.triangles),
        ("points", summary.points),
        ("line_segments", summary.line_segments),
        ("symbols", scene.tracks.as_ref().map_or(0, Tracks::target_count) as u64),
        ("particles", scene.particles.iter().map(|system| system.count).sum()),
        ("instances", scene.instances.len() as u64),
        ("materials", scene.materials.len() as u64),
        ("images", scene.images.len() as u64),
        ("lights", scene.lights.len() as u64),
        ("cameras", scene.cameras.len() as u64),
    ];
    let warnings = Vec::from_iter(scene.warnings.iter().map(|warning| with_flags(warning)));
    if args.json {
        let mut report = json!({
            "bounds": {"min": min.to_array(), "max": max.to_array()},
            "up": up,
            "animation_seconds": duration,
            "opening_seconds": opening,
            "warnings": warnings,
        });
        counts.into_iter().for_each(|(name, count)| report[name] = count.into());
        return output::print_json(&report);
    }
    let row = |name: &str, value: String| vec![name.replace('_', " "), value];
    let point = |point: DVec3| {
        point
            .to_array()
            .map(|at| format!("{:.6}", at).trim_end_matches('0').trim_end_matches('.').to_owned())
            .join(",")
    };
    let present = counts.into_iter().filter(|&(name, count)| count > 0 || name == "triangles");
    let mut rows: Vec<_> =
        present.map(|(name, count)| row(name, HumanCount(count).to_string())).collect();
    rows.push(row("bounds", format!("{} to {}", point(min), point(max))));
    rows.push(row("up", up));
    rows.extend((duration > 0.0).then(|| row("animation", format!("{:.2} s", duration))));
    rows.extend((opening > 0.0).then(|| row("opens at", format!("{opening:.2} s"))));
    rows.extend(warnings.iter().map(|warning| row("warning", output::plain(warning))));
    output::print(&output::table(&rows))
}

/// Spells a direction as `--up` does.
fn axis_name(direction: DVec3) -> String {
    let index = direction.abs().max_position();
    format!("{}{}", if direction[index] < 0.0 { '-' } else { '+' }, ["x", "y", "z"][index])
}
