//! `splitframe sample`: frame times over random settings and viewpoints, for `analyze`.

mod log;
mod walk;

use std::{ops::RangeInclusive, path::PathBuf};

use crate::{
    balance::Strategy,
    gpu::Selection,
    settings::{Assignment, Setting, Settings, TABLE},
    span::{Activity, ms_in},
    split::{Engine, Options, Request},
    timing::{FrameTiming, Pass},
    view::View,
};
use anyhow::{Result, anyhow, bail, ensure};
use serde_json::json;

use self::{
    log::SampleLog,
    walk::{VariedSetting, Walk, WalkStep},
};
use super::{
    args::{GPUS_HELP, PipelineArgs, SceneArgs, TraceArgs},
    output,
};

/// A warm-up shows the scene this long before the frame that is timed, which so has to animate.
const WARM_UP_SECONDS: f64 = 1.0 / 60.0;
/// Lists stop growing long before this many tries.
const MOST_TRIES: usize = 32;

#[derive(clap::Args)]
#[command(
    after_help = "Run the same command again to carry on after an interruption, or with more \
                        --frames to add rows. A setting given to --set is held still."
)]
pub struct Args {
    /// The CSV file, with a row for each frame
    #[arg(short, long, value_name = "CSV")]
    output: PathBuf,
    /// How many rows the file should have
    #[arg(long, value_name = "N", default_value_t = 2000, value_parser = clap::value_parser!(u32).range(1..=5_000_000))]
    frames: u32,
    /// The same seed gives the same settings and viewpoints
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Vary a setting over this range, in place of its usual one
    #[arg(long, value_name = "NAME=LOW..HIGH", value_parser = axis)]
    vary: Vec<VariedSetting>,
    /// Print the file's name and its counts of rows as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    scene: SceneArgs,
    #[arg(long, default_value_t, help = GPUS_HELP, help_heading = "GPUs")]
    gpus: Selection,
    #[arg(long, value_enum, default_value_t, help_heading = "GPUs")]
    balancer: Strategy,
    #[command(flatten)]
    pipeline: PipelineArgs,
    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    args.trace.check(&args.scene, [args.output.clone()])?;
    output::check_writable(&args.output, &args.scene.sources())?;
    let varies_detail = args.vary.iter().any(|axis| axis.setting.name == "lod_error");
    let (scene, script) = args.scene.load_for(|held| varies_detail || held.lod_error > 0.0)?;
    output::check_not_input(&args.output)?;
    let view = script.request(args.scene.frame_size(), args.scene.start()).view;
    let axes = axes(&args, (scene.light_count() as u32).min(Settings::default().lights));
    let options = Options { strategy: args.balancer, ..args.pipeline.options(&args.gpus) };
    let link = options.link;
    let mut engine = Engine::new(options)?;
    engine.load(scene)?;
    engine.release_host_copy();

    let (size, gpu_count) = (view.size, engine.gpus().len());
    let names = |files: &[PathBuf]| {
        Vec::from_iter(files.iter().map(|file| file.file_name().map(ToOwned::to_owned)))
    };
    let conditions = format!(
        "{:?}",
        (
            (names(&args.scene.sources()), args.scene.count, args.scene.start(), &script, size),
            (args.seed, Vec::from_iter(axes.iter().map(|axis| &axis.range))),
            Vec::from_iter(engine.gpus().iter().map(|gpu| &gpu.adapter.name)),
            (args.balancer, engine.raster(), link),
        )
    );
    let mut log =
        SampleLog::open(&args.output, &columns(&axes), &without_later_defaults(&conditions))?;
    let mut trace = args.trace.create(&args.scene)?;
    trace.iter_mut().try_for_each(|trace| trace.begin_run(&args.scene.title(), gpu_count))?;
    let (kept, wanted) = (log.rows(), args.frames as usize);
    let progress = output::progress_bar(wanted as u64).with_position(kept as u64);
    progress.reset_eta();
    let walk = Walk::new(args.seed, script, size, args.scene.start(), &axes, gpu_count);
    for WalkStep { request, gpus } in walk.take(wanted).skip(kept) {
        engine.use_first(gpus);
        let timing = FrameTiming { frame: log.rows() as u64, ..measure(&mut engine, &request)? };
        trace.iter_mut().try_for_each(|trace| trace.add(&timing))?;
        log.append(&cells(&axes, &request, &timing))?;
        progress.inc(1);
    }
    drop(progress);

    let (file, rows) = (args.output.display().to_string(), log.rows());
    if args.json {
        return output::print_json(&json!({"file": file, "rows": rows, "added": rows - kept}));
    }
    output::print(&format!(
        "{file} has {rows} rows, {} of them new. Next: splitframe analyze {file}",
        rows - kept
    ))
}

