//! `demo:statues`: dense sculptures, placed unevenly so that equal bands are unequal work.

use glam::{Affine3A, DQuat, DVec3, Vec3, Vec3Swizzles};
use rayon::prelude::*;

use super::{
    add_fixture, camera_path,
    finish::{glaze, metal, plain},
    sculpture::{self, Sculpture},
    shape::{lathe, placed},
};
use crate::scene::{Material, Mesh, Scene, Transform, srgb_byte};

const FLOOR_RADIUS: f32 = 7.6;

struct Statue {
    name: &'static str,
    sculpture: Sculpture,
    material: Material,
    /// X and Z on the floor.
    at: [f32; 2],
    /// The radius and height of the plinth.
    plinth: [f32; 2],
    /// The height of the sculpture.
    height: f32,
    /// Radians about +Y.
    turn: f32,
}

#[rustfmt::skip]
fn statues() -> [Statue; 12] {
    use sculpture::*;
    let statue = |name, sculpture, material, at, plinth, height, turn| {
        Statue { name, sculpture, material, at, plinth, height, turn }
    };
    [
        statue("trefoil",      trefoil as Sculpture, metal(0xffd88a, 0.27), [-0.75,  0.2], [1.0,  1.05], 2.55,  0.2),
        statue("vase",         vase,                 glaze(0x35589c),       [ 1.6,  -1.3], [0.55, 1.2],  2.4,   0.0),
        statue("flame",        flame,                metal(0xf5a988, 0.28), [-3.4,  -2.2], [0.6,  1.35], 2.6,   0.0),
        statue("twisted ring", twisted_ring,         plain(0xece8e0, 0.3),  [ 3.9,  -2.6], [0.55, 1.7],  1.9,  -0.45),
        statue("ammonite",     ammonite,             metal(0xc49a6c, 0.36), [ 2.05,  1.9], [0.48, 0.4],  1.3,  -0.3),
        statue("rose",         rose,                 metal(0xd9606a, 0.36), [-1.5,   3.5], [0.4,  0.3],  0.75,  0.25),
        statue("cone",         cone,                 glaze(0x4a8f72),       [-2.95,  1.2], [0.42, 0.6],  1.25,  0.0),
        statue("coral",        coral,                glaze(0x74b5b8),       [ 0.45,  3.5], [0.4,  0.22], 0.85,  0.3),
        statue("whelk",        whelk,                plain(0xf0d9bd, 0.3),  [-4.75, -0.4], [0.52, 0.75], 1.85,  0.0),
        statue("wreath",       wreath,               metal(0xdde2e8, 0.22), [ 4.7,  -0.1], [0.48, 0.7],  1.4,  -0.5),
        statue("gourd",        gourd,                glaze(0xb5573a),       [ 3.3,   2.9], [0.42, 0.15], 1.05,  0.0),
        statue("orb",          orb,                  metal(0xf2d9a6, 0.24), [-3.5,   2.9], [0.4,  0.15], 0.85,  0.0),
    ]
}

/// Each key is its time, eye and target. The cut comes early, so that a short benchmark meets it.
const PATH: &[(f64, [f64; 3], [f64; 3])] = &[
    (0.0, [0.0, 3.3, 11.6], [0.0, 1.4, 0.0]),
    (1.0, [1.3, 3.0, 10.9], [0.0, 1.75, 0.0]),
    (1.0, [-5.6, 3.9, 10.2], [-0.4, 0.55, 0.4]),
    (2.8, [-1.6, 2.0, 9.0], [-0.4, 1.7, 0.4]),
    (4.6, [5.4, 2.4, 10.0], [0.8, 2.3, 0.0]),
    (6.3, [3.4, 5.4, 11.4], [0.4, 0.4, 0.0]),
    (7.3, [0.0, 3.9, 11.7], [0.0, 1.1, 0.0]),
    (8.0, [0.0, 3.3, 11.6], [0.0, 1.4, 0.0]),
];

