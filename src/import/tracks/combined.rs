//! What can be said only of all of a scene's track files together.

use anyhow::{Result, bail, ensure};

use super::counted;
use crate::{
    scene::{Scene, tracks::Tracks},
    table::list_lines,
};

const OUTSIDE: &str = "far from the rest and outside the first view";

/// Checks that the files share a clock, and replaces their notes on the first view with one.
pub(in crate::import) fn review(scene: &mut Scene) -> Result<()> {
    let Some(tracks) = scene.tracks.as_ref().filter(|tracks| tracks.sources.len() > 1) else {
        return Ok(());
    };
    let timed = tracks.logs().filter(|log| log.period.is_some());
    if let [first, others @ ..] = &timed.map(|log| &log.clock).collect::<Vec<_>>()[..] {
        for other in others {
            let [own, others] = [first, other].map(|it| it.doubt.as_ref().map(|it| &it.effect));
            if let Some(doubt) = first.doubt.as_ref().or(other.doubt.as_ref())
                && own != others
            {
                bail!("the track files cannot share a clock, because {}", doubt.question);
            }
            ensure!(
                first.is_dated == other.is_dated,
                "the track files cannot share a clock, because only some have dates; give the \
                 others a date column, or leave the times out with TrackOptions::columns time= \
                 TrackOptions::columns date="
            );
        }
    }
    scene.warnings.retain(|warning| !warning.contains(OUTSIDE));
    scene.warnings.extend(note_strays(tracks));
    Ok(())
}

/// Says which reports the first view leaves out.
pub(super) fn note_strays(tracks: &Tracks) -> Option<String> {
    let mut lines: Vec<_> = tracks.strays().iter().map(|(log, row)| log.table.line(*row)).collect();
    lines.sort_unstable();
    let verb = if lines.len() == 1 { "lies" } else { "lie" };
    let place = if tracks.sources.len() == 1 {
        format!(", on {}", list_lines(&lines))
    } else {
        String::new()
    };
    (!lines.is_empty())
        .then(|| format!("{} {verb} {OUTSIDE}{place}", counted(lines.len(), "report")))
}
