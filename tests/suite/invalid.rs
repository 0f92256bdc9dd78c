//! What a program can get wrong when it calls the library.

use glam::{DVec3, Vec3};
use splitframe::{
    ErrorKind, import,
    render::PackedScene,
    scene::{
        CameraPath, Rig, Scene, SceneCamera, Transform, demo,
        tracks::{Source, Target, Targets},
    },
    split::{Engine, Request, Script},
    view::{Projection, Size},
};

use crate::{common::*, shapes};

/// A part of the message, and what brings it about.
type Flaw<T> = (&'static str, fn(&mut T));

/// Has every kind of part that holds an index.
fn whole_scene() -> Scene {
    let mut scene = shapes::sampler();
    scene.merge(demo::build("pump", Some(1000)).unwrap());
    scene.tracks = demo::build("tracks", Some(10)).unwrap().tracks;
    scene.tracks.as_mut().unwrap().space = splitframe::scene::tracks::Space::Scene;
    scene.camera_path = None;
    let (name, projection) = ("own".to_owned(), Projection::default());
    scene.cameras = vec![SceneCamera { name, node: 0, projection }];
    scene
}

fn skinned(scene: &mut Scene) -> &mut splitframe::scene::Mesh {
    scene.meshes.iter_mut().find(|mesh| !mesh.influences.is_empty()).unwrap()
}

const SCENE_FLAWS: &[Flaw<Scene>] = &[
    ("nodes[0]: its parent", |it| it.nodes[0].parent = Some(1)),
    ("nodes[1]: its parent", |it| it.nodes[1].parent = Some(usize::MAX)),
    ("nodes[0]: `transform`", |it| it.nodes[0].transform = Transform::at(DVec3::NAN)),
    ("instances[0]: `node`", |it| it.instances[0].node = 9999),
    ("instances[0]: `mesh`", |it| it.instances[0].mesh = 9999),
    ("instances[0]: `material`", |it| it.instances[0].material = 9999),
    ("instances[0]: `skin`", |it| it.instances[0].skin = Some(9)),
    ("meshes[0]: indices[2] is 4", |it| it.meshes[0].indices[2] = 4),
    ("meshes[0]: indices[0]", |it| it.meshes[0].indices[0] = u32::MAX),
    ("5 indices", |it| it.meshes[0].indices.truncate(5)),
    ("positions[1] is not finite", |it| it.meshes[0].positions[1] = Vec3::NAN),
    ("positions[1] is not finite", |it| it.meshes[0].positions[1] = Vec3::INFINITY),
    ("`uvs[0]` has 1", |it| it.meshes[0].uvs[0].truncate(1)),
    ("`colors` has 1", |it| it.meshes[0].colors = vec![[0; 4]]),
    ("`normals` has 1", |it| skinned(it).normals = vec![Vec3::Y]),
    ("`influences` has 0", |it| skinned(it).influences[0].clear()),
    ("`morph_targets` has 1", |it| skinned(it).morph_targets[0].positions.truncate(1)),
    ("needs 8 joints", |it| {
        skinned(it).influences[0].iter_mut().for_each(|four| four.joints[0] = 7)
    }),
    ("no joints", |it| it.skins[0].joints.clear()),
    ("joints[1]: `node`", |it| it.skins[0].joints[1].0 = 9999),
    ("materials[0]: `image`", |it| it.materials[0].textures[0].1.image = 9999),
    ("`uv_set`", |it| it.materials[0].textures[0].1.uv_set = 2),
    ("`roughness`", |it| it.materials[0].roughness = f32::NAN),
    ("images[0]", |it| it.images[0] = Default::default()),
    ("channels[0]: `node`", |it| it.animations[0].channels[0].node = 9999),
    ("no times", |it| it.animations[0].channels[0].times.clear()),
    ("must rise", |it| it.animations[0].channels[0].times.reverse()),
    ("`values` has 5", |it| it.animations[0].channels[0].values.truncate(5)),
    ("lights[0]: `node`", |it| it.lights[0].node = 9999),
    ("cameras[0]: `node`", |it| it.cameras[0].node = 9999),
    ("`node` is 9999", |it| it.particles[0].node = 9999),
    ("a pump's parts", |it| (it.nodes, it.animations) = Default::default()),
    ("no symbols", |it| it.tracks.as_mut().unwrap().symbols.clear()),
    ("environment", |it| it.environment = Some(Default::default())),
    ("camera_path", |it| {
        it.camera_path = Some(CameraPath { keys: Vec::new(), projection: Projection::default() });
    }),
];

#[track_caller]
fn assert_invalid(error: &anyhow::Error, cause: &str) {
    assert_eq!(ErrorKind::of(error), Some(ErrorKind::InvalidInput), "{error:#}");
    assert!(format!("{error:#}").contains(cause), "{cause}: {error:#}");
}

#[test]
fn a_flawed_scene_panics_nowhere_and_packing_names_the_flaw() {
    let whole = whole_scene();
    whole.validate().unwrap();
    for (cause, spoil) in SCENE_FLAWS {
        let mut scene = whole.clone();
        spoil(&mut scene);
        println!("{cause}");
        Script::of(&scene).request(Size::new(8, 8), 0.5);
        let _ = (Rig::through(&scene, "own", 0.5), scene.summary(), scene.bounds_at(Some(0.5)));
        assert_eq!(scene.pose(Some(0.5)).world_from_node.len(), scene.nodes.len());
        assert_invalid(&PackedScene::new(scene).err().expect(cause), cause);
    }
}

#[test]
fn a_target_of_an_unknown_kind_is_left_out_and_one_of_an_unknown_side_is_drawn() {
    let mut scene = demo::build("tracks", Some(10)).unwrap();
    let request = Script::of(&scene).request(Size::new(96, 64), 0.0);
    let tracks = scene.tracks.as_ref().unwrap();
    let known = tracks.targets_at(0.0, tracks.compass(DVec3::Z));
    let mut drawn = |count: usize, kind: u16, affiliation: u16| {
        let targets = Targets::generate(count, |at| Target { kind, affiliation, ..known[at] });
        scene.tracks.as_mut().unwrap().sources = vec![Source::Targets(targets)];
        draw(&scene, &request)
    };
    let (none, plain) = (drawn(0, 0, 0), drawn(10, 0, 0));
    assert!(none != plain && drawn(10, !0, 0) == none && drawn(10, 0, !0) == plain);
}

#[test]
fn a_flawed_call_is_refused_and_costs_nothing() {
    assert_invalid(&import::load("absent.obj").unwrap_err(), "absent.obj");
    let mut engine = Engine::new(software(2)).unwrap();
    let sound = looking(Size::new(32, 32), DVec3::Z * 6.0, DVec3::ZERO);
    assert_invalid(&engine.render(&sound).unwrap_err(), "no scene");
    load(&mut engine, &shapes::sampler());
    assert_invalid(&engine.snapshot(None).unwrap_err(), "no frame");
    assert_invalid(&engine.next_frame(true).err().unwrap(), "no frame");
    let flaws: [Flaw<Request>; 5] = [
        ("sides", |it| it.view.size.width = 0),
        ("time", |it| it.view.time = f64::NAN),
        ("eye", |it| it.view.camera.eye.x = f64::INFINITY),
        ("fov", |it| it.view.camera.projection = Projection::Perspective { fov: 0.0 }),
        ("samples", |it| it.settings.samples = 0),
    ];
    for (cause, spoil) in flaws {
        let mut request = sound;
        spoil(&mut request);
        assert_invalid(&engine.render(&request).unwrap_err(), cause);
    }
    assert_shows_something(&engine.render(&sound).unwrap());
    assert_eq!(engine.gpus().len(), 2);
}
