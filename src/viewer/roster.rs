//! The GPUs that the user can switch on and off.

use crate::{gpu::Selection, split::Engine};

#[derive(Clone)]
pub(super) struct Seat {
    /// The adapter's index. An adapter that is opened twice has two entries.
    pub adapter: usize,
    pub name: String,
    pub is_on: bool,
    /// The number that timings give it, while it is in use.
    pub position: Option<usize>,
}

#[derive(Clone, Default)]
pub(super) struct Roster {
    pub seats: Vec<Seat>,
}

impl Roster {
    /// Makes the seats agree with the GPUs in use, which a fault or a new scene can change.
    pub fn follow(&mut self, engine: &Engine) {
        let mut unseated = Vec::from_iter(engine.gpus().iter().map(|gpu| gpu.adapter).enumerate());
        for was_on in [true, false] {
            for seat in self.seats.iter_mut().filter(|seat| seat.is_on == was_on) {
                let place = unseated.iter().position(|(_, adapter)| adapter.index == seat.adapter);
                seat.position = place.map(|place| unseated.remove(place).0);
                seat.is_on = seat.position.is_some();
            }
        }
        let spare = engine.adapters().map(|(adapter, _)| adapter);
        let spare = spare.filter(|adapter| Selection::flaw(adapter).is_none());
        let in_use = unseated.into_iter().map(|(position, it)| (it, Some(position)));
        for (adapter, position) in in_use.chain(spare.map(|it| (it, None))) {
            let is_on = position.is_some();
            if is_on || self.seats.iter().all(|seat| seat.adapter != adapter.index) {
                self.seats.push(Seat {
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
        let on =
            Vec::from_iter(self.seats.iter().filter(|seat| seat.is_on).map(|seat| seat.adapter));
        match before {
            Selection::Software(_) if on.iter().all(|&it| it == self.seats[0].adapter) => {
                Selection::Software(on.len())
            }
            _ => Selection::Indices(on),
        }
    }
}
