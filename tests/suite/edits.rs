//! Editing a loaded scene.

use std::sync::Arc;

use fastrand::Rng;
use glam::{DAffine3, DVec3, Vec3, Vec4};
use image::RgbaImage;
use splitframe::{
    ErrorKind,
    balance::Mode,
    gpu::Selection,
    render::{InstanceId, LightId, MaterialId, MeshId, PackedScene},
    scene::*,
    split::{Engine, Frame, Options, Request, Script},
    testing::Emulation,
    view::Size,
};
use splitframe_test_layer::{Fault, FaultKind, Machine, Stage};

use crate::{
    common::*,
    edit_model::Model,
    emulated::is_running_on,
    shapes::{self, quad, unlit},
};

fn request_at(time: f64) -> Request {
    let mut request = looking(Size::new(96, 64), DVec3::new(1.0, 1.0, 6.0), DVec3::ZERO);
    (request.view.time, request.settings.transparent_layers) = (time, 16);
    request
}

/// Makes a few edits before each of many frames, and keeps frames in flight meanwhile.
fn edit_and_draw(
    engine: &mut Engine,
    seed: u64,
    frames: usize,
) -> Vec<(Scene, Request, RgbaImage)> {
    let (mut model, mut random) = (Model::new(), Rng::with_seed(seed));
    load(engine, &model.scene());
    let (mut asked, mut images) = (Vec::new(), Vec::new());
    while images.len() < frames {
        if asked.len() < frames && engine.frames_in_flight() < 3 {
            (0..random.u8(1..6)).for_each(|_| model.edit(&mut engine.edit().unwrap(), &mut random));
            // Times repeat, so that some frames differ by their edits alone.
            let (_, request) =
                asked.push_mut((model.scene(), request_at(f64::from(random.u8(..2)) * 0.3)));
            engine.submit(request).unwrap();
        } else {
            images.push(engine.next_frame(true).unwrap().image.unwrap());
        }
    }
    asked.into_iter().zip(images).map(|((scene, request), image)| (scene, request, image)).collect()
}

fn assert_equal_fresh_loads(
    fresh: &mut Engine,
    frames: &[(Scene, Request, RgbaImage)],
    what: &str,
) {
    for (index, (scene, request, image)) in frames.iter().enumerate() {
        load(fresh, scene);
        assert_eq!(
            differing(image, &fresh.render(request).unwrap(), 0),
            0,
            "{what}, frame {index}"
        );
    }
    assert!(
        frames.windows(2).filter(|pair| pair[0].2 != pair[1].2).count() > frames.len() / 2,
        "{what}: little changed"
    );
}

#[test]
fn any_edits_draw_the_bytes_of_a_fresh_load_on_one_device_and_three() {
    let [mut one, mut three, mut fresh] =
        [1, 3, 1].map(|count| Engine::new(software(count)).unwrap());
    for (seed, mode) in [(1, Mode::Sfr), (2, Mode::Afr), (3, Mode::Sfr)] {
        let frames = edit_and_draw(&mut one, seed, 14);
        assert_equal_fresh_loads(&mut fresh, &frames, &format!("seed {seed}"));
        three.set_mode(mode);
        let split = edit_and_draw(&mut three, seed, frames.len());
        assert!(split.iter().zip(&frames).all(|(a, b)| a.2 == b.2), "seed {seed}, {mode}");
    }
}

#[test]
fn edits_hold_where_the_heap_grows_into_more_banks() {
    let emulation = Emulation {
        without_descriptor_indexing: true,
        max_bank_bytes: Some(256 << 10),
        ..software(1).emulation
    };
    let [mut edited, mut fresh] =
        [2, 1].map(|count| Engine::new(Options { emulation, ..software(count) }).unwrap());
    assert_equal_fresh_loads(&mut fresh, &edit_and_draw(&mut edited, 4, 12), "small banks");
}

#[test]
fn frames_that_are_drawn_again_after_a_fault_keep_their_own_version() {
    if is_running_on(
        Machine::new(&[1, 1]).fault(Fault::new(1, Stage::Draw, FaultKind::DeviceLost).after(5)),
    ) {
        let mut engine = Engine::new(Options { gpus: Selection::All, ..software(1) }).unwrap();
        let frames = edit_and_draw(&mut engine, 5, 10);
        assert_eq!(engine.gpus().len(), 1);
        assert_equal_fresh_loads(&mut engine, &frames, "after a fault");
    }
}