/// The settings to vary, in the order of their table.
fn axes(args: &Args, light_count: u32) -> Vec<VariedSetting> {
    let axis = |setting: &'static Setting| {
        let is_held = args.scene.assignments.iter().any(|held| held.name() == setting.name);
        let asked = args.vary.iter().rfind(|axis| axis.setting.name == setting.name);
        let usual = setting.sampled.clone().filter(|_| !is_held);
        let (low, high) = asked.map(|axis| axis.range.clone()).or(usual)?.into_inner();
        // More lights than the scene has would all be the same frame.
        let most = if setting.name == "lights" { light_count.into() } else { high };
        (low < high.min(most) || asked.is_some())
            .then(|| VariedSetting { setting, range: low.min(most)..=high.min(most) })
    };
    TABLE.iter().filter_map(axis).collect()
}

/// A setting that the first samples did not have counts only when it is changed, so that they can
/// still be resumed.
fn without_later_defaults(conditions: &str) -> String {
    conditions.replace("occlusion_culling: true, ", "")
}

/// Times a frame on idle GPUs that have drawn it before. That compiles its shaders, grows its lists
/// and teaches the balancer. One that still overflows is not counted.
fn measure(engine: &mut Engine, request: &Request) -> Result<FrameTiming> {
    let mut draw = |seconds_early: f64| {
        let view = View { time: (request.view.time - seconds_early).abs(), ..request.view };
        engine.submit(&Request { view, ..*request })?;
        anyhow::Ok(engine.next_frame(false)?.timing)
    };
    // The warm-up is the same frame, because a driver may recompile a shader for new constants.
    draw(0.0)?;
    for _ in 0..MOST_TRIES {
        draw(WARM_UP_SECONDS)?;
        let timing = draw(0.0)?;
        if timing.regions.iter().all(|region| ms_in(&region.spans, Activity::Discarded) == 0.0) {
            return Ok(timing);
        }
    }
    bail!("the GPUs' lists overflow in every frame; choose a smaller --size")
}

/// `analyze` takes a column that ends in `_ms` as an outcome, and ignores `timestamp`.
fn columns(axes: &[VariedSetting]) -> Vec<String> {
    let settings = axes.iter().map(|axis| axis.setting.name);
    let lead = ["timestamp"].into_iter().chain(settings).chain(["gpus", "frame_ms"]);
    let passes = Pass::ALL.map(Pass::name).into_iter().chain(["copy"]);
    lead.map(String::from).chain(passes.map(|name| format!("{name}_ms"))).collect()
}

/// The times of passes are summed over the GPUs.
fn cells(axes: &[VariedSetting], request: &Request, timing: &FrameTiming) -> Vec<String> {
    let regions = || timing.regions.iter();
    let settings = axes.iter().map(|axis| axis.setting.value_in(&request.settings));
    let inputs = [request.view.time].into_iter().chain(settings).chain([regions().len() as f64]);
    let passes = Pass::ALL.map(|pass| regions().map(|region| region.passes[pass]).sum());
    let copy = regions().map(|region| region.copy_ms).sum();
    let times = [timing.latency_ms()].into_iter().chain(passes).chain([copy]);
    inputs.map(|value| value.to_string()).chain(times.map(|ms: f64| format!("{ms:.4}"))).collect()
}

fn axis(text: &str) -> Result<VariedSetting> {
    let parts =
        text.split_once('=').and_then(|(name, range)| Some((name.trim(), range.split_once("..")?)));
    let (name, (low, high)) = parts.ok_or_else(|| anyhow!("expected NAME=LOW..HIGH"))?;
    let value = |text: &str| Assignment::new(name, text.trim()).map(|checked| checked.value());
    let range = RangeInclusive::new(value(low)?, value(high)?);
    ensure!(range.start() < range.end(), "the low end must be below the high one");
    Ok(VariedSetting { setting: Setting::named(name)?, range })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_settings_are_described_as_stored_samples_expect() {
        assert_eq!(
            without_later_defaults(&format!("{:?}", Settings::default())),
            "Settings { exposure: 0.0, tone_mapping: true, environment_intensity: 1.0, \
             lights: 50000, light_radius: 1.0, light_binning: true, tile_size: 16, \
             ssao_samples: 8, ssao_radius: 16.0, transparent_layers: 10000, antialias: true, \
             samples: 1, still_samples: 16, render_scale: 1.0, point_size: 3, line_width: 2, \
             symbol_scale: 1.0, lod_error: 0.0, grid: false, axes: false, edges: false, \
             debug_view: Off }"
        );
    }
}
