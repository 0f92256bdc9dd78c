//! `demo:pump`: oil in a cut-away rod pump. Lengths along the barrel are true, in metres; its
//! width is exaggerated. It leans, as in a deviated well, so that it fills a wide frame.

use glam::{Affine3A, DQuat, DVec3, Vec2, Vec3};

use super::{
    camera_path,
    finish::{color, metal, plain},
    shape::{beam, circle, fan, lathe, merge, placed},
};
use crate::scene::{Material, Mesh, Scene, Transform, particles::*};

const LEAN_DEGREES: f64 = 66.0;
const SIDES: usize = 64;
const BORE: f32 = 0.4;
const INLET: f32 = 0.19;
const BALL: f32 = 0.135;
const SEAT: f32 = 0.1;

/// A part that is turned about +Y: heights, rising, each with an inner and an outer radius.
type Sleeve = &'static [[f32; 3]];

#[rustfmt::skip]
const BARREL: Sleeve = &[
    [0.4, BORE, 0.46], [3.55, BORE, 0.46], [3.55, BORE, 0.51], [3.58, BORE, 0.53],
    [3.82, BORE, 0.53], [3.85, BORE, 0.51],
];
#[rustfmt::skip]
const FOOT: Sleeve = &[
    [-0.78, 0.13, 0.17], [-0.52, 0.13, 0.17], [-0.52, 0.13, 0.26], [-0.49, 0.13, 0.29],
    [-0.42, 0.13, 0.29], [-0.42, INLET, 0.29], [0.0, INLET, 0.29], [0.32, 0.36, 0.51],
    [0.4, BORE, 0.53], [0.4, 0.46, 0.53], [0.6, 0.46, 0.53], [0.63, 0.46, 0.5],
];
#[rustfmt::skip]
const PLUNGER: Sleeve = &[
    [0.0, 0.17, 0.37], [0.03, 0.14, 0.397], [0.07, SEAT, 0.397], [0.07, INLET, 0.397],
    [0.16, INLET, 0.397], [0.16, INLET, 0.365], [0.2, INLET, 0.365], [0.2, INLET, 0.397],
    [0.32, INLET, 0.397], [0.32, INLET, 0.365], [0.36, INLET, 0.365], [0.36, INLET, 0.397],
    [0.5, INLET, 0.397], [0.56, INLET, 0.3],
];
const VALVE_SEAT: Sleeve = &[[0.0, SEAT, INLET], [0.05, SEAT, INLET], [0.07, 0.12, INLET]];
#[rustfmt::skip]
const ROD: &[[f32; 2]] = &[
    [0.0, 0.74], [0.095, 0.74], [0.095, 0.9], [0.06, 0.94], [0.06, 1.3], [0.095, 1.34], [0.095, 1.6], [0.06, 1.64],
    [0.06, 4.6], [0.0, 4.6],
];

/// Each key is its time, eye and target.
const PATH: &[(f64, [f64; 3], [f64; 3])] = &[
    (0.0, [0.7, 1.3, 5.9], [1.4, 0.6, 0.0]),
    (4.0, [-0.5, 1.2, 5.3], [1.15, 0.5, 0.0]),
    (10.0, [2.6, 1.9, 5.8], [1.5, 0.62, 0.0]),
    (16.0, [0.7, 1.3, 5.9], [1.4, 0.6, 0.0]),
];

pub fn build(particles: usize) -> Scene {
    let camera_path = Some(camera_path(PATH, 30.0));
    let mut scene = Scene { up: Some(DVec3::Y), camera_path, ..Scene::default() };
    let rotation = DQuat::from_rotation_z(-LEAN_DEGREES.to_radians());
    let well = Transform::Parts { translation: DVec3::ZERO, rotation, scale: DVec3::ONE };
    let well = scene.add_named_node("well", None, well);
    let plunger = scene.add_named_node("plunger", Some(well), Transform::default());

    add_cut_away(&mut scene, well, BARREL, metal(0xaab2bc, 0.42), 0xc9453a);
    add_cut_away(&mut scene, well, FOOT, metal(0x8d96a1, 0.45), 0xa63830);
    add_cut_away(&mut scene, plunger, PLUNGER, metal(0xdfe4ea, 0.3), 0x2f6fb0);
    let yoke = beam(32, [0.07, 0.1], |t| (circle(t / 2.0) * 0.245 + Vec2::Y * 0.54).extend(-0.03));
    add_part(&mut scene, plunger, merge([yoke, lathe(SIDES, ROD)]), metal(0xe8ecf0, 0.22));
    let nodes = [plunger, add_valve(&mut scene, well, -0.42), add_valve(&mut scene, plunger, 0.07)];

    let gravity = (rotation.inverse() * DVec3::NEG_Y * 9.81).as_vec3();
    scene.particles.push(oil(well, nodes, gravity, particles));
    scene
}

