//! Selecting targets with the pointer, and reading what is known of one.

use egui::{Color32, Grid, Id, Key, Pos2, Rect, ScrollArea, Sense, Stroke, StrokeKind, Ui};
use glam::DVec2;
use indicatif::HumanCount;

use crate::{
    render::SymbolLayer,
    scene::tracks::{Space, map},
    settings::Settings,
    table::excerpt,
    view::View,
    viewer::profiler::style,
};

/// A click this many points from a target's centre still takes it.
const SLACK: f64 = 8.0;
/// A target's row takes at most this fraction of the window's height.
const HEIGHT_SHARE: f32 = 0.4;

/// A click selects, a drag with Ctrl selects a box, Shift adds, and Escape clears. True if the
/// selection may have changed.
pub(super) fn follow_pointer(
    ui: &Ui,
    layer: &mut SymbolLayer,
    view: &View,
    settings: &Settings,
) -> bool {
    let (id, modifiers) = (Id::new("targets"), ui.input(|input| input.modifiers));
    // Any other drag is left to the camera.
    let takes_drags = modifiers.command || ui.ctx().is_being_dragged(id);
    let sense = if takes_drags { Sense::click_and_drag() } else { Sense::click() };
    let response = ui.interact(ui.max_rect(), id, sense);
    let scale = f64::from(view.size.height) / f64::from(ui.max_rect().height());
    let in_pixels = |at: Pos2| DVec2::new(at.x.into(), at.y.into()) * scale;

    if let Some(start) = ui.input(|input| input.pointer.press_origin()) {
        ui.data_mut(|data| data.insert_temp(id, start));
    }
    let corners = ui.data(|data| data.get_temp::<Pos2>(id)).zip(response.interact_pointer_pos());
    let picked = match corners {
        Some((start, end)) if response.dragged() => {
            let (fill, edge) = (Color32::from_white_alpha(12), Stroke::new(1.0, style::TEXT));
            ui.painter().rect(Rect::from_two_pos(start, end), 0.0, fill, edge, StrokeKind::Inside);
            return false;
        }
        Some((start, end)) if response.drag_stopped() => {
            layer.pick_box(view, [start, end].map(in_pixels))
        }
        _ if ui.input(|input| input.key_pressed(Key::Escape)) => Vec::new(),
        _ => match response.interact_pointer_pos().filter(|_| response.clicked()) {
            Some(at) => {
                layer.pick(view, settings, in_pixels(at), SLACK * scale).into_iter().collect()
            }
            None => return false,
        },
    };
    let kept = if modifiers.shift { layer.selection().clone() } else { Default::default() };
    layer.select(kept.into_iter().chain(picked));
    true
}

/// Shows how many targets are selected or, if only one is, its row.
pub(super) fn describe(ui: &mut Ui, layer: &SymbolLayer, time: f64) {
    let selection = layer.selection();
    match selection.first().filter(|_| selection.len() == 1) {
        Some(&index) => {
            let height = HEIGHT_SHARE * ui.ctx().content_rect().height();
            let scroll = ScrollArea::vertical()
                .id_salt("row")
                .max_height(height)
                .min_scrolled_height(height);
            scroll.show(ui, |ui| {
                Grid::new("row").min_row_height(0.0).spacing([10.0, 1.0]).show(ui, |ui| {
                    for (name, value) in facts(layer, index, time) {
                        ui.colored_label(style::FAINT, name);
                        ui.colored_label(style::TEXT, value);
                        ui.end_row();
                    }
                });
            });
        }
        None if selection.is_empty() => {
            drop(ui.colored_label(style::FAINT, "Click or Ctrl-drag to select"))
        }
        None => drop(ui.colored_label(
            style::TEXT,
            format!("{} selected", HumanCount(selection.len() as u64)),
        )),
    }
    ui.add_space(style::PADDING);
}

/// The filled cells of a target's last report, or else its record.
fn facts(layer: &SymbolLayer, index: usize, time: f64) -> Vec<(String, String)> {
    let tracks = layer.tracks();
    if let Some((table, row)) = tracks.row_of(index, time) {
        let cells = table
            .names()
            .iter()
            .zip(0..)
            .map(|(name, column)| (excerpt(name), excerpt(table.cell(row, column))));
        let line = ("line".to_owned(), table.line(row).to_string());
        let is_absent = !tracks.is_present(index, time);
        let absence = is_absent.then(|| ("now".to_owned(), "not reporting".to_owned()));
        let cells = cells.filter(|(_, cell)| !cell.is_empty());
        return absence.into_iter().chain(cells).chain([line]).collect();
    }
    let Some(target) = layer.target(index, time) else { return Vec::new() };
    let at = target.position;
    let position = match tracks.space {
        Space::Map => format!("{:.5}, {:.5}", map::latitude_at(at.y), map::wrapped(at.x)),
        Space::Scene => format!("{:.3}, {:.3}, {:.3}", at.x, at.y, at.z),
    };
    let side = tracks.affiliations.get(usize::from(target.affiliation));
    let facts = [
        ("target", Some(index.to_string())),
        ("type", tracks.symbols.get(usize::from(target.kind)).map(|symbol| symbol.name.clone())),
        ("affiliation", side.map(|side| side.name.clone())),
        ("position", Some(position)),
        ("heading", target.heading.is_finite().then(|| format!("{:.0}\u{b0}", target.heading))),
    ];
    facts.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
