//! A control for each setting of the table.

use egui::{Button, Checkbox, ComboBox, Grid, Slider, SliderClamping, Ui};

use crate::settings::{Kind, Setting, Settings, TABLE};

/// A range that is this many times as long as its start, or as 1, gets a logarithmic slider.
const WIDE_RANGE: f64 = 100.0;

pub fn show(ui: &mut Ui, settings: &mut Settings, original: &Settings) {
    ui.spacing_mut().slider_width = 74.0;
    Grid::new("settings").spacing([6.0, 3.0]).show(ui, |ui| {
        // The viewer adds samples one at a time, up to `still_samples`.
        for setting in TABLE.iter().filter(|setting| setting.name != "samples") {
            let hint = format!("{}\n--set {}=", setting.help, setting.name);
            ui.label(setting.label()).on_hover_text(hint);
            control(ui, setting, settings);
            ui.end_row();
        }
    });
    if ui.add_enabled(settings != original, Button::new("Reset all")).clicked() {
        *settings = *original;
    }
}

fn control(ui: &mut Ui, setting: &'static Setting, settings: &mut Settings) {
    let mut value = setting.value_in(settings);
    match setting.kind {
        Kind::Switch => {
            let mut is_on = value != 0.0;
            ui.add(Checkbox::without_text(&mut is_on));
            value = is_on.into();
        }
        Kind::Choice(names) => {
            ComboBox::from_id_salt(setting.name).selected_text(names[value as usize]).show_ui(
                ui,
                |ui| {
                    (0..).zip(names).for_each(|(place, name)| {
                        drop(ui.selectable_value(&mut value, f64::from(place), *name))
                    });
                },
            );
        }
        Kind::Integer | Kind::Real => {
            let start = if setting.min > 0.0 { setting.min } else { 1.0 };
            let slider =
                Slider::new(&mut value, setting.min..=setting.max).clamping(SliderClamping::Edits);
            let slider = if setting.kind == Kind::Integer {
                slider.integer()
            } else {
                slider.smallest_positive(0.01).max_decimals(2)
            };
            ui.add(slider.logarithmic(setting.max >= WIDE_RANGE * start));
        }
    }
    *settings = settings.with(&[setting.nearest(value)]);
}
