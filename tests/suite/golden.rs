//! A picture of each effect. `SPLITFRAME_BLESS=1` writes them anew; look before committing.

use std::path::Path;

use glam::DVec3;
use splitframe::{render::Background, split::Request, view::Size};

use crate::{common::*, shapes};

/// Each differs from the first in one effect.
const PICTURES: [(&str, &str); 9] = [
    ("plain", ""),
    ("lights", "lights=3"),
    ("transparency", "transparent_layers=100"),
    ("occlusion", "ssao_samples=16 ssao_radius=80"),
    ("antialias", "antialias=on"),
    ("samples", "samples=16"),
    ("scaled", "render_scale=0.5"),
    ("exposed", "exposure=1.5"),
    ("sky", ""),
];

#[test]
fn each_effect_matches_its_picture() {
    let mut engine = engine_with(software(1), &shapes::sampler());
    let mut base = looking(Size::new(240, 150), DVec3::new(1.0, 1.0, 6.0), DVec3::ZERO);
    (base.view.time, base.settings.lights, base.settings.transparent_layers) = (0.3, 0, 0);
    let plain = engine.render(&base).unwrap();
    for (name, assignments) in PICTURES {
        let assignments =
            Vec::from_iter(assignments.split_whitespace().map(|text| text.parse().unwrap()));
        let background = if name == "sky" { Background::Environment } else { base.background };
        let image = engine
            .render(&Request { settings: base.settings.with(&assignments), background, ..base })
            .unwrap();
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/golden/{name}.png"));
        if std::env::var_os("SPLITFRAME_BLESS").is_some() {
            image.save(&path).unwrap();
        }
        // Drivers round and filter a little differently, by far less than any effect does.
        let (wrong, effect) =
            (differing(&image, &read_image(&path), 6), differing(&image, &plain, 6));
        assert!(
            wrong <= 100 && (name == "plain" || effect > 500),
            "{name}: {wrong} wrong, {effect} changed"
        );
    }
}