#[test]
fn a_linked_group_draws_edits_animation_particles_and_symbols_as_one_gpu_does() {
    if !is_running_on(Machine::new(&[3])) {
        return;
    }
    let [mut group, mut alone] = [Selection::All, Selection::Indices(vec![0])]
        .map(|gpus| Engine::new(Options { gpus, ..software(1) }).unwrap());
    assert_eq!(group.gpus()[2].link.kind.to_string(), "peer");
    for (seed, mode) in [(6, Mode::Sfr), (7, Mode::Afr)] {
        group.set_mode(mode);
        assert_equal_fresh_loads(
            &mut alone,
            &edit_and_draw(&mut group, seed, 7),
            &format!("{mode}"),
        );
        for scene in ["pump", "tracks"].map(|name| demo::build(name, Some(3000)).unwrap()) {
            let requests = (0..4)
                .map(|step| Script::of(&scene).request(Size::new(96, 64), f64::from(step) * 0.4));
            let [split, whole] = [&mut group, &mut alone].map(|engine| {
                let mut images = Vec::new();
                load(engine, &scene);
                let keep = |frame: Frame| {
                    images.extend(frame.image);
                    Ok(())
                };
                engine.stream(requests.clone(), true, keep).unwrap();
                images
            });
            assert_shows_something(&whole[0]);
            assert!(split == whole && whole[0] != whole[3], "{mode}");
        }
    }
}

/// A wall of small squares, which has tiers of nodes above its instances.
fn wall(count: usize) -> Scene {
    let mut scene = Scene::default();
    let (mesh, material) =
        (scene.add_mesh(quad(Vec3::X * 0.4, Vec3::Y * 0.4)), scene.add_material(unlit(Vec4::ONE)));
    for index in 0..count {
        let node = scene.add_node(
            None,
            Transform::at(DVec3::new((index % 400) as f64, (index / 400) as f64, 0.0)),
        );
        scene.add_instance(node, mesh, material);
    }
    scene
}

fn draw_timed(engine: &mut Engine, request: &Request) -> (RgbaImage, u64) {
    engine.submit(request).unwrap();
    let Frame { image, timing } = engine.next_frame(true).unwrap();
    (image.unwrap(), timing.regions.iter().map(|region| region.uploaded_bytes).max().unwrap())
}

#[test]
fn moving_one_of_100_000_instances_uploads_under_4_kib() {
    let mut scene = wall(100_000);
    let mut engine = engine_with(software(1), &scene);
    // The view holds none of the wall, and so no box above the instance until those are refitted.
    let place = DVec3::new(-50.0, -50.0, 0.0);
    let request = looking(Size::new(32, 32), place + DVec3::Z * 3.0, place);
    assert!(!shows_something(&draw_timed(&mut engine, &request).0));
    engine
        .edit()
        .unwrap()
        .move_instance(InstanceId(77_777), DAffine3::from_translation(place))
        .unwrap();
    let (image, bytes) = draw_timed(&mut engine, &request);
    assert!(bytes < 4096, "{bytes}");
    assert_shows_something(&image);
    scene.nodes[77_777].transform = Transform::at(place);
    assert!(image == draw(&scene, &request));
}

#[test]
fn a_scene_whose_parts_come_and_go_stops_growing() {
    let mut engine = engine_with(software(1), &wall(10));
    let (mesh, request) =
        (shapes::rippled_ball(40, 0.05), looking(Size::new(8, 8), DVec3::Z * 5.0, DVec3::ZERO));
    let sizes = [(); 4].map(|()| {
        for _ in 0..25 {
            let mut editor = engine.edit().unwrap();
            let (mesh, material) =
                (editor.add_mesh(&mesh).unwrap(), editor.add_material(unlit(Vec4::ONE)).unwrap());
            let instance = editor.add_instance(mesh, material, DAffine3::IDENTITY).unwrap();
            engine.render(&request).unwrap();
            let mut editor = engine.edit().unwrap();
            editor
                .remove_instance(instance)
                .and(editor.remove_mesh(mesh))
                .and(editor.remove_material(material))
                .unwrap();
        }
        engine.scene_bytes()
    });
    assert_eq!(sizes[1], sizes[3], "{sizes:?}");
}

#[test]
fn frames_go_on_once_an_edit_that_was_too_large_is_undone() {
    let emulation = Emulation { max_bank_bytes: Some(256 << 10), ..software(1).emulation };
    let mut engine = engine_with(Options { emulation, ..software(2) }, &wall(10));
    let request = looking(Size::new(32, 32), DVec3::Z * 5.0, DVec3::ZERO);
    let before = engine.render(&request).unwrap();
    let mut editor = engine.edit().unwrap();
    let mesh = editor.add_mesh(&shapes::rippled_ball(300, 0.05)).unwrap();
    let instance = editor.add_instance(mesh, MaterialId(0), DAffine3::IDENTITY).unwrap();
    assert_eq!(ErrorKind::of(&engine.render(&request).unwrap_err()), Some(ErrorKind::TooLarge));
    let mut editor = engine.edit().unwrap();
    editor.remove_instance(instance).and(editor.remove_mesh(mesh)).unwrap();
    assert!(engine.render(&request).unwrap() == before && engine.gpus().len() == 2);
}

