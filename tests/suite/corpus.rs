//! Models that other people's tools wrote load with the counts and bounds expected of them,
//! and draw alike on one device and on three.

use anyhow::{Result, bail, ensure};
use splitframe::{
    import,
    render::Background,
    scene::{Mesh, Rig, Topology},
    settings::Settings,
    split::{Engine, Script},
    view::Size,
};

use crate::{
    common::*,
    corpus_table::{self, Outcome, Row},
};

#[test]
#[ignore = "needs SPLITFRAME_CORPUS"]
fn every_model_matches_its_row() {
    let rows = corpus_table::rows();
    let fault = |row: &Row| Some(format!("{}: {:#}", row.path.display(), check(row).err()?));
    let faults: Vec<_> = rows.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} of {} differ:\n{}", faults.len(), rows.len(), faults.join("\n"));
}

#[test]
#[ignore = "needs SPLITFRAME_CORPUS"]
fn every_model_draws_alike_on_one_and_three_devices() {
    let mut engines = [1, 3].map(|count| Engine::new(software(count)).unwrap());
    for row in corpus_table::rows().iter().filter(|row| row.outcome == Outcome::Loads) {
        let scene = import::load(&row.path).unwrap();
        let (rig, settings) = (Rig::of(&scene, 0.0), Settings::default());
        let request = Script { rig, settings, background: Background::Transparent }
            .request(Size::new(160, 120), 0.0);
        let [one, three] = engines.each_mut().map(|engine| {
            load(engine, &scene);
            engine.render(&request).unwrap()
        });
        let shows = one.pixels().any(|pixel| pixel[3] > 0);
        assert!(
            shows || scene.meshes.iter().all(has_no_area),
            "{} shows nothing",
            row.path.display()
        );
        assert!(one == three, "{} differs", row.path.display());
    }
}

/// Some files exist only to test a parser, and have all their vertices on one line.
fn has_no_area(mesh: &Mesh) -> bool {
    let is_line = |corners: &[u32; 3]| {
        let [a, b, c] = corners.map(|corner| mesh.positions[corner as usize]);
        (b - a).cross(c - a).length() <= 1e-6 * a.distance(b) * a.distance(c)
    };
    mesh.topology == Topology::Triangles && mesh.indices.as_chunks().0.iter().all(is_line)
}

fn check(row: &Row) -> Result<()> {
    ensure!(row.path.is_file(), "is missing");
    let found = match (import::load(&row.path), row.outcome) {
        (Ok(_), Outcome::Refused) => bail!("should be refused"),
        (Err(error), Outcome::Refused) => {
            let message = format!("{error:#}");
            let gives_reason = message.contains("minVersion") || message.contains("it requires");
            return if gives_reason { Ok(()) } else { Err(error) };
        }
        (Err(_), Outcome::Either) => return Ok(()),
        (loaded, _) => loaded?.summary(),
    };
    let counts = [found.triangles, found.points, found.line_segments];
    ensure!(counts == row.counts, "has counts {counts:?}, not {:?}", row.counts);
    let Some(expected) = row.bounds else { return Ok(()) };
    // The table has seven digits, and positions have single precision.
    let tolerance = 1e-5 * expected.radius() + 1e-6 * expected.center().length();
    let close = found.bounds.min.abs_diff_eq(expected.min, tolerance)
        && found.bounds.max.abs_diff_eq(expected.max, tolerance);
    ensure!(close, "has {:?}, not {expected:?}", found.bounds);
    Ok(())
}
