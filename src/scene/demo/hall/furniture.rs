//! Laid tables, their chairs, and the glass.

use glam::{DQuat, DVec3, Vec3};

use super::{CORNICE, NAVE, TABLE_HEIGHT, TABLE_X, at, in_a_row, spaced, with_opposite};
use crate::scene::{
    Alpha, Material, Mesh, Scene, Transform,
    demo::{
        add_fixture,
        finish::{color, metal, plain},
        shape::{Closure, cuboid, lathe, merge, placed, polar, spline, surface},
    },
};

const SEATS: usize = 7;
const SEAT_PITCH: f32 = 1.1;
const HALF_TABLE: f32 = SEATS as f32 * SEAT_PITCH / 2.0;
const TABLE_PITCH: f32 = 10.4;

pub fn add(scene: &mut Scene) {
    let cloth = cuboid(
        [-0.2, TABLE_HEIGHT - 0.3, -HALF_TABLE - 0.01],
        [0.2, TABLE_HEIGHT + 0.005, HALF_TABLE + 0.01],
    );
    let plate = lathe(12, &[[0.15, 0.025], [0.1, 0.008], [0.0, 0.008]]);
    let goblet = lathe(
        6,
        &[[0.045, 0.0], [0.008, 0.03], [0.01, 0.1], [0.045, 0.14], [0.05, 0.21], [0.0, 0.17]],
    );
    let cushions = merge([
        cuboid([0.55, 0.46, -0.2], [0.95, 0.51, 0.2]),
        cuboid([0.955, 0.68, -0.19], [0.995, 1.1, 0.19]),
    ]);
    for (name, material, mesh) in [
        ("tables and chairs", plain(0x6a4228, 0.35), merge([table(), at_each_seat(chair())])),
        ("cushions", plain(0x86303a, 0.8), at_each_seat(cushions)),
        ("cloths", plain(0xe6dcc4, 0.9), cloth),
        ("plates", plain(0xf4f0e8, 0.2), at_each_seat(placed(plate, at(0.38, TABLE_HEIGHT, 0.0)))),
        (
            "goblets",
            metal(0xf0c878, 0.4),
            at_each_seat(placed(goblet, at(0.27, TABLE_HEIGHT, 0.26))),
        ),
    ] {
        let tables = in_a_row(placed(mesh, at(TABLE_X, 0.0, 0.0)), 2, TABLE_PITCH);
        add_fixture(scene, name, with_opposite(tables), material);
    }
    add_glass(scene);
}

fn at_each_seat(mesh: Mesh) -> Mesh {
    with_opposite(in_a_row(mesh, SEATS, SEAT_PITCH))
}

fn table() -> Mesh {
    let top = cuboid([-0.58, TABLE_HEIGHT - 0.07, -HALF_TABLE], [0.58, TABLE_HEIGHT, HALF_TABLE]);
    let leg = lathe(8, &[[0.07, 0.0], [0.035, 0.12], [0.06, 0.36], [0.09, 0.52], [0.05, 0.72]]);
    let legs = in_a_row(placed(leg, at(0.42, 0.0, 0.0)), 2, 2.0 * HALF_TABLE - 0.3);
    merge([top, with_opposite(legs)])
}

/// It faces the middle of its table, at X = 0.
fn chair() -> Mesh {
    let posts =
        |x: f32, height| in_a_row(cuboid([x, 0.0, -0.022], [x + 0.045, height, 0.022]), 2, 0.42);
    let seat = cuboid([0.52, 0.41, -0.24], [1.01, 0.46, 0.24]);
    let rail = cuboid([0.95, 1.1, -0.25], [1.005, 1.17, 0.25]);
    merge([posts(0.53, 0.41), posts(0.955, 1.1), seat, rail])
}

fn blown(profile: &[[f32; 2]], cells: [usize; 2]) -> Mesh {
    surface(cells, Closure::Tube, |v| {
        let at = spline(profile, v);
        move |u| polar(at.x, u, at.y)
    })
}

/// A spiral of drops that hangs from the vault, and two flasks on each table.
fn add_glass(scene: &mut Scene) {
    const DROPS: usize = 17;
    const DROP: &[[f32; 2]] =
        &[[0.0, -2.6], [0.75, -2.6], [1.25, -1.65], [0.6, -0.85], [0.1, -0.5], [0.02, 0.0]];
    const FLASK: &[[f32; 2]] =
        &[[0.3, 0.0], [0.85, 0.35], [0.8, 1.1], [0.1, 1.45], [0.12, 2.1], [0.3, 2.5]];

    let tints = [0x70d8e8, 0xffc060, 0x78a0f8, 0xf890a0].map(|rgb| {
        scene.add_material(Material {
            base_color: color(rgb).extend(0.2),
            emissive: color(rgb) * 0.5,
            roughness: 0.16,
            ior: 2.0,
            alpha: Alpha::Blend,
            double_sided: true,
            ..Material::default()
        })
    });
    let [drop, flask] = [blown(DROP, [20, 14]), blown(FLASK, [12, 10])].map(|m| scene.add_mesh(m));

    let drops = (0..DROPS).map(|index| {
        let rise = index as f32 / (DROPS - 1) as f32;
        let neck = polar(0.25 + 1.5 * rise, 0.382 * index as f32, 5.6 + 1.5 * rise);
        (drop, neck + Vec3::Z * 3.5, 0.42 - 0.1 * rise)
    });
    let along = || spaced(2, TABLE_PITCH).flat_map(|z| [z - 1.6, z + 2.8]);
    let flasks = [-TABLE_X, TABLE_X]
        .into_iter()
        .flat_map(|x| along().map(move |z| (flask, Vec3::new(x, TABLE_HEIGHT + 0.01, z), 0.26)));

    let wire = |(_, Vec3 { x, y, z }, _)| {
        let vault = CORNICE + (NAVE * NAVE - x * x).sqrt();
        placed(lathe(3, &[[0.006, y], [0.006, vault]]), at(x, 0.0, z))
    };
    let glassware = scene.add_named_node("glassware", None, Transform::default());
    add_fixture(scene, "wires", merge(drops.clone().map(wire)), plain(0x806838, 0.5));
    for ((mesh, place, size), &tint) in drops.chain(flasks).zip(tints.iter().cycle()) {
        let (translation, scale) = (place.as_dvec3(), DVec3::splat(size.into()));
        let node = scene.add_node(
            Some(glassware),
            Transform::Parts { translation, rotation: DQuat::IDENTITY, scale },
        );
        scene.add_instance(node, mesh, tint);
    }
}
