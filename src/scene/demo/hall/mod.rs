//! `demo:hall`: a vaulted banqueting hall at night, with many moving lights and coloured glass.
//!
//! The hall runs along Z, in metres. Most parts are built for the +X side and turned to the other.

mod building;
mod furniture;
mod lights;

use std::f32::consts::PI;

use glam::{Affine3A, DVec3, Vec3};

use super::{
    camera_path,
    shape::{merge, placed},
};
use crate::{
    scene::{Mesh, Scene},
    settings::Assignment,
};

const BAYS: usize = 7;
const BAY: f32 = 4.0;
/// From the middle to either end wall.
const END: f32 = BAYS as f32 * BAY / 2.0;
/// From the middle to a row of columns, and the radius of the vault.
const NAVE: f32 = 4.0;
/// From the middle to a side wall.
const WALL: f32 = 6.6;
const COLUMN_HEIGHT: f32 = 3.5;
/// Where the vault springs, and the height of the aisles.
const CORNICE: f32 = 5.8;
const TABLE_X: f32 = 2.15;
const TABLE_HEIGHT: f32 = 0.78;

/// Down the nave and back along an aisle. Each key is its time, eye and target.
const PATH: &[(f64, [f64; 3], [f64; 3])] = &[
    (0.0, [0.7, 2.1, 13.0], [-0.7, 3.6, 0.0]),
    (4.0, [-0.2, 1.8, 6.0], [1.6, 3.2, -4.0]),
    (8.0, [0.2, 1.8, -2.0], [-1.0, 3.6, -12.0]),
    (11.0, [0.4, 1.8, -8.5], [-6.0, 2.8, -12.0]),
    (13.0, [-1.6, 1.9, -11.8], [-6.0, 2.6, -5.0]),
    (15.0, [-5.0, 1.9, -11.4], [-1.0, 2.8, -3.0]),
    (19.0, [-5.4, 1.9, -1.0], [1.5, 3.2, 3.0]),
    (23.0, [-5.3, 1.9, 9.4], [1.0, 3.2, 4.0]),
    (25.0, [-3.6, 2.0, 12.2], [0.5, 3.4, 2.0]),
    (28.0, [0.7, 2.1, 13.0], [-0.7, 3.6, 0.0]),
];

pub fn build(lights: usize) -> Scene {
    let night = Assignment::new("environment_intensity", "0.2").expect("a valid setting");
    let mut scene = Scene {
        up: Some(DVec3::Y),
        camera_path: Some(camera_path(PATH, 54.0)),
        settings: vec![night],
        ..Scene::default()
    };
    building::add(&mut scene);
    furniture::add(&mut scene);
    lights::add(&mut scene, lights);
    scene
}

fn at(x: f32, y: f32, z: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::new(x, y, z))
}

/// The middles of `count` equal steps along a line whose own middle is zero.
fn spaced(count: usize, step: f32) -> impl Iterator<Item = f32> {
    (0..count).map(move |index| (index as f32 - (count - 1) as f32 / 2.0) * step)
}

fn copies(mesh: Mesh, places: impl IntoIterator<Item = Affine3A>) -> Mesh {
    merge(places.into_iter().map(|place| placed(mesh.clone(), place)))
}

fn in_a_row(mesh: Mesh, count: usize, step: f32) -> Mesh {
    copies(mesh, spaced(count, step).map(|z| at(0.0, 0.0, z)))
}

/// A mesh and its copy half a turn about +Y.
fn with_opposite(mesh: Mesh) -> Mesh {
    copies(mesh, [Affine3A::IDENTITY, Affine3A::from_rotation_y(PI)])
}

/// Point `index` of a sequence that fills the unit cube evenly however soon it stops. X and Y, which
/// place things on a surface, step by the plastic ratio's inverse powers, and Z by the golden ratio.
fn scatter(index: usize) -> Vec3 {
    const STEP: DVec3 = DVec3::new(0.754_877_666_247, 0.569_840_290_998, 0.618_033_988_750);
    (0.5 + STEP * index as f64).fract().as_vec3()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{scene::Alpha, settings::MAX_LIGHTS};

    #[test]
    fn holds_what_it_promises() {
        let scene = build(300);
        let instances = || scene.instances.iter();
        let triangles: usize = instances().map(|i| scene.meshes[i.mesh].primitive_count()).sum();
        let glass = instances().filter(|i| scene.materials[i.material].alpha == Alpha::Blend);
        assert!(triangles.abs_diff(54_000) < 2_000, "{triangles}");
        assert_eq!((scene.lights.len(), glass.count()), (300, 25));
    }

    #[test]
    fn every_light_moves_and_stays_indoors() {
        for count in [1, 20, 300, 5_000] {
            let scene = build(count);
            let poses = [0.0, 1.0, 3.3, 6.1].map(|time| scene.pose(Some(time)));
            for light in &scene.lights {
                let places = poses.each_ref().map(|p| p.world_from_node[light.node].translation);
                assert!(places[0].distance(places[1]) > 1e-3);
                for Vec3 { x, y, z } in places.map(|place| place.as_vec3()) {
                    let roof = CORNICE + (NAVE * NAVE - x * x).max(0.0).sqrt();
                    assert!(x.abs() < WALL && z.abs() < END && 0.0 < y && y < roof, "{x} {y} {z}");
                }
            }
        }
    }

    #[test]
    fn a_point_on_a_surface_is_reached_by_about_ten_lights_at_any_count() {
        for count in [50, 300, 3_000, MAX_LIGHTS as usize] {
            let scene = build(count);
            let pose = scene.pose(Some(2.0));
            let reaching = |point: Vec3| {
                let lights = scene.lights.iter().filter(|light| {
                    let place = pose.world_from_node[light.node].translation.as_vec3();
                    place.distance(point) < light.range.unwrap()
                });
                lights.count()
            };
            let points = (0..30).map(|index| scatter(index) * 2.0 - 1.0).flat_map(
                |Vec3 { x, z, .. }| {
                    let vault = Vec3::new(x * NAVE, CORNICE + NAVE * (1.0 - x * x).sqrt(), z * END);
                    let wall = Vec3::new(WALL, x.abs() * CORNICE, z * END);
                    [vault, wall, Vec3::new(x * WALL, 0.0, z * END)]
                },
            );
            let mean = points.map(reaching).sum::<usize>() / 90;
            assert!((5..=15).contains(&mean), "{mean} of {count}");
        }
    }
}
