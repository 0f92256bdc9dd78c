//! What one edit before each frame costs in a scene of many instances, 100,000 unless an argument
//! gives their number.

use std::time::Instant;

use anyhow::Result;
use glam::{DAffine3, DVec3, Vec3, Vec4};
use splitframe::{
    render::{Background, InstanceId, MaterialId, MeshId, PackedScene, SceneEditor},
    scene::{Alpha, Material, Mesh, Scene, Transform},
    settings::{Quality, Settings},
    span::{Activity, ms_in},
    split::{Engine, Options, Request},
    timing::median,
    view::{Camera, Projection, Size, View},
};

const FRAMES: usize = 200;

type Edit<'a> = &'a dyn Fn(&mut SceneEditor, usize) -> Result<()>;

fn main() -> Result<()> {
    let count = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(100_000);
    let mut engine = Engine::new(Options {
        gpus: "0".parse().map_err(anyhow::Error::msg)?,
        ..Options::default()
    })?;
    engine.load(PackedScene::new(grid(count))?)?;
    // Few instances are in view, so that a software device leaves the cores free.
    let camera = Camera {
        eye: DVec3::Z * 9.0,
        target: DVec3::ZERO,
        up: DVec3::Y,
        projection: Projection::default(),
    };
    let view = View { size: Size::new(64, 64), camera, time: 0.0 };
    let request = Request {
        view,
        settings: Quality::Fast.apply_to(Settings::default()),
        background: Background::default(),
    };

    let instance = |frame: usize| InstanceId(frame * 7919 % count);
    let place = |frame: usize| DAffine3::from_translation(DVec3::new(-9.0, frame as f64, 9.0));
    let red = |frame: usize| Material {
        base_color: Vec4::new(frame as f32 / FRAMES as f32, 0.0, 0.0, 1.0),
        ..Material::default()
    };
    let glass =
        engine.edit()?.add_material(Material { alpha: Alpha::Blend, ..Material::default() })?;
    let edits: [(&str, Edit); 7] = [
        ("none", &|_, _| Ok(())),
        ("move", &|editor, frame| editor.move_instance(instance(frame), place(frame))),
        ("recolour", &|editor, frame| editor.set_material(MaterialId(0), red(frame))),
        ("hide", &|editor, frame| editor.hide_instance(instance(frame), true)),
        ("add", &|editor, frame| {
            editor.add_instance(MeshId(0), MaterialId(0), place(frame)).map(drop)
        }),
        ("remove", &|editor, frame| editor.remove_instance(InstanceId(count + frame))),
        ("make transparent", &|editor, frame| editor.set_instance_material(instance(frame), glass)),
    ];
    println!("{count} instances on {}; medians of {FRAMES} frames", engine.gpus()[0].adapter);
    println!("edit              caller ms  worker ms  bytes uploaded");
    for (name, edit) in edits {
        let mut costs = Vec::new();
        for frame in 0..FRAMES {
            let start = Instant::now();
            edit(&mut engine.edit()?, frame)?;
            engine.submit(&request)?;
            let caller = start.elapsed().as_secs_f64() * 1e3;
            let region = &engine.next_frame(true)?.timing.regions[0];
            costs.push([
                caller,
                ms_in(&region.spans, Activity::Record),
                region.uploaded_bytes as f64,
            ]);
        }
        let [caller, worker, bytes] =
            [0, 1, 2].map(|column| median(costs.iter().map(|cost| cost[column])));
        println!("{name:16} {caller:10.3} {worker:10.3} {bytes:15}");
    }
    Ok(())
}

fn grid(count: usize) -> Scene {
    let mut scene = Scene::default();
    let mesh = scene.add_mesh(Mesh {
        indices: vec![0, 1, 2],
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
        ..Mesh::default()
    });
    let material = scene.add_material(Material::default());
    for index in 0..count {
        let node = scene.add_node(
            None,
            Transform::at(DVec3::new((index % 400) as f64, (index / 400) as f64, 0.0)),
        );
        scene.add_instance(node, mesh, material);
    }
    scene
}
