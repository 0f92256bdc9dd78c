//! `splitframe analyze`: which settings are the bottleneck, and where.

use std::{path::PathBuf, slice};

use crate::{
    analyze::{ColumnRoles, Samples, SearchOptions, Seeding, Weights, analyze},
    table::Table,
};
use anyhow::{Context, Result};

use super::output;

#[derive(clap::Args)]
pub struct Args {
    /// A table with a column for each setting and one of times, from any renderer
    csv: PathBuf,
    /// The column to explain
    #[arg(long, value_name = "COLUMN", default_value_t = ColumnRoles::default().target)]
    target: String,
    /// The columns that are settings [default: all but counters and other measurements]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    ignore: Vec<String>,
    /// The HTML report [default: NAME-report.html for NAME.csv; none with --json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The same seed gives the same result
    #[arg(long, default_value_t = SearchOptions::default().seed)]
    seed: u64,
    /// Partitions in each generation of the search, from 2 to 2000
    #[arg(long, value_name = "N", default_value_t = SearchOptions::default().population)]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(2..=2000))]
    population: usize,
    /// How the search draws new cuts
    #[arg(long, value_enum, default_value_t = SearchOptions::default().seeding)]
    seeding: Seeding,
    /// How much each term of the fitness counts [default: 3,3,2,2]
    #[arg(long, value_name = "FOCUS,GAP,SIZE,STEPS")]
    weights: Option<Weights>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let Args { csv, target, seed, population, seeding, json, .. } = args;
    let columns = ColumnRoles { target, settings: args.columns, ignored: args.ignore };
    let options =
        SearchOptions { seed, population, seeding, weights: args.weights.unwrap_or_default() };

    let spinner = output::spinner("Reading the samples");
    let samples = Table::read(&csv).and_then(|table| Samples::from_table(&table, &columns));
    let samples = samples.with_context(|| format!("cannot analyse {}", csv.display()))?;
    let usual_name = || format!("{}-report.html", csv.file_stem().unwrap_or_default().display());
    let report = args.output.or_else(|| (!json).then(|| usual_name().into()));
    if let Some(report) = &report {
        output::check_writable(report, slice::from_ref(&csv))?;
    }
    spinner.set_message("Looking for bottlenecks");
    let analysis = analyze(&samples, &options);
    drop(spinner);

    samples.notes.iter().for_each(|note| output::remark(&format!("note: {note}")));
    if let Some(report) = &report {
        let source = csv.file_name().unwrap_or_default().to_string_lossy();
        output::write_file(report, analysis.to_html(&source).as_bytes())?;
        output::remark(&format!("wrote {}", report.display()));
    }
    if json {
        output::print_json(&analysis.summary())
    } else {
        output::print(&analysis.to_string())
    }
}
