//! `splitframe completions`: a script that teaches a shell the commands and options.

use anyhow::Result;
use clap_complete::Shell;

use super::output;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(splitframe completions bash)
  splitframe completions fish > ~/.config/fish/completions/splitframe.fish")]
pub struct Args {
    shell: Shell,
}

pub fn run(args: Args, mut cli: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "splitframe", &mut script);
    output::print(&String::from_utf8(script)?)
}
