//! Linked groups, and the links between GPUs, under emulation.

use std::{collections::BTreeSet, time::Duration};

use splitframe_test_layer::{Fault, FaultKind, HostImport, Machine, Stage};

use crate::{common::*, emulated::*};

#[test]
fn every_mode_over_peer_links_equals_one_gpu() {
    for (gpus, mode, team_size) in [(2, "sfr", 2), (4, "sfr", 4), (3, "afr", 1), (4, "hybrid", 2)] {
        let machine = on(Machine::new(&[gpus]));
        let links = machine.links("");
        assert!(links.len() == gpus && links[1..].iter().all(|link| link == "peer"), "{links:?}");
        let Rendered { log, teams } =
            machine.render(&format!("--gpus all --link peer --mode {mode}"));
        assert_eq!((log.as_str(), teams[0].len()), ("", team_size));
        assert_eq!(BTreeSet::from_iter(teams.concat()).len(), gpus, "{mode} left a GPU idle");
    }
}

#[test]
fn every_mode_over_peer_links_equals_one_gpu_in_the_window() {
    // A fault that does nothing reports each copy that the last GPU makes after its link's test.
    let counter = Fault::new(3, Stage::Copy, FaultKind::Slow(Duration::ZERO)).after(4).repeating();
    let machine = on(Machine::new(&[4]).fault(counter));
    let mut desktop = machine.view("--gpus all --link peer", true);
    for mode in ["sfr", "afr", "hybrid"] {
        desktop.wait_for_title(&format!("{mode} on 4 GPUs"));
        machine.wait_for_faults(&mut desktop, faults_in(&machine.viewer_log()) + 8);
        assert_shows_the_picture(&mut desktop);
        let first = desktop.screenshot();
        assert!((0..4).all(|_| desktop.screenshot() == first), "{mode} flickers");
        desktop.xdotool("key m");
    }
    desktop.quit();
    assert!(!machine.viewer_log().contains("WARN"));
}

#[test]
fn a_group_works_with_an_unlinked_card_whichever_is_the_primary() {
    let machine = on(Machine::new(&[2, 1]));
    for (gpus, links) in [
        ("0,1,2", ["local", "peer", "host"]),
        ("1,2,0", ["local", "host", "peer"]),
        ("2,0,1", ["local", "host", "host"]),
    ] {
        assert_eq!(machine.links(&format!("--gpus {gpus}")), links);
        assert_eq!(machine.render(&format!("--gpus {gpus}")).teams[0].len(), 3);
    }
    let refusal = failure_of(&mut machine.splitframe("gpus --link peer"));
    assert!(refusal.contains("GPU 2): it is not linked"), "{refusal}");
}

#[test]
fn a_broken_peer_binding_is_caught_by_the_test_pattern() {
    let machine = on(Machine::new(&[2]).ignore_peer_bindings());
    assert_eq!(machine.links(""), ["local", "host"]);
    let refusal = failure_of(&mut machine.splitframe(&sequence("--link peer")));
    assert!(refusal.contains("the peer link failed: the test pattern did not arrive"), "{refusal}");
}

#[test]
fn links_fall_back_from_peer_to_host_to_staged() {
    for (import, expected, failures) in [
        (HostImport::Works, "host", 1),
        (HostImport::Missing, "staged", 2),
        (HostImport::Fails, "staged", 2),
        (HostImport::NotShared, "staged", 2),
    ] {
        let machine = on(Machine::new(&[2])
            .every_gpu(|gpu| (gpu.drops_peer_copies, gpu.host_import) = (true, import)));
        let link = &machine.gpus("")["in_use"][1]["link"];
        assert_eq!(link["kind"], expected);
        assert_eq!(link["failures"].as_array().unwrap().len(), failures);
        assert!(link["gigabytes_per_second"].as_f64().unwrap() > 0.0);
        assert_eq!(machine.render("--gpus all").teams[0].len(), 2);
    }
}

#[test]
fn a_host_link_that_refuses_a_large_frame_becomes_staged() {
    let machine =
        on(Machine::new(&[1, 1]).gpu(1, |gpu| gpu.host_import = HostImport::UpTo(2 << 20)));
    let [log, _] = [("all", "split"), ("0", "alone")].map(|(gpus, file)| {
        let options = format!("--count 2000 --quality fast --size 900x700 --gpus {gpus}");
        stderr_of(&succeed(&mut machine.splitframe(&format!("render {options} -o {file}.png"))))
    });
    assert!(log.contains("carrying on with the staged link") && log.lines().count() == 1, "{log}");
    let image = |file| read_image(machine.folder.path().join(file));
    assert!(image("split.png") == image("alone.png"));
}
