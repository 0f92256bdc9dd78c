//! Outputs that run out of room. A limit on the size of files stands in for a full disk.
#![cfg(unix)]

use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};

use splitframe::testing::Table;
use tempfile::tempdir;

use crate::{common::*, profiling::check_trace};

const SMALL: &str = "--count 2000 --quality fast --size 64x64 --gpus software:1";

/// Expects the program to fail while no file may grow past `blocks` of 512 bytes.
fn failure_with_room_for(blocks: u32, folder: &Path, arguments: &str) -> String {
    let program = splitframe(folder, &format!("{arguments} {SMALL}"));
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("ulimit -f {blocks} && exec \"$@\""), "sh"]).current_dir(folder);
    // The driver's own cache would meet the limit too.
    shell.env("MESA_SHADER_CACHE_DISABLE", "true").env_remove("RUST_LOG");
    failure_of(shell.arg(program.get_program()).args(program.get_args()))
}

#[test]
fn a_trace_still_parses() {
    let folder = tempdir().unwrap();
    for blocks in [30, 47] {
        let message = failure_with_room_for(blocks, folder.path(), "bench --trace t.json");
        assert!(message.contains("t.json"), "{message}");
        assert!(!check_trace(&folder.path().join("t.json")).is_empty());
    }
}

#[test]
fn samples_end_with_a_whole_row() {
    let folder = tempdir().unwrap();
    failure_with_room_for(3, folder.path(), "sample -o s.csv --frames 99");
    let file = folder.path().join("s.csv");
    assert!(fs::read_to_string(&file).unwrap().ends_with('\n') && Table::read(&file).is_ok());
}

#[test]
fn other_outputs_stay_as_they_were() {
    let folder = tempdir().unwrap();
    for (command, file) in [
        ("render -o", "a.png"),
        ("render -o", "a.jpg"),
        ("render -o", "a.exr"),
        ("bench --frames 20 --csv", "a.csv"),
    ] {
        fs::write(folder.path().join(file), "earlier").unwrap();
        let message = failure_with_room_for(1, folder.path(), &format!("{command} {file}"));
        assert!(message.contains(&format!("cannot write {file}")), "{message}");
        assert_eq!(fs::read(folder.path().join(file)).unwrap(), b"earlier");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 4);
}

#[test]
fn a_video_that_ffmpeg_cannot_end_is_not_kept() {
    let folder = tempdir().unwrap();
    // With the signal ignored, ffmpeg's writes fail as they do on a full disk.
    let script = "#!/bin/sh\ntrap '' XFSZ\nulimit -f 1\nPATH=$REAL_PATH exec ffmpeg \"$@\"\n";
    let wrapper = folder.path().join("ffmpeg");
    fs::write(&wrapper, script).unwrap();
    fs::set_permissions(&wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let mut render = splitframe(folder.path(), &format!("render {SMALL} --turntable=5 -o a.mp4"));
    render.env("PATH", folder.path()).env("REAL_PATH", std::env::var_os("PATH").unwrap());
    assert!(failure_of(&mut render).contains("ffmpeg failed"));
    assert!(!folder.path().join("a.mp4").exists());
}
