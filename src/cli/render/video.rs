//! MP4, by piping frames to ffmpeg.

use std::{
    io::{Read, Seek, Write},
    path::{self, Path},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, anyhow, bail};

use super::rows::{Rows, Unfinished};
use crate::view::Size;

/// These options suit every player: even sides, and 4:2:0 with its colours declared.
const OUTPUT_OPTIONS: &str = "-vf pad=ceil(iw/2)*2:ceil(ih/2)*2,scale=out_color_matrix=bt709 \
    -pix_fmt yuv420p -colorspace bt709 -color_primaries bt709 -color_trc iec61966-2-1 \
    -crf 18 -movflags +faststart -f mp4 -y";

pub fn check_installed() -> Result<()> {
    Command::new("ffmpeg").arg("-version").output().map(drop).map_err(|error| {
        anyhow!(
            "MP4 needs ffmpeg, which could not be run: {error}; \
             install it, or write a sequence with -o frame-{{frame}}.png"
        )
    })
}

pub fn encode(file: &Path, size: Size, fps: f64, row_count: u64, mut rows: Rows) -> Result<()> {
    // A pipe that nobody read could fill, and stall ffmpeg.
    let mut log = tempfile::tempfile()?;
    let mut ffmpeg = Command::new("ffmpeg")
        // Without `-xerror`, ffmpeg succeeds even if the disk fills while it ends the file.
        .args(["-xerror", "-loglevel", "error", "-f", "rawvideo", "-pixel_format", "rgba"])
        .args(["-video_size", &size.to_string(), "-framerate", &fps.to_string()])
        .args(["-i", "-"])
        .args(OUTPUT_OPTIONS.split_whitespace())
        // A relative name with a colon in it would be taken for an address.
        .arg(path::absolute(file)?)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(log.try_clone()?)
        .spawn()
        .context("ffmpeg could not be run")?;
    let mut pipe = ffmpeg.stdin.take().context("ffmpeg has no input")?;
    let sent = (0..row_count).try_for_each(|_| anyhow::Ok(pipe.write_all(rows.take()?)?));
    drop(pipe);
    let status = ffmpeg.wait()?;
    if !status.success() && !sent.as_ref().is_err_and(|error| error.is::<Unfinished>()) {
        let mut text = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut text)?;
        let text = String::from_utf8_lossy(&text);
        let cause = text.lines().next().unwrap_or("it gave no reason");
        bail!("ffmpeg failed ({status}): {cause}; try a smaller size, or a .png sequence");
    }
    sent
}
