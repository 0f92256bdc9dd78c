//! The overlay: each GPU's times, the split lines, and the switches.

use clap::ValueEnum;
use egui::{
    Align2, Color32, FontId, Grid, Key, Rect, RichText, Stroke, StrokeKind, Ui, pos2, vec2,
};

use super::{history::History, playback::Playback};
use crate::{
    balance::{Mode, Strategy},
    gpu::AdapterKind,
    split::Engine,
    timing::{FrameTiming, Pass, RegionTiming},
};

const GPU_COLORS: [Color32; 8] = [
    Color32::from_rgb(0x56, 0xb4, 0xe9),
    Color32::from_rgb(0xe6, 0x9f, 0x00),
    Color32::from_rgb(0x2e, 0xc4, 0x96),
    Color32::from_rgb(0xe0, 0x8a, 0xbb),
    Color32::from_rgb(0xf0, 0xe4, 0x42),
    Color32::from_rgb(0xa8, 0x9c, 0xff),
    Color32::from_rgb(0xff, 0x7a, 0x59),
    Color32::from_rgb(0xc8, 0xc8, 0xc8),
];

/// What only the window's owner can do.
pub(super) enum Action {
    OpenTwice(usize),
    Quit,
}

#[derive(Default)]
pub(super) struct Panel {
    is_hidden: bool,
}

impl Panel {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        engine: &mut Engine,
        history: &History,
        playback: &mut Playback,
    ) -> Option<Action> {
        let pressed = |key| ui.input(|input| input.key_pressed(key));
        if pressed(Key::M) {
            engine.set_mode(after(engine.schedule().mode()));
        }
        if pressed(Key::B) {
            engine.set_strategy(after(engine.schedule().strategy()));
        }
        if pressed(Key::Space) {
            playback.toggle_playing();
        }
        if pressed(Key::R) {
            playback.reset_camera();
        }
        playback.is_profiling ^= pressed(Key::P);
        self.is_hidden ^= pressed(Key::O);
        let mut action = pressed(Key::Q).then_some(Action::Quit);
        if self.is_hidden {
            return action;
        }

        history.latest().into_iter().for_each(|frame| split_lines(ui, frame));
        let window = egui::Window::new("Timings").default_pos([12.0, 12.0]).resizable(false);
        window.show(ui.ctx(), |ui| {
            headline(ui, history);
            switches(ui, engine, playback);
            ui.separator();
            gpu_table(ui, engine, history);
            action = action.take().or(remarks(ui, engine));
        });
        action
    }
}

/// The next choice, going round.
fn after<T: ValueEnum + PartialEq + Copy>(current: T) -> T {
    let all = T::value_variants();
    all[all.iter().position(|&value| value == current).map_or(0, |at| at + 1) % all.len()]
}

fn color_of(gpu: usize) -> Color32 {
    GPU_COLORS[gpu % GPU_COLORS.len()]
}

fn split_lines(ui: &Ui, frame: &FrameTiming) {
    let size = frame.view.size;
    let scale = ui.max_rect().size() / vec2(size.width as f32, size.height as f32);
    let corner = |x: u32, y: u32| pos2(x as f32 * scale.x, y as f32 * scale.y);
    for RegionTiming { gpu, region, .. } in &frame.regions {
        let rect =
            Rect::from_min_max(corner(region.x, region.y), corner(region.right(), region.bottom()));
        ui.painter().rect_stroke(rect, 0.0, Stroke::new(1.0, color_of(*gpu)), StrokeKind::Inside);
        let label = format!("GPU {gpu}");
        ui.painter().text(
            rect.right_bottom() - vec2(6.0, 4.0),
            Align2::RIGHT_BOTTOM,
            label,
            FontId::proportional(13.0),
            color_of(*gpu),
        );
    }
}

fn headline(ui: &mut Ui, history: &History) {
    let Some((frame, ms)) = history.latest().zip(history.frame_ms()) else {
        ui.label("Drawing the first frame");
        return;
    };
    ui.horizontal(|ui| {
        ui.label(RichText::new(format!("{:.1} fps", 1e3 / ms)).heading().strong());
        ui.label(format!("{ms:.2} ms   balance {:.2}   {}", frame.balance(), frame.view.size));
    });
}

