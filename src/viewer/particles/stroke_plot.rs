//! A pump's fill and flow over one stroke.

use egui::{Color32, Ui};
use egui_plot::{Line, Plot, PlotPoints, VLine};

use crate::scene::particles::PumpSettings;

const FILL: Color32 = Color32::from_rgb(0xf0, 0xa8, 0x28);
const FLOW: Color32 = Color32::from_rgb(0x56, 0xb4, 0xe9);
const LITRES: f64 = 1e3;

pub fn show(ui: &mut Ui, settings: &PumpSettings, phase: f64) {
    let period = 60.0 / settings.rate;
    let curves = [
        (FILL, "fill", "l", PumpSettings::volume as fn(&PumpSettings, f64) -> f64),
        (FLOW, "flow", "l/s", PumpSettings::flow),
    ];
    ui.horizontal(|ui| {
        for (color, name, unit, value) in curves {
            ui.colored_label(
                color,
                format!("{name} {:.2} {unit}", LITRES * value(settings, phase)),
            );
        }
        ui.label(if settings.flow(phase) >= 0.0 { "upstroke" } else { "downstroke" });
    });
    let plot = Plot::new("stroke").height(110.0).x_axis_label("seconds into the stroke");
    let plot = plot.allow_drag(false).allow_zoom(false).allow_scroll(false).allow_boxed_zoom(false);
    plot.show(ui, |plot| {
        for (color, name, _, value) in curves {
            let point = |at: f64| [at * period, LITRES * value(settings, at)];
            let points: PlotPoints = (0..=64).map(|step| point(f64::from(step) / 64.0)).collect();
            plot.line(Line::new(name, points).color(color).width(1.5));
        }
        plot.vline(VLine::new("now", phase.rem_euclid(1.0) * period).color(Color32::LIGHT_GRAY));
    });
}
