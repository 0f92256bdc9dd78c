//! The profiler: a compact card and, a click away, a timeline and each pass's times.
//!
//! It reads timing records and changes nothing but its own views, so it serves the window and
//! `render --overlay` alike.

mod card;
mod details;
mod graphs;
mod history;
mod machine;
mod picture;
pub(super) mod style;
mod summary;
mod table;
mod timeline;

use std::time::{Duration, Instant};

use egui::Ui;

use self::{details::Details, history::FrameHistory, summary::TimingSummary};
pub use self::{machine::Machine, picture::Extra};
use super::free_space::FreeSpace;
use crate::{span::Span, timing::FrameTiming};

/// Figures that change more often than this cannot be read.
const REFRESH: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Profiler {
    extras: Vec<Extra>,
    history: FrameHistory,
    summary: TimingSummary,
    /// When the summary was made, and whether frames have come since.
    summed: Option<Instant>,
    is_stale: bool,
    details: Details,
}

impl Profiler {
    pub fn showing(extras: &[Extra]) -> Self {
        Self { extras: extras.to_vec(), ..Self::default() }
    }

    pub fn record(&mut self, timing: FrameTiming) {
        self.history.push(timing);
        self.is_stale = true;
    }

    /// Adds what it took to show the latest frame.
    pub fn record_showing(&mut self, spans: &[Span]) {
        self.history.amend(spans);
    }

    /// Forgets all frames, for when the GPUs have changed.
    pub fn clear(&mut self) {
        *self = Self { extras: std::mem::take(&mut self.extras), ..Self::default() };
    }

    pub fn shows(&self, extra: Extra) -> bool {
        self.extras.contains(&extra)
    }

    pub fn toggle(&mut self, extra: Extra) {
        match self.extras.iter().position(|&shown| shown == extra) {
            Some(at) => drop(self.extras.remove(at)),
            None => self.extras.push(extra),
        }
    }

    /// `controls` adds the caller's own widgets to the card, above the profiler's. Without
    /// it, the overlay is only to be looked at and has no buttons.
    pub fn show(
        &mut self,
        ui: &Ui,
        room: &mut FreeSpace,
        machine: &Machine,
        controls: Option<&mut dyn FnMut(&mut Ui)>,
    ) {
        match self.summed.and_then(|at| REFRESH.checked_sub(at.elapsed())) {
            _ if !self.is_stale => {}
            Some(wait) => ui.ctx().request_repaint_after(wait),
            None => self.refresh(),
        }
        let (has_controls, mut chosen, mut toggled) = (controls.is_some(), None, None);
        let card = card::show(ui, room.column.min, |ui| {
            card::headline(ui, &self.summary, &self.history);
            chosen = graphs::frame_times(ui, &self.history, None, card::GRAPH_SIZE);
            card::gpus(ui, &self.summary, machine);
            card::remarks(ui, &self.summary, machine);
            if let Some(controls) = controls {
                ui.separator();
                controls(ui);
                toggled = card::extras(ui, &self.extras);
            }
        });
        room.take_from_column(card);
        if let Some(serial) = chosen {
            self.details.pause_on(&self.history, serial);
            toggled = (!self.extras.contains(&Extra::Timeline)).then_some(Extra::Timeline);
        }
        toggled.into_iter().for_each(|extra| self.toggle(extra));
        if self.shows(Extra::Timeline) {
            self.details.show(ui, room, &self.history, &self.summary, machine, has_controls);
        }
        if let Some(latest) = self.history.latest() {
            picture::show(ui, room, latest, &self.extras);
        }
    }

    pub fn refresh(&mut self) {
        self.summary = TimingSummary::of(&self.history);
        (self.summed, self.is_stale) = (Some(Instant::now()), false);
    }
}
