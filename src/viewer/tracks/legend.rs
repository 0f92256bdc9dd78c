//! The types and affiliations, each with a switch that hides it and a count of those present.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use egui::{
    Color32, ColorImage, Image, ScrollArea, Sense, TextureHandle, TextureOptions, Ui, Vec2,
};
use image::{RgbaImage, imageops};
use indicatif::HumanCount;

use crate::{
    render::{Census, Group, SymbolLayer},
    scene::tracks::Symbol,
    viewer::{playback::Playback, profiler::style},
};

const ROW_HEIGHT: f32 = 18.0;
const ICON_TEXELS: u32 = 32;
/// The legend takes at most this fraction of the window's height.
const HEIGHT_SHARE: f32 = 0.3;
/// Counting reads every target, so it is done only this often while they play.
const COUNT_INTERVAL: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Legend {
    /// By kind, made as rows scroll into view. Each has its picture, which another scene changes.
    icons: HashMap<u16, (Arc<RgbaImage>, TextureHandle)>,
    census: Census,
    counted_at: Option<Instant>,
}

impl Legend {
    /// Returns true if the user changed a switch.
    pub fn show(&mut self, ui: &mut Ui, layer: &mut SymbolLayer, playback: &Playback) -> bool {
        if !playback.is_playing() || self.counted_at.is_none_or(|at| at.elapsed() >= COUNT_INTERVAL)
        {
            (self.census, self.counted_at) = (layer.census(playback.time()), Some(Instant::now()));
        }
        let groups = Vec::from_iter(groups(layer));
        let height = HEIGHT_SHARE * ui.ctx().content_rect().height();
        let scroll =
            ScrollArea::vertical().id_salt("groups").max_height(height).min_scrolled_height(height);
        let rows = scroll.show_rows(ui, ROW_HEIGHT, groups.len(), |ui, rows| {
            let row = |&group: &Group| ui.horizontal(|ui| self.row(ui, layer, group)).inner;
            groups[rows].iter().map(row).filter(|&has_changed| has_changed).count()
        });
        rows.inner > 0
    }

    fn row(&mut self, ui: &mut Ui, layer: &mut SymbolLayer, group: Group) -> bool {
        let tracks = layer.tracks();
        let tint = |[red, green, blue]: [u8; 3]| Color32::from_rgb(red, green, blue);
        let (icon, _) = ui.allocate_exact_size(Vec2::splat(ROW_HEIGHT), Sense::hover());
        let name = match group {
            Group::Kind(kind) => {
                let symbol = &tracks.symbols[usize::from(kind)];
                let make = || (symbol.image.clone(), icon_of(ui, symbol));
                let cached = self.icons.entry(kind).or_insert_with(make);
                if !Arc::ptr_eq(&cached.0, &symbol.image) {
                    *cached = make();
                }
                let texture = &cached.1;
                // Affiliations, where there are any, decide the colours.
                let color = if tracks.affiliations.len() > 1 { [255; 3] } else { symbol.color };
                let size = texture.size_vec2() * ROW_HEIGHT / ICON_TEXELS as f32;
                let place = egui::Rect::from_center_size(icon.center(), size);
                Image::new(texture).tint(tint(color)).paint_at(ui, place);
                &symbol.name
            }
            Group::Affiliation(side) => {
                let affiliation = &tracks.affiliations[usize::from(side)];
                ui.painter().rect_filled(icon.shrink(3.0), 2.0, tint(affiliation.color));
                &affiliation.name
            }
        };
        let mut is_shown = !layer.is_hidden(group);
        let has_changed = ui.checkbox(&mut is_shown, name).changed();
        ui.colored_label(style::FAINT, HumanCount(self.census.count(group) as u64).to_string());
        if has_changed {
            layer.set_hidden(group, !is_shown);
        }
        has_changed
    }
}

/// Lists the groups of targets that have a switch.
pub(super) fn groups(layer: &SymbolLayer) -> impl Iterator<Item = Group> {
    let tracks = layer.tracks();
    let kinds = (0..tracks.symbols.len() as u16).map(Group::Kind);
    let sides = (0..tracks.affiliations.len() as u16).map(Group::Affiliation);
    kinds.chain(sides.filter(|_| tracks.affiliations.len() > 1))
}

fn icon_of(ui: &Ui, symbol: &Symbol) -> TextureHandle {
    let (width, height) = symbol.image.dimensions();
    let size = [width, height].map(|side| (side * ICON_TEXELS).div_ceil(width.max(height).max(1)));
    let small = imageops::resize(&*symbol.image, size[0], size[1], imageops::Triangle);
    let image = ColorImage::from_rgba_unmultiplied(size.map(|side| side as usize), &small);
    ui.ctx().load_texture(&symbol.name, image, TextureOptions::LINEAR)
}
