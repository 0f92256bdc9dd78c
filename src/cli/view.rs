//! `splitframe` with no command: the viewer or, with no display, one image and its timings.

use std::{path::PathBuf, time::Instant};

use anyhow::{Context, Result};
use image::ImageFormat;
use splitframe::{
    split::Engine,
    view::Size,
    viewer::{Launch, Viewer},
};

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
    #[command(flatten)]
    split: SplitArgs,
    #[command(flatten)]
    trace: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let Ok(viewer) = Viewer::connect() else { return render_instead(&args) };
    let (scene, script) = args.scene.load()?;
    viewer.run(Launch {
        title: args.scene.title(),
        scene,
        script,
        time: args.scene.time,
        size: args.scene.size.unwrap_or(WINDOW_SIZE),
        vsync: !args.no_vsync,
        options: args.split.options(),
        trace: args.trace.create(&args.scene)?,
    })
}

fn render_instead(args: &Args) -> Result<()> {
    let numbered = (2..).map(|number| PathBuf::from(format!("splitframe-{number}.png")));
    let mut names = [PathBuf::from("splitframe.png")].into_iter().chain(numbered);
    let file = names.find(|name| name.symlink_metadata().is_err()).context("no free file name")?;
    output::check_writable(&file, &[])?;
    let (scene, script) = args.scene.load()?;
    let trace = args.trace.create(&args.scene)?;
    let mut engine = Engine::new(args.split.options())?;
    engine.load(scene)?;
    eprintln!("There is no display, so one frame goes to {} instead.", file.display());

    // The first frame also compiles shaders, so the second is the one to time.
    let request = script.request(args.scene.frame_size(), args.scene.time);
    write_image(&file, &engine.render(&request)?, ImageFormat::Png)?;
    let start = Instant::now();
    engine.submit(&request)?;
    let timing = engine.next_frame(false)?.timing;
    if let Some(mut trace) = trace {
        trace.begin_run(&args.scene.title(), engine.gpus().len())?;
        trace.add(&timing)?;
    }
    let statistics = Statistics::new(&engine, None, start, &[timing]);
    let Statistics { frame_ms, mode, measured_on, .. } = &statistics;
    let summary =
        format!("{} in {:.1} ms ({mode}, on {measured_on})", request.view.size, frame_ms.median);
    output::print(&format!("{summary}\n\n{}", statistics.gpu_table()))
}
