//! Models that other people's tools wrote load with the counts and bounds expected of them.

#[path = "common/corpus.rs"]
mod corpus;

use anyhow::{Result, bail, ensure};
use corpus::{Outcome, Row};
use splitframe::import;

#[test]
#[ignore = "needs SPLITFRAME_CORPUS"]
fn every_model_matches_its_row() {
    let rows = corpus::rows();
    let fault = |row: &Row| Some(format!("{}: {:#}", row.path.display(), check(row).err()?));
    let faults: Vec<_> = rows.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{} of {} differ:\n{}", faults.len(), rows.len(), faults.join("\n"));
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
