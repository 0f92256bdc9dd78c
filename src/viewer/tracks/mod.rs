//! What the viewer adds for targets: selection, a legend and a time slider.

mod clock;
mod legend;
mod selection;

use egui::{Align2, Area, Id, Ui, vec2};

use self::legend::Legend;
use super::{playback::Playback, profiler::style};
use crate::{render::SymbolLayer, view::View};

/// Leaves the graticule's labels in sight.
const BOTTOM_MARGIN: f32 = 24.0;

#[derive(Default)]
pub(super) struct TrackPanels {
    /// The frame on screen, which is what a click is aimed at.
    pub shown: Option<View>,
    legend: Legend,
}

impl TrackPanels {
    /// Clicks select even while the panels are hidden.
    pub fn show(
        &mut self,
        ui: &Ui,
        layer: &mut SymbolLayer,
        playback: &mut Playback,
        has_panels: bool,
    ) {
        let settings = playback.script.settings;
        let mut has_changed =
            self.shown.is_some_and(|view| selection::follow_pointer(ui, layer, &view, &settings));
        let duration = layer.tracks().duration();
        if duration > 0.0 {
            clock::stop_at_end(playback, duration);
        }
        if has_panels {
            let area = |name, anchor, offset| {
                Area::new(Id::new(name)).anchor(anchor, offset).fade_in(false)
            };
            area("legend", Align2::RIGHT_BOTTOM, vec2(-style::GAP, -BOTTOM_MARGIN)).show(
                ui.ctx(),
                |ui| {
                    style::panel(ui, |ui| {
                        selection::describe(ui, layer, playback.time());
                        has_changed |= self.legend.show(ui, layer);
                    });
                },
            );
            if duration > 0.0 {
                area("clock", Align2::CENTER_BOTTOM, vec2(0.0, -BOTTOM_MARGIN))
                    .show(ui.ctx(), |ui| {
                        style::panel(ui, |ui| clock::show(ui, playback, duration))
                    });
            }
        }
        if has_changed {
            playback.start_afresh();
        }
    }
}