pub fn build(triangles: usize) -> Scene {
    let mut scene = Scene {
        up: Some(DVec3::Y),
        camera_path: Some(camera_path(PATH, 32.0)),
        ..Scene::default()
    };
    let statues = statues();
    add_floor_and_plinths(&mut scene, &statues, (triangles / 2000).clamp(3, 48));

    let spent: usize = scene.meshes.iter().map(Mesh::primitive_count).sum();
    let each = triangles.saturating_sub(spent) / statues.len();
    let carve = |statue: &Statue| {
        let mesh = (statue.sculpture)(each);
        (statue.on_plinth(&mesh), mesh)
    };
    let carved: Vec<_> = statues.par_iter().map(carve).collect();
    for (statue, (transform, mesh)) in statues.into_iter().zip(carved) {
        let node = scene.add_named_node(statue.name, None, transform);
        let mesh = scene.add_mesh(mesh);
        let material = scene.add_material(Material { double_sided: true, ..statue.material });
        scene.add_instance(node, mesh, material);
    }
    scene
}

fn add_floor_and_plinths(scene: &mut Scene, statues: &[Statue], sides: usize) {
    let floor = Material { specular: 0.3, ..plain(0x56585c, 0.8) };
    let disc = lathe(sides, &[[FLOOR_RADIUS, -0.2], [FLOOR_RADIUS, 0.0], [0.0, 0.0]]);
    add_fixture(scene, "floor", disc, floor.clone());
    for &Statue { name, at: [x, z], plinth: [radius, height], .. } in statues {
        let place = Affine3A::from_translation(Vec3::new(x, 0.0, z));
        add_fixture(
            scene,
            &format!("plinth of the {name}"),
            placed(plinth(sides, radius, height), place),
            plain(0xb9b5ad, 0.7),
        );
        add_fixture(
            scene,
            &format!("shadow of the {name}"),
            placed(contact_shadow(sides, radius), place),
            floor.clone(),
        );
    }
}

fn plinth(sides: usize, radius: f32, height: f32) -> Mesh {
    const BEVEL: f32 = 0.02;
    lathe(
        sides,
        &[[radius, 0.0], [radius, height - BEVEL], [radius - BEVEL, height], [0.0, height]],
    )
}

/// A skirt of floor that darkens towards a plinth. It slopes a little, so that where two overlap
/// the darker one shows.
fn contact_shadow(sides: usize, radius: f32) -> Mesh {
    let ring = |out: f32| [radius * (0.98 + 0.9 * out), 0.002 + 0.006 * (1.0 - out)];
    let mut skirt = lathe(sides, &[1.0, 0.55, 0.22, 0.0].map(ring));
    let shade = |point: &Vec3| {
        let out = (point.xz().length() / radius - 0.98) / 0.9;
        let grey = srgb_byte(1.0 - 0.8 * (1.0 - out).powi(3));
        [grey, grey, grey, u8::MAX]
    };
    skirt.colors = skirt.positions.iter().map(shade).collect();
    skirt
}

impl Statue {
    /// Scales the sculpture to its height and beds its lowest point in the top of the plinth.
    fn on_plinth(&self, mesh: &Mesh) -> Transform {
        const BEDDED: f32 = 0.02;
        let widen = |(min, max): (Vec3, Vec3), &point: &Vec3| (min.min(point), max.max(point));
        let (min, max) = mesh.positions.iter().fold((Vec3::MAX, Vec3::MIN), widen);
        let scale = f64::from(self.height / (max.y - min.y).max(f32::EPSILON));
        let rotation = DQuat::from_rotation_y(self.turn.into());
        let foot = min.midpoint(max).with_y(min.y).as_dvec3();
        let top = Vec3::new(self.at[0], self.plinth[1] - BEDDED, self.at[1]).as_dvec3();
        let translation = top - rotation * foot * scale;
        Transform::Parts { translation, rotation, scale: DVec3::splat(scale) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_triangle_count_is_met() {
        for wanted in [5_000, 77_777, 1_000_000] {
            let scene = build(wanted);
            let drawn = scene.instances.iter().map(|i| scene.meshes[i.mesh].primitive_count());
            let drawn: usize = drawn.sum();
            assert!(drawn.abs_diff(wanted) < wanted / 50, "{drawn} for {wanted}");
        }
    }

    #[test]
    fn the_camera_cuts_once_at_one_second() {
        let path = camera_path(PATH, 32.0);
        let eye = |frame: u32| path.camera_at(f64::from(frame) / 60.0, DVec3::Y).eye;
        let cuts = (1..=480).filter(|&frame| eye(frame).distance(eye(frame - 1)) > 0.2);
        assert_eq!(cuts.collect::<Vec<_>>(), [60]);
    }
}
