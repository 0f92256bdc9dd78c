//! What the viewer adds for targets: selection and a legend.

mod legend;
mod selection;

use egui::Ui;

use self::legend::Legend;
use super::playback::Playback;
use crate::{render::SymbolLayer, view::View};

#[derive(Default)]
pub(super) struct TrackPanels {
    legend: Legend,
}

impl TrackPanels {
    /// Clicks are aimed at the frame that is `shown`, and select even while the panels are hidden.
    pub fn follow_pointer(
        &self,
        ui: &Ui,
        layer: &mut SymbolLayer,
        shown: Option<View>,
        playback: &mut Playback,
    ) {
        let Some(view) = shown else { return };
        if selection::follow_pointer(ui, layer, &view, &playback.request(view).settings) {
            playback.start_afresh();
        }
    }

    pub fn show(&mut self, ui: &mut Ui, layer: &mut SymbolLayer, playback: &mut Playback) {
        selection::describe(ui, layer, playback.time());
        if self.legend.show(ui, layer, playback) {
            playback.start_afresh();
        }
    }
}
