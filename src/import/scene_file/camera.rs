//! A scene file's camera, still or moving.

use anyhow::{Result, bail, ensure};

use super::schema::CameraEntry;
use crate::{
    scene::{CameraKey, CameraPath},
    view::Projection,
};

pub fn path(entry: &CameraEntry) -> Result<CameraPath> {
    let projection = match (entry.fov, entry.height) {
        (None, None) => Projection::default(),
        (Some(fov), None) if fov.0 < 180.0 => Projection::Perspective { fov: fov.0 },
        (Some(_), None) => bail!("the camera's `fov` is in degrees, and must be below 180"),
        (None, Some(height)) => Projection::Orthographic { height: height.0 },
        (Some(_), Some(_)) => bail!("give the camera a `fov` or a `height`, not both"),
    };
    let target = entry.target.unwrap_or_default();
    let keys = match (entry.eye, entry.path.as_deref().unwrap_or_default()) {
        (Some(eye), []) => vec![CameraKey { time: 0.0, eye: eye.0, target: target.0 }],
        (None, path @ [_, ..]) => Vec::from_iter(path.iter().map(|key| CameraKey {
            time: key.time.0,
            eye: key.eye.0,
            target: key.target.unwrap_or(target).0,
        })),
        _ => bail!("give the camera either an `eye` or a `path`"),
    };
    ensure!(
        keys.is_sorted_by_key(|key| key.time),
        "the camera's `path` goes back in time; put its keys in order"
    );
    ensure!(
        keys.iter().all(|key| key.eye != key.target),
        "the camera's `eye` is at its `target`; move one of them"
    );
    Ok(CameraPath { keys, projection })
}
