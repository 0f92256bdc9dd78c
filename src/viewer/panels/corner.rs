//! The panel in the lower right corner, for a scene with particles or targets.

use egui::{Align2, Area, Id, Rect, ScrollArea, Ui, pos2};

use crate::viewer::{
    particles,
    profiler::style::{self, GAP, PADDING},
    session::Session,
    tracks::TrackPanels,
};

/// The panel stands above the transport's `bar` if there is no room beside it.
pub fn show(
    ui: &Ui,
    room: Rect,
    bar: Option<Rect>,
    session: &mut Session,
    tracks: &mut TrackPanels,
) {
    let Session { engine, playback, document: Some(_), .. } = session else { return };
    let has_particles = engine.scene().is_some_and(|scene| !scene.particle_systems().is_empty());
    if !has_particles && engine.symbols().is_none() {
        return;
    }
    let id = Id::new("corner");
    let width = ui.memory(|memory| memory.area_rect(id)).map_or(0.0, |rect| rect.width());
    let in_the_way = bar.filter(|bar| bar.right() > room.right() - width);
    let bottom = in_the_way.map_or(room.bottom(), |bar| bar.top() - GAP);
    let height = bottom - room.top() - 2.0 * PADDING;
    let area = Area::new(id).pivot(Align2::RIGHT_BOTTOM).fade_in(false);
    area.fixed_pos(pos2(room.right(), bottom)).show(ui.ctx(), |ui| {
        style::panel(ui, |ui| {
            ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
                if has_particles {
                    particles::show(ui, engine, playback.time());
                }
                engine.symbols().into_iter().for_each(|layer| tracks.show(ui, layer, playback));
            });
        });
    });
}
