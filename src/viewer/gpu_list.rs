//! The GPUs that the user can switch on and off.

use crate::{gpu::Selection, split::Engine};

#[derive(Clone)]
pub(super) struct GpuEntry {
    /// The adapter's index. An adapter that is opened twice has two entries.
    pub adapter: usize,
    pub name: String,
    pub is_on: bool,
    /// The number that timings give it, while it is in use.
    pub position: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct GpuList {
    pub entries: Vec<GpuEntry>,
}

impl GpuList {
    /// Makes the entries agree with the GPUs in use, which a fault or a new scene can change.
    pub fn follow(&mut self, engine: &Engine) {
        let mut unlisted = Vec::from_iter(engine.gpus().iter().map(|gpu| gpu.adapter).enumerate());
        for was_on in [true, false] {
            for entry in self.entries.iter_mut().filter(|entry| entry.is_on == was_on) {
                let place = unlisted.iter().position(|(_, adapter)| adapter.index == entry.adapter);
                entry.position = place.map(|place| unlisted.remove(place).0);
                entry.is_on = entry.position.is_some();
            }
        }
        let spare = engine.adapters().map(|(adapter, _)| adapter);
        let spare = spare.filter(|adapter| Selection::flaw(adapter).is_none());
        let in_use = unlisted.into_iter().map(|(position, it)| (it, Some(position)));
        for (adapter, position) in in_use.chain(spare.map(|it| (it, None))) {
            let is_on = position.is_some();
            if is_on || self.entries.iter().all(|entry| entry.adapter != adapter.index) {
                self.entries.push(GpuEntry {
                    adapter: adapter.index,
                    name: adapter.name.clone(),
                    is_on,
                    position,
                });
            }
        }
    }

    /// Software devices keep the one thread each that `software:N` gave them.
    pub fn selection(&self, before: &Selection) -> Selection {
        let on = Vec::from_iter(
            self.entries.iter().filter(|entry| entry.is_on).map(|entry| entry.adapter),
        );
        match before {
            Selection::Software(_) if on.iter().all(|&it| it == self.entries[0].adapter) => {
                Selection::Software(on.len())
            }
            _ => Selection::Indices(on),
        }
    }
}
