//! The dock along the bottom and the table beside it. Both can be paused while drawing goes on.

use egui::{Align2, Area, Id, Label, RichText, ScrollArea, Ui, vec2};

use super::{
    Machine, graphs,
    history::{FrameHistory, Record},
    style::{self, FAINT, GAP, PADDING, TEXT, figures},
    summary::TimingSummary,
    table,
    timeline::{self, Gesture, Stretch},
};
use crate::viewer::free_space::FreeSpace;

const GRAPH_HEIGHT: f32 = 52.0;
/// Lanes scroll once they would take more than this fraction of the window's height.
const LANES_PART: f32 = 0.34;
/// With less room than this for lanes under the card, the dock stands beside the column.
const LEAST_LANES_HEIGHT: f32 = 120.0;
/// The height of the dock without its lanes.
const HEADER_HEIGHT: f32 = GRAPH_HEIGHT + 2.0 * PADDING + 26.0;

#[derive(Default)]
pub(super) struct Details {
    paused: Option<Paused>,
}

struct Paused {
    history: FrameHistory,
    summary: TimingSummary,
    chosen: usize,
    stretch: Stretch,
}

impl Details {
    pub fn pause_on(&mut self, history: &FrameHistory, serial: usize) {
        self.paused = history.get(serial).map(|record| Paused {
            history: history.clone(),
            summary: TimingSummary::of(history),
            chosen: serial,
            stretch: Stretch::around(record, record.timing.latency_ms()),
        });
    }

    pub fn show(
        &mut self,
        ui: &Ui,
        room: &mut FreeSpace,
        live: &FrameHistory,
        summary: &TimingSummary,
        machine: &Machine,
        has_controls: bool,
    ) {
        let (history, summary) = match &self.paused {
            Some(paused) => (&paused.history, &paused.summary),
            None => (live, summary),
        };
        let chosen = self.paused.as_ref().map(|paused| paused.chosen);
        let Some(record) = chosen.map_or(history.latest(), |serial| history.get(serial)) else {
            return;
        };
        let following = || Stretch::around(record, summary.latency.median + summary.frame_ms);
        let stretch = self.paused.as_ref().map_or_else(following, |paused| paused.stretch);

        let under_card = room.column.height() - HEADER_HEIGHT;
        let is_beside = under_card < LEAST_LANES_HEIGHT;
        let screen = room.beside_column(is_beside);
        let height =
            (LANES_PART * screen.height()).min(if is_beside { f32::MAX } else { under_card });
        let width = (screen.width() - 2.0 * PADDING).max(300.0);
        let (mut jump, mut toggles, mut gesture) = (None, false, None);
        let area = Area::new(Id::new("profiler dock")).pivot(Align2::LEFT_BOTTOM).fade_in(false);
        let dock = area.fixed_pos(screen.left_bottom()).show(ui.ctx(), |ui| {
            style::panel(ui, |ui| {
                ui.set_width(width);
                ui.horizontal(|ui| {
                    if has_controls {
                        toggles =
                            ui.button(if chosen.is_some() { "Resume" } else { "Freeze" }).clicked();
                        let wants_worst = ui.button("Worst frame").clicked();
                        jump = history.worst().filter(|_| wants_worst).map(|worst| worst.serial);
                    }
                    caption(ui, record, has_controls);
                });
                ui.horizontal(|ui| {
                    let size = vec2((width - ui.spacing().item_spacing.x) / 2.0, GRAPH_HEIGHT);
                    jump = graphs::frame_times(ui, history, chosen, size).or(jump);
                    jump = graphs::split(ui, history, size).or(jump);
                });
                ScrollArea::vertical().min_scrolled_height(height).max_height(height).show(
                    ui,
                    |ui| {
                        gesture = timeline::show(ui, history, record, stretch, machine.gpus.len());
                    },
                );
            });
        });
        let above = room.beside_column(true).with_max_y(dock.response.rect.top() - GAP);
        room.take_from_top(table::show(ui, above, room.axes, summary, chosen.map(|_| record)));

        if toggles && self.paused.take().is_some() {
            return;
        }
        let history = self.paused.as_ref().map_or(live, |paused| &paused.history);
        let latest = live.latest().filter(|_| chosen.is_none() && (toggles || gesture.is_some()));
        if let Some(serial) = jump.or(latest.map(|record| record.serial)) {
            self.pause_on(&history.clone(), serial);
        }
        if let Some(paused) = self.paused.as_mut().filter(|_| jump.is_none()) {
            (paused.chosen, paused.stretch) = match gesture {
                Some(Gesture::Move(moved)) => (paused.chosen, moved),
                Some(Gesture::Choose(serial)) => (serial, stretch),
                None => (paused.chosen, stretch),
            };
        }
    }
}

fn caption(ui: &mut Ui, record: &Record, has_controls: bool) {
    let (ms, latency) = (figures(record.frame_ms), figures(record.timing.latency_ms()));
    let (frame, balance) = (record.timing.frame, record.timing.balance());
    let facts = format!("Frame {frame}: {ms} ms, latency {latency} ms, balance {balance:.2}");
    ui.label(RichText::new(facts).color(TEXT));
    if has_controls {
        let hint = RichText::new("Scroll to zoom, drag to pan, click to choose a frame");
        ui.add_space(GAP);
        ui.add(Label::new(hint.font(style::FONT).color(FAINT)).truncate());
    }
}