fn switches(ui: &mut Ui, engine: &mut Engine, playback: &mut Playback) {
    ui.horizontal(|ui| {
        for (mode, name) in Mode::ALL.into_iter().zip(["SFR", "AFR", "Hybrid", "Single"]) {
            if ui
                .selectable_label(engine.schedule().mode() == mode, name)
                .on_hover_text("M")
                .clicked()
            {
                engine.set_mode(mode);
            }
        }
        let current = engine.schedule().strategy();
        egui::ComboBox::from_id_salt("balancer").selected_text(current.to_string()).show_ui(
            ui,
            |ui| {
                for strategy in Strategy::ALL {
                    if ui.selectable_label(current == strategy, strategy.to_string()).clicked() {
                        engine.set_strategy(strategy);
                    }
                }
            },
        );
    });
    ui.horizontal(|ui| {
        if ui
            .button(if playback.is_playing() { "Pause" } else { "Play" })
            .on_hover_text("Space")
            .clicked()
        {
            playback.toggle_playing();
        }
        ui.checkbox(&mut playback.is_profiling, "Keep drawing a still view").on_hover_text("P");
    });
}

fn gpu_table(ui: &mut Ui, engine: &Engine, history: &History) {
    let gpus = engine.gpus();
    // In AFR a GPU's last frame can lie a whole round back.
    let frames = if engine.schedule().mode() == Mode::Sfr { 1 } else { 4 * gpus.len() };
    let latest: Vec<_> = (0..gpus.len()).map(|gpu| history.of_gpu(gpu, frames)).collect();
    Grid::new("gpus").striped(true).min_col_width(52.0).show(ui, |ui| {
        ui.label("ms");
        for (position, gpu) in gpus.iter().enumerate() {
            let details = format!(
                "{}\n{} link, {:.1} GB/s",
                gpu.adapter, gpu.link.kind, gpu.link.gigabytes_per_second
            );
            ui.colored_label(color_of(position), format!("GPU {position}")).on_hover_text(details);
        }
        ui.end_row();
        let mut row = |name: &str, cell: &dyn Fn(&RegionTiming, f64) -> Option<String>| {
            let cells: Vec<_> = latest
                .iter()
                .map(|last| last.and_then(|(region, share)| cell(region, share)))
                .collect();
            if cells.iter().any(Option::is_some) {
                ui.label(name);
                cells.iter().for_each(|cell| {
                    drop(ui.monospace(format!("{:>7}", cell.as_deref().unwrap_or("-"))))
                });
                ui.end_row();
            }
        };
        let time = |ms: f64| (ms > 0.0).then(|| format!("{ms:.2}"));
        for pass in Pass::ALL {
            row(pass.name(), &|region, _| time(region.passes[pass]));
        }
        row("copy", &|region, _| time(region.copy_ms));
        row("compose", &|region, _| time(region.compose_ms));
        row("total", &|region, _| time(region.busy_ms()));
        row("share", &|_, share| Some(format!("{:.0}%", 100.0 * share)));
    });
}

/// Why any GPU is idle or gone, and what can be done with only one.
fn remarks(ui: &mut Ui, engine: &Engine) -> Option<Action> {
    ui.set_max_width(ui.min_rect().width());
    for (_, reason) in engine.schedule().resting() {
        ui.label(reason);
    }
    for notice in engine.notices() {
        ui.colored_label(ui.visuals().warn_fg_color, notice);
    }
    match &engine.gpus()[..] {
        gpus if gpus.iter().all(|gpu| gpu.adapter.kind == AdapterKind::Cpu) => {
            ui.weak("Software devices: the CPU is drawing.");
            None
        }
        [only] => {
            ui.label("Only one GPU is in use, so frames are not split.");
            let button = ui
                .button("Open it twice")
                .on_hover_text("Shows how splitting works, but is no faster");
            button.clicked().then_some(Action::OpenTwice(only.adapter.index))
        }
        _ => None,
    }
}
