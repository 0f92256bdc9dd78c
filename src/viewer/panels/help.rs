//! The list of keys.

use egui::{Frame, Grid, Id, Modal, RichText, ScrollArea, Ui, vec2};

use crate::viewer::{
    commands::SECTIONS,
    profiler::style::{FAINT, TEXT, gpu_color},
};

const COLUMN_WIDTH: f32 = 270.0;
const POINTER: [(&str, &str); 8] = [
    ("Drag", "Orbit; in flight, look"),
    ("Shift+drag", "Pan; also middle or right"),
    ("Wheel", "Zoom; in flight, speed"),
    ("Double click", "Set the pivot"),
    ("Drop", "A model, folder or HDRI"),
    ("W A S D", "Fly; Shift hurries"),
    ("PgUp, PgDn", "Fly up and down"),
    ("Ctrl +, Ctrl -", "Larger or smaller panels"),
];

/// Returns false once the user has clicked outside the list.
pub fn show(ui: &Ui) -> bool {
    let pointer =
        ("Pointer and flight", Vec::from(POINTER.map(|(input, help)| (input.to_owned(), help))));
    let keys =
        SECTIONS.map(|(name, keys)| (name, keys.iter().map(|it| (it.label(), it.help)).collect()));
    let sections = Vec::from_iter([pointer].into_iter().chain(keys));
    let room = ui.max_rect().size() - vec2(50.0, 50.0);
    let columns = ((room.x / COLUMN_WIDTH) as usize).clamp(1, 3);
    let shown = Modal::new(Id::new("help"))
        .frame(Frame::popup(ui.style()).inner_margin(14.0))
        .show(ui.ctx(), |ui| {
            ui.set_width(columns as f32 * COLUMN_WIDTH);
            ScrollArea::vertical().max_height(room.y).min_scrolled_height(room.y).show(ui, |ui| {
                for row in sections.chunks(columns) {
                    ui.columns(columns, |cells| {
                        cells
                            .iter_mut()
                            .zip(row)
                            .for_each(|(ui, (name, rows))| section(ui, name, rows));
                    });
                }
            });
        });
    !shown.backdrop_response.clicked()
}

fn section(ui: &mut Ui, name: &str, rows: &[(String, &str)]) {
    ui.label(RichText::new(name).color(gpu_color(0)));
    Grid::new(name).min_col_width(72.0).show(ui, |ui| {
        for (input, help) in rows {
            ui.colored_label(TEXT, input);
            ui.colored_label(FAINT, *help);
            ui.end_row();
        }
    });
    ui.add_space(8.0);
}
