//! `splitframe` with no command: the viewer or, with no display, one image and its timings.

use std::{path::PathBuf, sync::Arc, time::Instant};

use crate::{
    import,
    scene::{Scene, tracks::Space},
    settings::Assignment,
    split::{Engine, Script},
    view::Size,
    viewer::{Launch, Viewer},
};
use anyhow::{Context, Result};
use image::ImageFormat;

use super::{
    args::{SceneArgs, SplitArgs, TraceArgs},
    output,
    render::write_image,
    statistics::Statistics,
};

const WINDOW_SIZE: Size = Size::new(1280, 720);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    scene: SceneArgs,
    /// Show frames as soon as they are drawn, without waiting for the display
    #[arg(long, help_heading = "View")]
    no_vsync: bool,
    /// Start on the whole screen
    #[arg(long, help_heading = "View")]
    fullscreen: bool,
    /// Reload the scene whenever its files change
    #[arg(long, help_heading = "Scene")]
    watch: bool,
    /// Open no window: render one frame, and print its file and timings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    split: SplitArgs,
    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let viewer = match (!args.json).then(Viewer::connect).transpose() {
        Ok(Some(viewer)) => viewer,
        other => return render_instead(&args, other.err()),
    };
    let (sources, scene_args) = (args.scene.sources(), args.scene.clone());
    // A mistyped name is best corrected where it was typed.
    for missing in sources.iter().filter(|it| import::demo_name(it).is_none() && !it.exists()) {
        import::load(missing)?;
    }
    args.trace.check(&args.scene, [])?;
    viewer.run(Launch {
        sources,
        read: Arc::new(move |sources| read(&scene_args, sources)),
        watch: args.watch,
        fullscreen: args.fullscreen,
        time: args.scene.time,
        size: args.scene.size.unwrap_or(WINDOW_SIZE),
        vsync: !args.no_vsync,
        options: args.split.options(),
        trace: Box::new(move || args.trace.create(&args.scene)),
    })
}

/// The viewer starts with levels of detail and, unless the scene is a map, with the grid and the
/// axes. The scene and the command line may say otherwise.
fn read(args: &SceneArgs, sources: &[PathBuf]) -> Result<(Scene, Script)> {
    // A camera's name means nothing to another model.
    let model_camera =
        args.model_camera.clone().filter(|_| sources.first() == args.sources().first());
    let args =
        SceneArgs { scenes: sources.to_vec(), environment: None, model_camera, ..args.clone() };
    let mut scene = args.import()?;
    scene.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    scene.settings.insert(0, Assignment::new("lod_error", "1")?);
    if scene.tracks.as_ref().is_none_or(|tracks| tracks.space != Space::Map) {
        let guides = [Assignment::new("grid", "on")?, Assignment::new("axes", "on")?];
        scene.settings.splice(..0, guides);
    }
    let script = args.script_for(&mut scene)?;
    Ok((scene, script))
}

fn render_instead(args: &Args, no_window: Option<anyhow::Error>) -> Result<()> {
    let numbered = (2..).map(|number| PathBuf::from(format!("splitframe-{number}.png")));
    let mut names = [PathBuf::from("splitframe.png")].into_iter().chain(numbered);
    let file = names.find(|name| name.symlink_metadata().is_err()).context("no free file name")?;
    output::check_writable(&file, &[])?;
    args.trace.check(&args.scene, [file.clone()])?;
    let (scene, script) = args.scene.load()?;
    let trace = args.trace.create(&args.scene)?;
    let mut request = script.request(args.scene.frame_size(), args.scene.start());
    request.view.time += args.scene.delay_of_still(&scene);
    let mut engine = Engine::new(args.split.options())?;
    engine.load(scene)?;
    engine.release_host_copy();
    if let Some(cause) = no_window {
        let mut remark = format!("{cause}, so one frame goes to {} instead.", file.display());
        remark.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
        output::remark(&remark);
    }

    // The first frame also compiles shaders, so the second is the one to time.
    write_image(&file, &engine.render(&request)?, ImageFormat::Png)?;
    let start = Instant::now();
    engine.submit(&request)?;
    let timing = engine.next_frame(false)?.timing;
    if let Some(mut trace) = trace {
        trace.begin_run(&args.scene.title(), engine.gpus().len())?;
        trace.add(&timing)?;
    }
    let statistics = Statistics::new(&engine, None, start, &[timing]);
    if args.json {
        let mut report = serde_json::to_value(&statistics)?;
        report["file"] = file.to_string_lossy().into();
        return output::print_json(&report);
    }
    let Statistics { frame_ms, mode, measured_on, .. } = &statistics;
    let summary =
        format!("{} in {:.1} ms ({mode}, on {measured_on})", request.view.size, frame_ms.median);
    output::print(&format!("{summary}\n\n{}", statistics.gpu_table()))
}
