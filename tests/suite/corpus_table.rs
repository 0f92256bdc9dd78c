//! The rows of `expected.tsv` in the folder of models that `SPLITFRAME_CORPUS` names.

use std::{collections::HashMap, env, fs, path::PathBuf};

use glam::DVec3;
use splitframe::view::Bounds;

/// What a separate reader found in one model.
pub struct Row {
    pub path: PathBuf,
    pub outcome: Outcome,
    /// Triangles, points and line segments.
    pub counts: [u64; 3],
    /// Some rows leave it blank.
    pub bounds: Option<Bounds>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Loads,
    Refused,
    /// The file is malformed: reading it correctly and refusing it are both right.
    Either,
}

/// Every row. Panics if the variable is not set or the table cannot be read.
pub fn rows() -> Vec<Row> {
    let folder = env::var_os("SPLITFRAME_CORPUS").map(PathBuf::from);
    let folder = folder.expect("set SPLITFRAME_CORPUS to the folder that holds expected.tsv");
    let table = fs::read_to_string(folder.join("expected.tsv")).expect("expected.tsv is readable");
    let mut lines = table.lines();
    let header = lines.next().expect("expected.tsv has a header");
    let row = |line: &str| {
        let cells: HashMap<_, _> = header.split('\t').zip(line.split('\t')).collect();
        let corner = |end: &str| {
            let [x, y, z] =
                ["x", "y", "z"].map(|axis| cells[&*format!("{end}_{axis}")].parse().ok());
            Some(DVec3::new(x?, y?, z?))
        };
        Row {
            path: folder.join(cells["path"]),
            outcome: match cells["notes"] {
                notes if notes.contains("must be refused") => Outcome::Refused,
                notes if notes.contains("do not match the declared") => Outcome::Either,
                _ => Outcome::Loads,
            },
            counts: ["triangles", "points", "line_segments"].map(|n| cells[n].parse().unwrap()),
            bounds: corner("min").zip(corner("max")).map(|(min, max)| Bounds { min, max }),
        }
    };
    let rows: Vec<_> = lines.map(row).collect();
    assert!(!rows.is_empty(), "expected.tsv has no rows");
    rows
}