fn oil(node: usize, nodes: [usize; 3], gravity: Vec3, count: usize) -> ParticleSystem {
    // Droplets take up the same share of the barrel at any count.
    let radius = (0.3 / (count as f32).cbrt()).min(0.04);
    let (inlet_radius, column_radius) = (INLET - radius, BORE - radius);
    let wall = |radius, point| Wall {
        point,
        direction: Vec3::Y,
        radius,
        friction: 0.4,
        bounce: 0.1,
        absorbs: false,
    };
    let parts = PumpParts { nodes, valve_lift: 0.1, inlet_radius, column_radius };
    ParticleSystem {
        name: "oil".into(),
        node,
        count: count as u64,
        seed: 0,
        supply: Supply::Pump(Pump::new(parts)),
        emitter: Emitter {
            shape: Shape::Disc { axis: Vec3::Y, radius: inlet_radius },
            velocity: Vec3::Y,
            scatter: 0.6,
        },
        forces: Forces {
            gravity,
            thrust: Vec3::Y * 18.0,
            pressure: 0.5,
            reach: 0.2,
            drag: 30.0,
            turbulence: 20.0,
            max_speed: 4.0,
        },
        walls: vec![wall(Some(BORE), Vec3::ZERO), wall(None, Vec3::Y * -0.1)],
        look: Look {
            radius,
            roughness: 0.15,
            quantity: Quantity::Speed,
            range: [0.0, 2.2],
            colors: [0x69300a, 0xb55a0c, 0xf29c1c, 0xffd257, 0xfff6d8].map(color).into(),
        },
    }
}

fn add_part(scene: &mut Scene, node: usize, mesh: Mesh, material: Material) {
    let (mesh, material) = (scene.add_mesh(mesh), scene.add_material(material));
    scene.add_instance(node, mesh, material);
}

/// Adds a seat and its ball, and returns the node that lifts the ball.
fn add_valve(scene: &mut Scene, parent: usize, height: f64) -> usize {
    let seat = scene.add_named_node("valve", Some(parent), Transform::at(DVec3::Y * height));
    add_cut_away(scene, seat, VALVE_SEAT, metal(0xe0b060, 0.35), 0xd9a441);
    let arc = (0..=24).map(|step| (circle(step as f32 / 48.0 - 0.25) * BALL).to_array());
    let resting = Vec3::Y * (0.05 + (BALL * BALL - SEAT * SEAT).sqrt());
    let ball = placed(lathe(SIDES, &arc.collect::<Vec<_>>()), Affine3A::from_translation(resting));
    let node = scene.add_named_node("ball", Some(seat), Transform::default());
    add_part(scene, node, ball, metal(0xf4f6f8, 0.16));
    node
}

/// Adds the far half of a sleeve, with its cut faces painted as on a museum's model.
fn add_cut_away(scene: &mut Scene, node: usize, sleeve: Sleeve, material: Material, paint: u32) {
    let outside = sleeve.iter().map(|&[y, _, outer]| [outer, y]);
    let inside = sleeve.iter().rev().map(|&[y, inner, _]| [inner, y]);
    let mut profile: Vec<_> = outside.clone().chain(inside).chain(outside.take(1)).collect();
    profile.dedup();
    let mut half = lathe(SIDES, &profile);
    let depth =
        |triangle: &[u32]| triangle.iter().map(|&i| half.positions[i as usize].z).sum::<f32>();
    half.indices = half.indices.chunks(3).filter(|t| depth(t) < 0.0).flatten().copied().collect();
    add_part(scene, node, half, material);

    let faces = sleeve.windows(2).filter(|pair| pair[0][0] < pair[1][0]).flat_map(|pair| {
        let [[low, a, b], [high, d, c]] = [pair[0], pair[1]];
        let right = [[a, low], [b, low], [c, high], [d, high]];
        let left = [[-b, low], [-a, low], [-d, high], [-c, high]];
        [right, left].map(|corners| fan(&corners.map(Vec2::from)))
    });
    add_part(scene, node, merge(faces), plain(paint, 0.45));
}
