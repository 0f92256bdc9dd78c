//! Mistakes on the command line, each told with the usage of the command that was typed.

use std::fmt;

use crate::settings::{Kind, Setting};
use clap::{
    Command, Error,
    error::{ContextKind, ContextValue, ErrorKind},
};

/// Options that do not go together. It ends the program as clap's own errors do.
#[derive(Debug)]
pub struct BadUsage(pub String);

impl fmt::Display for BadUsage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

impl std::error::Error for BadUsage {}

impl BadUsage {
    pub fn in_command(&self, mut program: Command, name: Option<&str>) -> Error {
        program.build();
        let mut command =
            name.and_then(|it| program.find_subcommand(it)).unwrap_or(&program).clone();
        command.error(ErrorKind::ArgumentConflict, self)
    }
}

/// Where an unknown option has a meaning elsewhere, says so in place of clap's guesses.
pub fn with_tip(mut error: Error, program: &Command) -> Error {
    let tip = match (error.kind(), error.get(ContextKind::InvalidArg)) {
        (ErrorKind::UnknownArgument, Some(ContextValue::String(typed))) => {
            other_commands(typed, program).or_else(|| other_spelling(typed))
        }
        _ => None,
    };
    if let Some(tip) = tip {
        // The usage has clap's guess in it too.
        error.remove(ContextKind::Usage);
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn other_commands(typed: &str, program: &Command) -> Option<String> {
    let takes_it = |command: &&Command| {
        command.get_arguments().any(|it| {
            it.get_long().is_some_and(|long| typed == format!("--{long}"))
                || it.get_short().is_some_and(|short| typed == format!("-{short}"))
        })
    };
    let viewer = takes_it(&program).then(|| "the viewer".to_owned());
    let others =
        program.get_subcommands().filter(takes_it).map(|it| format!("`{}`", it.get_name()));
    let takers = Vec::from_iter(viewer.into_iter().chain(others)).join(", ");
    (!takers.is_empty()).then(|| format!("'{typed}' is an option of {takers}"))
}

/// Other viewers have an option for each setting, and another word for the size.
fn other_spelling(typed: &str) -> Option<String> {
    if typed == "--resolution" {
        return Some("use '--size WxH'".into());
    }
    let setting = Setting::named(&typed.strip_prefix("--")?.replace('-', "_")).ok()?;
    let value = if setting.kind == Kind::Switch { "on" } else { "VALUE" };
    Some(format!("use '--set {}={value}'", setting.name))
}
