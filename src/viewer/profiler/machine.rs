//! Describes the GPUs in use, for the profiler to show beside their times.

use crate::{flags::with_flags, gpu::AdapterKind, split::Engine};

pub struct Machine {
    pub gpus: Vec<String>,
    pub resting: Vec<String>,
    pub notices: Vec<String>,
    pub is_software: bool,
}

impl Machine {
    pub fn of(engine: &Engine) -> Self {
        let gpus = engine.gpus();
        let describe = gpus.iter().map(|gpu| {
            let (name, link) = (&gpu.adapter.name, gpu.link);
            format!("{name}\n{} link, {:.1} GB/s", link.kind, link.gigabytes_per_second)
        });
        Self {
            gpus: describe.collect(),
            resting: engine.schedule().resting().into_iter().map(|(_, reason)| reason).collect(),
            notices: engine.notices().iter().map(|notice| with_flags(notice)).collect(),
            is_software: gpus.iter().all(|gpu| gpu.adapter.kind == AdapterKind::Cpu),
        }
    }
}
