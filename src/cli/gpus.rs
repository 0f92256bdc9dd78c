//! `splitframe gpus`: the machine's GPUs, and how each would be used.

use crate::{
    flags::with_flags,
    gpu::{self, Adapter, MissingDriver, Selection},
    split::{Engine, GpuStatus},
};
use anyhow::Result;
use indicatif::HumanBytes;
use serde_json::json;

use super::{
    args::{GPUS_HELP, PipelineArgs},
    output,
};

#[derive(clap::Args)]
pub struct Args {
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[arg(long, default_value_t, help = GPUS_HELP, help_heading = "GPUs")]
    gpus: Selection,
    #[command(flatten)]
    pipeline: PipelineArgs,
}

pub fn run(args: Args) -> Result<()> {
    let engine = Engine::new(args.pipeline.options(&args.gpus))?;
    if args.json { print_json(&engine) } else { print_tables(&engine, &args.gpus) }
}

fn print_json(engine: &Engine) -> Result<()> {
    let in_use = engine.gpus();
    let listed = |(adapter, left_out): (&Adapter, Option<&str>)| {
        let link =
            in_use.iter().find(|gpu| gpu.adapter.index == adapter.index).map(|gpu| gpu.link.kind);
        json!({
            "index": adapter.index,
            "name": adapter.name,
            "type": adapter.kind,
            "driver": adapter.driver,
            "uuid": adapter.uuid,
            "pci": adapter.pci,
            "group": adapter.group,
            "memory_bytes": adapter.memory,
            "used": link.is_some(),
            "link": link,
            "reason": left_out.map(with_flags),
        })
    };
    let opened = |gpu: &GpuStatus| json!({"index": gpu.adapter.index, "link": gpu.link});
    output::print_json(&json!({
        "gpus": Vec::from_iter(engine.adapters().map(listed)),
        "in_use": Vec::from_iter(in_use.iter().map(opened)),
        "raster": engine.raster(),
        "missing_drivers": missing_drivers(engine),
    }))
}

fn print_tables(engine: &Engine, selection: &Selection) -> Result<()> {
    let mut listed = vec![
        ["GPU", "Group", "Name", "Type", "Memory", "Driver", "PCI", "UUID", "Use"]
            .map(String::from)
            .to_vec(),
    ];
    listed.extend(engine.adapters().map(|(adapter, left_out)| {
        vec![
            adapter.index.to_string(),
            adapter.group.to_string(),
            adapter.name.clone(),
            format!("{:?}", adapter.kind).to_lowercase(),
            HumanBytes(adapter.memory).to_string(),
            adapter.driver.clone(),
            adapter.pci.map_or("-".to_owned(), |pci| pci.to_string()),
            adapter.uuid.clone().unwrap_or("-".to_owned()),
            left_out.map_or("used".to_owned(), |it| with_flags(&format!("left out: it {it}"))),
        ]
    }));
    let opened =
        engine.gpus().into_iter().enumerate().map(|(position, GpuStatus { adapter, link })| {
            vec![
                if position == 0 { "primary" } else { "secondary" }.to_owned(),
                format!("GPU {}", adapter.index),
                format!("{} link", link.kind),
                format!("{:.1} GB/s", link.gigabytes_per_second),
                link.failures.join("; "),
            ]
        });
    let (listed, opened) = (output::table(&listed), output::table(&Vec::from_iter(opened)));
    let missing = String::from_iter(missing_drivers(engine).iter().map(|it| format!("\n{it}")));
    output::print(&output::plain(&format!(
        "{listed}{missing}\n\nWith --gpus {selection}:\n{opened}"
    )))
}

fn missing_drivers(engine: &Engine) -> Vec<MissingDriver> {
    gpu::missing_drivers(&Vec::from_iter(engine.adapters().map(|(adapter, _)| adapter.clone())))
}