#[test]
fn refining_takes_no_edits_from_the_scene_that_brings_the_levels() {
    let scene = shapes::scene_of(shapes::rippled_ball(40, 0.02), Material::default());
    let [mut ours, mut theirs] = [(); 2].map(|()| engine_with(software(1), &scene));
    theirs.load(ours.scene().unwrap().with_detail_levels(&false.into()).unwrap()).unwrap();
    theirs.edit().unwrap().remove_instance(InstanceId(0)).unwrap();
    ours.start_refining(theirs.scene().unwrap().clone().into()).unwrap();
    assert_shows_something(&ours.render(&request_at(0.0)).unwrap());
    assert!(!ours.scene().unwrap().lacks_detail_levels());
}

#[test]
fn levels_of_detail_arrive_without_a_second_upload_and_keep_edits() {
    let mut scene = shapes::scene_of(shapes::rippled_ball(200, 0.02), Material::default());
    let mut request = looking(Size::new(64, 64), DVec3::Z * 6.0, DVec3::ZERO);
    request.settings.lod_error = 1.0;
    for is_edited in [false, true] {
        let mut engine = engine_with(software(2), &scene);
        let before = engine.scene_bytes();
        let refined = Arc::new(engine.scene().unwrap().with_detail_levels(&false.into()).unwrap());
        if is_edited {
            engine
                .edit()
                .unwrap()
                .move_instance(InstanceId(0), DAffine3::from_translation(DVec3::X))
                .unwrap();
            scene.nodes[0].transform = Transform::at(DVec3::X);
        }
        engine.submit(&request).unwrap();
        engine.start_refining(refined.clone()).unwrap();
        assert!(engine.frames_in_flight() == 1 && !engine.is_loading());
        let full = engine.next_frame(true).unwrap().image.unwrap();
        let (mut image, mut uploaded) = (full.clone(), 0);
        while engine.is_refining() {
            let (latest, bytes) = draw_timed(&mut engine, &request);
            (image, uploaded) = (latest, uploaded + bytes);
        }
        let added = refined.bytes() - before;
        assert!(
            (added / 2..added + before / 4).contains(&uploaded),
            "{uploaded} for {added} more than {before}"
        );
        engine
            .load(
                PackedScene::new(scene.clone()).unwrap().with_detail_levels(&false.into()).unwrap(),
            )
            .unwrap();
        assert!(image == engine.render(&request).unwrap() && image != full);
    }
}

#[test]
fn a_bad_edit_is_refused_and_changes_nothing() {
    let mut engine = Engine::new(software(1)).unwrap();
    assert!(engine.edit().is_err());
    load(&mut engine, &shapes::sampler());
    let before = engine.render(&request_at(0.0)).unwrap();
    let mut editor = engine.edit().unwrap();
    let textured =
        Material { textures: vec![(Slot::BaseColor, Texture::of(9))], ..Material::default() };
    for (outcome, cause) in [
        (
            editor.add_mesh(&Mesh { indices: vec![0, 1, 9], ..quad(Vec3::X, Vec3::Y) }).map(drop),
            "indices[2] is 9",
        ),
        (editor.add_image(RgbaImage::new(0, 3)).map(drop), "0x3"),
        (editor.set_material(MaterialId(0), textured), "there is no image 9"),
        (
            editor.add_instance(MeshId(99), MaterialId(0), DAffine3::IDENTITY).map(drop),
            "there is no mesh 99",
        ),
        (editor.move_instance(InstanceId(0), DAffine3::NAN), "not finite"),
        (editor.move_instance(InstanceId(7), DAffine3::IDENTITY), "is skinned"),
        (editor.set_instance_material(InstanceId(0), MaterialId(99)), "there is no material 99"),
        (editor.set_light_color(LightId(0), Vec3::NAN), "not finite"),
        (editor.remove_mesh(MeshId(1)), "instance 1 still uses mesh 1"),
        (editor.remove_material(MaterialId(2)), "instance 2 still uses material 2"),
        (editor.remove_image(1), "material 0 still uses image 1"),
        (editor.remove_light(LightId(3)), "there is no light 3"),
    ] {
        let error = outcome.unwrap_err();
        assert!(
            format!("{error:#}").contains(cause)
                && ErrorKind::of(&error) == Some(ErrorKind::InvalidInput),
            "{error:#}"
        );
    }
    assert!(engine.render(&request_at(0.0)).unwrap() == before);
    let other = PackedScene::new(wall(1)).unwrap().with_detail_levels(&false.into()).unwrap();
    assert!(engine.start_refining(other.into()).is_err());
    assert!(engine.release_host_copy(), "the scene counts as changed");
}

#[test]
fn a_released_scene_still_animates_but_takes_no_edits() {
    let scene = shapes::sampler();
    let mut engine = engine_with(software(2), &scene);
    assert!(engine.release_host_copy() && engine.edit().is_err());
    assert!(engine.scene().unwrap().with_detail_levels(&false.into()).is_err());
    assert!(engine.render(&request_at(0.4)).unwrap() == draw(&scene, &request_at(0.4)));
    assert!(engine.load(engine.scene().unwrap().clone()).is_err());
}
