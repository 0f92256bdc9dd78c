//! The scene's statistics, and its tree.

use egui::{Align, Checkbox, Label, Layout, RichText, ScrollArea, Sense, Shape, Stroke, Ui, vec2};
use indicatif::{HumanBytes, HumanCount};

use crate::viewer::{
    document::Document,
    profiler::style::{self, FAINT, TEXT},
    tree::{SceneTree, Totals},
};

const ROW_HEIGHT: f32 = 18.0;
const INDENT: f32 = 10.0;
/// Deeper rows move no further right, so that their names still show.
const MOST_INDENTS: usize = 10;
const MOST_WARNINGS: usize = 20;

pub fn show(ui: &mut Ui, height: f32, document: &mut Document, scene_bytes: u64) {
    let top = ui.cursor().top();
    statistics(ui, document, scene_bytes);
    let tree = &mut document.tree;
    if tree.rows.is_empty() {
        return;
    }
    ui.separator();
    let mut has_changed = false;
    let height = (height - (ui.cursor().top() - top)).max(ROW_HEIGHT);
    ui.spacing_mut().item_spacing = vec2(2.0, 0.0);
    let scroll = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
    scroll.show_rows(ui, ROW_HEIGHT, tree.listed.len(), |ui, places| {
        for index in Vec::from_iter(places.filter_map(|place| tree.listed.get(place).copied())) {
            ui.horizontal(|ui| has_changed |= row(ui, tree, index));
        }
    });
    if has_changed {
        document.is_hiding_stale = true;
        ui.ctx().request_repaint();
    }
}

fn statistics(ui: &mut Ui, document: &Document, scene_bytes: u64) {
    let others = document.counts.map(|(name, count)| (name, count as u64));
    let counts = counted(named(document.tree.totals()).into_iter().chain(others));
    let size = document.packed.bounds().max - document.packed.bounds().min;
    let [x, y, z] = size.to_array().map(|side| format!("{side:.2e}").parse().unwrap_or(side));
    ui.label(RichText::new(counts).color(TEXT));
    let memory = HumanBytes(scene_bytes);
    ui.colored_label(FAINT, format!("{x} \u{d7} {y} \u{d7} {z} units, {memory} on each GPU"));
    if !document.warnings.is_empty() {
        let shown = &document.warnings[..document.warnings.len().min(MOST_WARNINGS)];
        let label = format!("Warnings: {}", document.warnings.len());
        ui.colored_label(ui.visuals().warn_fg_color, label).on_hover_text(shown.join("\n\n"));
    }
}

fn named(totals: Totals) -> [(&'static str, u64); 4] {
    let Totals { triangles, lines, points, meshes } = totals;
    [("triangles", triangles), ("lines", lines), ("points", points), ("meshes", meshes)]
}

/// Lists the counts that are not zero, keeping each on one line with its noun.
fn counted(counts: impl IntoIterator<Item = (&'static str, u64)>) -> String {
    let phrase = |(name, count): (&str, u64)| {
        let ending = if name == "meshes" { 2 } else { 1 };
        format!(
            "{}\u{a0}{}",
            HumanCount(count),
            &name[..name.len() - if count == 1 { ending } else { 0 }]
        )
    };
    Vec::from_iter(counts.into_iter().filter(|(_, count)| *count > 0).map(phrase)).join(", ")
}

/// Shows one row of the tree, and returns true if the user hid or revealed it.
fn row(ui: &mut Ui, tree: &mut SceneTree, index: usize) -> bool {
    ui.add_space(INDENT * tree.rows[index].depth.min(MOST_INDENTS) as f32);
    let (rect, arrow) = ui.allocate_exact_size(vec2(14.0, ROW_HEIGHT), Sense::click());
    if tree.rows[index].end > index + 1 {
        let turn = |v: egui::Vec2| if tree.rows[index].is_open { -v.rot90() } else { v };
        let corners = [vec2(-2.5, -4.0), vec2(3.5, 0.0), vec2(-2.5, 4.0)];
        let corners = corners.map(|corner| rect.center() + turn(corner));
        ui.painter().add(Shape::convex_polygon(corners.into(), FAINT, Stroke::NONE));
        if arrow.clicked() {
            tree.toggle_open(index);
        }
    }
    let mut is_shown = !tree.is_hidden(index);
    let check = ui.add(Checkbox::without_text(&mut is_shown));
    let clicked = check.on_hover_text("Ctrl+click shows this alone").clicked();
    if clicked && ui.input(|input| input.modifiers.command) {
        tree.set_all_hidden(true);
        tree.set_hidden(index, false);
    } else if clicked {
        tree.set_hidden(index, !is_shown);
    }
    let (row, color) = (&tree.rows[index], if is_shown { TEXT } else { FAINT });
    ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
        let primitives = HumanCount(row.totals.triangles + row.totals.lines + row.totals.points);
        let count = RichText::new(primitives.to_string()).font(style::FONT).color(FAINT);
        ui.label(count).on_hover_text(counted(named(row.totals)));
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(&row.name).color(color)).truncate());
        });
    });
    clicked
}
