//! `splitframe settings`: the table of render settings.

use crate::settings::{Kind, Setting, Settings, TABLE};
use anyhow::Result;
use serde_json::json;

use super::output;

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let default = |setting: &Setting| setting.value_in(&Settings::default());
    if args.json {
        let entry = |setting: &Setting| {
            let Setting { name, kind, min, max, help, .. } = *setting;
            let (kind, choices) = match kind {
                Kind::Choice(names) => ("choice".to_owned(), Some(names)),
                _ => (format!("{kind:?}").to_lowercase(), None),
            };
            json!({"name": name, "kind": kind, "choices": choices, "min": min, "max": max, "default": default(setting), "help": help})
        };
        return output::print_json(&json!({"settings": Vec::from_iter(TABLE.iter().map(entry))}));
    }
    let mut rows = vec![["Setting", "Default", "Range", "Meaning"].map(String::from).to_vec()];
    rows.extend(TABLE.iter().map(|setting| {
        let (default, range) = match setting.kind {
            Kind::Switch => {
                (if default(setting) == 0.0 { "off" } else { "on" }.to_owned(), setting.range())
            }
            Kind::Choice(names) => (names[default(setting) as usize].to_owned(), names.join(", ")),
            _ => (default(setting).to_string(), format!("{} to {}", setting.min, setting.max)),
        };
        vec![setting.name.to_owned(), default, range, setting.help.to_owned()]
    }));
    output::print(&output::table(&rows))
}
