//! Traces, per-frame CSV, the overlay in images, and `sample`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use serde::Deserialize;
use serde_json::Value;
use splitframe::testing::Table;
use tempfile::tempdir;

use crate::common::*;

const SMALL: &str = "--count 5000 --quality fast --gpus software:2";

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct Event {
    ph: String,
    name: String,
    pid: u32,
    tid: u32,
    id: u64,
    ts: f64,
    dur: f64,
    args: Value,
}

impl Event {
    fn end(&self) -> f64 {
        self.ts + self.dur
    }

    fn holds(&self, other: &Self) -> bool {
        (self.pid, self.tid) == (other.pid, other.tid)
            && self.ts <= other.ts
            && other.end() <= self.end()
    }
}

/// The events of one phase, or of any of several.
fn read_events(trace: &Path, phases: &str) -> Vec<Event> {
    let mut trace: Value = serde_json::from_slice(&fs::read(trace).unwrap()).unwrap();
    let events: Vec<Event> = serde_json::from_value(trace["traceEvents"].take()).unwrap();
    events.into_iter().filter(|event| phases.contains(&event.ph)).collect()
}

/// Checks that slices nest and flows run forwards, and returns the slices along each flow.
pub fn check_trace(trace: &Path) -> Vec<String> {
    let slices = read_events(trace, "X");
    for (index, a) in slices.iter().enumerate() {
        for b in slices[..index].iter().filter(|b| (a.pid, a.tid) == (b.pid, b.tid)) {
            let is_apart = a.end() <= b.ts || b.end() <= a.ts;
            assert!(is_apart || b.name == "draw" && b.holds(a), "{a:?} overlaps {b:?}");
        }
    }
    let mut flows = BTreeMap::<u64, Vec<Event>>::new();
    for event in read_events(trace, "stf") {
        flows.entry(event.id).or_default().push(event);
    }
    let route = |steps: &Vec<Event>| {
        let phases: String = steps.iter().map(|step| &*step.ph).collect();
        assert_eq!(phases, format!("s{}f", "t".repeat(steps.len() - 2)));
        assert!(steps.is_sorted_by(|a, b| a.ts < b.ts), "{steps:?}");
        let around = |step| slices.iter().find(|slice| slice.holds(step)).unwrap();
        let frames = steps.iter().map(|step| around(step).args["frame"].as_u64());
        assert_eq!(frames.collect::<BTreeSet<_>>().len(), 1, "{steps:?}");
        Vec::from_iter(steps.iter().map(|step| &*around(step).name)).join(" ")
    };
    flows.values().map(route).collect()
}

#[test]
fn bench_writes_a_sound_trace_and_a_row_for_each_frame() {
    let folder = tempdir().unwrap();
    let name = "=1+1,\"x\".obj";
    fs::write(folder.path().join(name), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n").unwrap();
    let options = "--size 160x90 --frames 3..9 --mode sfr,afr --trace t.json --csv f.csv";
    succeed(&mut splitframe(
        folder.path(),
        &format!("bench {name} demo:statues {SMALL} {options}"),
    ));

    let trace = folder.path().join("t.json");
    assert_eq!(check_trace(&trace), ["submit record draw copy compose"; 6 * 2 + 6]);
    assert!(read_events(&trace, "M")[0].args["name"].as_str().unwrap().starts_with(name));
    assert_eq!(read_events(&trace, "C").iter().filter(|event| event.name == "balance").count(), 12);

    let table = Table::read(&folder.path().join("f.csv")).unwrap();
    let column = |name: &str| table.numbers(table.find(name).unwrap()).unwrap();
    assert_eq!(table.cell(0, 0), format!("'{name}"));
    assert_eq!(column("frame"), Vec::from_iter((3..9).chain(3..9).map(|n| Some(f64::from(n)))));
    for gpu in ["gpu0", "gpu1"] {
        let total = |name| column(&format!("{gpu}_{name}_ms")).into_iter().flatten().sum::<f64>();
        let passes: f64 = splitframe::timing::Pass::ALL.map(|pass| total(pass.name())).iter().sum();
        assert!((0.95..1.001).contains(&(passes / total("draw"))), "{passes} of {}", total("draw"));
    }
}

#[test]
fn a_projection_is_traced_on_its_own_clock() {
    let folder = tempdir().unwrap();
    let options = "--size 96x64 --frames 2 --project 3 --trace t.json";
    succeed(&mut splitframe(folder.path(), &format!("bench {SMALL} {options}")));
    assert_eq!(check_trace(&folder.path().join("t.json")), ["draw copy compose"; 6]);
}

#[test]
fn the_overlay_leaves_most_of_a_rendered_image_as_it_was() {
    let folder = tempdir().unwrap();
    let [plain, card, timeline] = ["", "--overlay", "--overlay=timeline"].map(|overlay| {
        let arguments = format!("render {overlay} demo:statues {SMALL} --size 640x360 -o o.png");
        succeed(&mut splitframe(folder.path(), &arguments));
        read_image(folder.path().join("o.png"))
    });
    let percent = |image| 100 * differing(image, &plain, 0) / plain.pixels().len();
    assert!((5..20).contains(&percent(&card)), "{}", percent(&card));
    assert!(percent(&timeline) > 2 * percent(&card), "{}", percent(&timeline));
}

#[test]
fn a_resumed_sample_has_the_rows_of_an_unbroken_one() {
    let folder = tempdir().unwrap();
    let sample = |rest: &str| {
        let common =
            "sample demo:hall --count 20 --size 48x32 --gpus software:2 --set antialias=off";
        splitframe(folder.path(), &format!("{common} --vary ssao_samples=2..3 {rest}"))
    };
    succeed(&mut sample("--frames 10 -o whole.csv"));
    let text = fs::read_to_string(folder.path().join("whole.csv")).unwrap();
    let cut: usize = text.split_inclusive('\n').take(5).map(str::len).sum();
    fs::write(folder.path().join("cut.csv"), &text[..cut + 30]).unwrap();
    assert_eq!(json_of(&mut sample("--frames 10 -o cut.csv"))["added"], 6);
    assert!(failure_of(&mut sample("--seed 1 -o cut.csv")).contains("cut.csv"));

    let [whole, resumed] =
        ["whole.csv", "cut.csv"].map(|file| Table::read(&folder.path().join(file)).unwrap());
    for column in 0..whole.find("frame_ms").unwrap() {
        assert!(whole.cells(column).eq(resumed.cells(column)), "{}", whole.names()[column]);
    }
    let values = |name| Vec::from_iter(BTreeSet::from_iter(whole.cells(whole.find(name).unwrap())));
    assert_eq!((values("gpus"), values("ssao_samples")), (vec!["1", "2"], vec!["2", "3"]));
    assert_eq!(whole.find("antialias"), None);
}
