//! Odd machines: which of their GPUs are used, and why the others are not.

use std::{env, process::Command};

use glam::{DVec3, Vec3};
use image::RgbaImage;
use serde_json::Value;
use splitframe::{
    gpu::Selection,
    render::PackedScene,
    scene::{Material, Mesh, Scene, Slot, Texture, Transform},
    split::{Engine, Options},
    view::Size,
};
use splitframe_test_layer::{Driver, Feature, Gpu, Machine, Present};

use crate::{common::*, emulated::*};

fn another_driver(gpu: &mut Gpu) {
    gpu.driver = Some(Driver { name: "Another".to_owned(), id: 3, vendor_id: 0x1002 });
}

/// Why each GPU is left out, or "used".
fn uses(machine: &Emulated, options: &str) -> Vec<String> {
    each(&machine.gpus(options)["gpus"], |gpu| {
        assert_eq!(gpu["used"], gpu["reason"].is_null());
        gpu["reason"].as_str().unwrap_or("used").to_owned()
    })
}

#[test]
fn old_twice_listed_and_software_gpus_are_left_out_with_the_reason() {
    let machine = on(Machine::new(&[1, 1, 1])
        .with_cpu()
        .gpu(0, |gpu| gpu.old_api = true)
        .gpu(2, another_driver)
        .gpu(2, |gpu| gpu.pci_bus = 2));
    let mut expected = [
        "lacks Vulkan 1.3",
        "used",
        "is GPU 1 under another driver",
        "is a software device, and would slow the others",
    ];
    assert_eq!(uses(&machine, ""), expected);
    expected[3] = "used";
    assert_eq!(uses(&machine, "--gpus all"), expected);
    assert_eq!(machine.render("--gpus all").teams[0].len(), 2);
    assert!(failure_of(&mut machine.splitframe("gpus --gpus 0")).contains("lacks Vulkan 1.3"));

    let machine = on(Machine::new(&[2]).every_gpu(|gpu| gpu.old_api = true));
    assert!(failure_of(&mut machine.splitframe(&sequence(""))).contains("no GPU can be used"));
}

#[test]
fn auto_takes_another_kind_of_gpu_only_if_it_draws_alike() {
    let machine = on(Machine::new(&[1, 1, 1])
        .gpu(1, another_driver)
        .gpu(2, another_driver)
        .gpu(1, |gpu| gpu.draws_wrongly = true));
    let under_auto = uses(&machine, "");
    assert!(under_auto[1].starts_with("draws visibly unlike the primary"), "{under_auto:?}");
    assert_eq!([&under_auto[0], &under_auto[2]], ["used"; 2]);
    assert_eq!(uses(&machine, "--gpus all"), ["used"; 3]);
    machine.render("");
}

#[test]
fn gpus_without_wide_atomics_draw_the_same_bytes() {
    // Members that differ cannot be one device, so this pair is opened as separate cards.
    let machine = on(Machine::new(&[2, 1])
        .gpu(1, |gpu| gpu.hidden_features = vec![Feature::Int64Atomics])
        .gpu(2, |gpu| gpu.hidden_features = vec![Feature::Int64]));
    let Rendered { log, teams } = machine.render("--gpus all");
    assert_eq!((log.as_str(), teams[0].len()), ("", 3));
}

#[test]
fn missing_and_wrapping_timestamps_still_give_times() {
    // Twenty bits wrap every millisecond.
    let machine = on(Machine::new(&[1, 1, 2]).every_gpu(|gpu| {
        (gpu.timestamp_bits, gpu.transfer_timestamp_bits) =
            [(0, 0), (20, 0), (20, 20), (20, 20)][gpu.pci_bus as usize - 1];
    }));
    machine.render("--gpus all");
    let report = json_of(&mut machine.splitframe(&format!("bench {SCENE} --gpus all --frames 8")));
    let busy = each(&report["gpus"], |gpu: &Value| gpu["busy_ms"].as_f64().unwrap());
    assert!(busy.len() == 4 && busy.iter().all(|&ms| ms > 0.0 && ms < 1e5), "{busy:?}");
}

#[test]
fn the_primary_is_the_first_gpu_that_can_really_present() {
    let machine = on(Machine::new(&[1, 1, 2])
        .gpu(0, |gpu| gpu.present = Present::SwapchainFails)
        .gpu(1, |gpu| gpu.present = Present::Unsupported));
    let mut desktop = machine.view("--gpus 0,1,3,2", true);
    desktop.wait_for_title("on 4 GPUs");
    assert_shows_the_picture(&mut desktop);
    desktop.quit();
    let log = machine.viewer_log();
    for refusal in [
        "GPU 0) cannot be the primary: it cannot make a swapchain",
        "GPU 1) cannot be the primary: it is not connected",
        "GPU 3) cannot be the primary: it is not connected",
    ] {
        assert!(log.contains(refusal), "{log}");
    }
}

#[test]
fn a_gpu_that_a_scene_does_not_fit_waits_for_one_that_does() {
    const NAME: &str = "machines::a_gpu_that_a_scene_does_not_fit_waits_for_one_that_does";
    // Only the library can load a second scene, so the test runs itself under the layer.
    if env::var_os("SPLITFRAME_LAYERS").is_none() {
        let folder = tempfile::tempdir().unwrap();
        let machine = Machine::new(&[1, 1]).gpu(0, |gpu| gpu.heap_bytes = 50 << 20);
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "--nocapture", NAME]).envs(machine.install(folder.path()).unwrap());
        assert!(String::from_utf8_lossy(&succeed(&mut child).stdout).contains("1 passed"));
        return;
    }
    let [small, large] = [4, 3200].map(|side| PackedScene::new(textured_triangle(side)).unwrap());
    let (small, large) = (std::sync::Arc::new(small), std::sync::Arc::new(large));
    let request = looking(Size::new(48, 48), DVec3::Z * 3.0, DVec3::ZERO);
    let open = |gpus| Engine::new(Options { gpus, ..software(1) }).unwrap();

    let mut alone = open(Selection::Indices(vec![0]));
    alone.load(small.clone()).unwrap();
    let refusal = alone.load(large.clone()).unwrap_err().to_string();
    assert!(refusal.contains("needs 52.") && refusal.contains("room for 50.00 MiB"), "{refusal}");
    let expected = alone.render(&request).unwrap();
    assert_shows_something(&expected);
    drop(alone);

    let mut both = open(Selection::All);
    both.load(large).unwrap();
    assert_shows_something(&both.render(&request).unwrap());
    assert!(both.gpus().len() == 1 && both.notices()[0].contains("GPU 0) is too small"));
    both.load(small).unwrap();
    assert!(both.gpus().len() == 2 && both.notices().is_empty());
    assert!(both.render(&request).unwrap() == expected);
}

fn textured_triangle(side: u32) -> Scene {
    let mut scene = Scene::default();
    let texture = Texture::of(scene.add_image(RgbaImage::from_pixel(side, side, [200; 4].into())));
    let mesh = scene.add_mesh(Mesh {
        indices: vec![0, 1, 2],
        positions: vec![Vec3::NEG_X, Vec3::X, Vec3::Y],
        uvs: [vec![Default::default(); 3], Vec::new()],
        ..Mesh::default()
    });
    let textures = vec![(Slot::BaseColor, texture)];
    let material = scene.add_material(Material { textures, ..Material::default() });
    let node = scene.add_node(None, Transform::default());
    scene.add_instance(node, mesh, material);
    scene
}
