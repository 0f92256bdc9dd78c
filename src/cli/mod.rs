//! The command line: one file for each command, and the options that they share.

mod analyze;
mod args;
mod bench;
mod chart;
mod completions;
mod frame_log;
mod gpus;
mod info;
mod output;
mod render;
mod sample;
mod settings;
mod soak;
mod statistics;
mod usage;
mod view;

use std::{env, io, process::ExitCode};

use crate::flags::with_flags;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt::format::debug_fn, prelude::*};

use self::{args::SceneArgs, usage::BadUsage};

/// Draws one scene on every GPU in a machine. With no command, opens the viewer.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true)]
#[command(after_help = "\
Examples:
  splitframe model.glb                      open a model in the viewer
  splitframe demo:hall --gpus all           a built-in scene, on every GPU
  splitframe render model.glb -o model.png  an image, without a window
  splitframe bench --mode sfr,afr           compare two ways to share frames
  splitframe render --help                  a command's own options")]
struct Cli {
    #[command(subcommand)]
    command: Option<CliCommand>,
    #[command(flatten)]
    view: view::Args,
}

#[derive(Subcommand)]
enum CliCommand {
    /// Render images, posters, sequences or videos without a window
    Render(render::Args),
    /// Play the scene's camera path, or an orbit, and report timings
    Bench(bench::Args),
    /// Record frame times over random settings and viewpoints, for `analyze`
    Sample(sample::Args),
    /// Print a scene's counts, bounds and warnings; needs no GPU
    Info(info::Args),
    /// List the GPUs, their links, and why any is left out
    Gpus(gpus::Args),
    /// List every render setting, with its range and default
    Settings(settings::Args),
    /// Find which settings are the bottleneck, and where, in a CSV of settings and times
    Analyze(analyze::Args),
    /// Draw many small frames with random changes, and fail if memory grows
    Soak(soak::Args),
    /// Print a script that completes commands and options in a shell
    Completions(completions::Args),
}

pub fn main() -> ExitCode {
    let matches = Cli::command()
        .try_get_matches()
        .unwrap_or_else(|error| usage::with_tip(error, &Cli::command()).exit());
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    start_logging();
    // A write past `ulimit -f` then fails as on a full disk, where the signal would end the program.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
    // `render` may have many scenes, and names each by itself.
    let has_one_scene = matches!(
        cli.command,
        None | Some(CliCommand::Bench(_) | CliCommand::Sample(_) | CliCommand::Soak(_))
    );
    let done = match cli.command {
        None => view::run(cli.view),
        Some(CliCommand::Render(args)) => render::run(args),
        Some(CliCommand::Bench(args)) => bench::run(args),
        Some(CliCommand::Sample(args)) => sample::run(args),
        Some(CliCommand::Info(args)) => info::run(args),
        Some(CliCommand::Gpus(args)) => gpus::run(args),
        Some(CliCommand::Settings(args)) => settings::run(args),
        Some(CliCommand::Analyze(args)) => analyze::run(args),
        Some(CliCommand::Soak(args)) => soak::run(args),
        Some(CliCommand::Completions(args)) => completions::run(args, Cli::command()),
    };
    let Err(mut error) = done else { return ExitCode::SUCCESS };
    if let Some(mistake) = error.downcast_ref::<BadUsage>() {
        mistake.in_command(Cli::command(), matches.subcommand_name()).exit();
    }
    let own_matches = matches.subcommand().map_or(&matches, |(_, own)| own);
    if has_one_scene && let Ok(scene) = SceneArgs::from_arg_matches(own_matches) {
        error = scene.name_in(error);
    }
    output::print_error(&error);
    ExitCode::FAILURE
}

fn start_logging() {
    let asked = env::var("RUST_LOG").ok().and_then(|filter| filter.parse().ok());
    let filter = asked.unwrap_or_else(|| Targets::new().with_target("splitframe", Level::WARN));
    let fields = debug_fn(|out, field, value| match field.name() {
        "message" => out.write_str(&output::plain(&with_flags(&format!("{value:?}")))),
        name => write!(out, " {name}={value:?}"),
    });
    let format =
        tracing_subscriber::fmt::layer().with_writer(io::stderr).without_time().with_target(false);
    tracing_subscriber::registry().with(format.fmt_fields(fields)).with(filter).init();
}

#[cfg(test)]
mod tests {
    use std::{fs, path::PathBuf};

    use super::*;
    use crate::flags::FLAGS;

    #[test]
    fn the_library_names_only_options_that_become_real_flags() {
        let cli = Cli::command();
        let arguments = cli.get_subcommands().chain([&cli]).flat_map(|it| it.get_arguments());
        let flags =
            Vec::from_iter(arguments.filter_map(|it| Some(format!("--{}", it.get_long()?))));
        let names_flag = |text: &str| flags.iter().any(|flag| text.contains(flag));
        for (_, flag) in FLAGS {
            assert!(flags.iter().any(|it| flag.split(' ').next() == Some(it)), "{flag}");
        }
        // The program may name its flags, tests type them, and `diagnosis` names Docker's.
        let exempt = ["analyze", "cli", "viewer", "flags", "tests", "diagnosis"];
        let mut paths = vec![PathBuf::from("src")];
        while let Some(path) = paths.pop() {
            if exempt.iter().any(|name| path.file_stem() == Some(name.as_ref())) {
                continue;
            }
            paths.extend(fs::read_dir(&path).into_iter().flatten().map(|it| it.unwrap().path()));
            let source = fs::read_to_string(&path).unwrap_or_default();
            let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
            for line in code.take_while(|line| *line != "mod tests {") {
                assert!(!names_flag(line), "{path:?} names a flag: {line}");
                let shown = with_flags(&line.replace(['"', '`'], " "));
                let is_missed = ["Options::", "TrackOptions::"].iter().any(|prefix| {
                    shown
                        .split([' ', '('])
                        .any(|it| it.starts_with(prefix) && !it.ends_with("default"))
                });
                assert!(!is_missed, "{path:?} names an option that has no flag: {line}");
            }
        }
    }
}
