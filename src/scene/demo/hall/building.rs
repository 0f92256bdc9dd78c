//! The floor, the arcades, the vault and the windows. Outer surfaces face inward only, so that
//! from outside the hall is a cutaway.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use glam::{Affine3A, Vec2, Vec3};

use super::{
    BAY, BAYS, COLUMN_HEIGHT, CORNICE, END, NAVE, WALL, at, copies, in_a_row, scatter, spaced,
    with_opposite,
};
use crate::scene::{
    Material, Mesh, Scene,
    demo::{
        add_fixture,
        finish::{color, glowing, metal, plain},
        shape::{Closure, beam, circle, cuboid, fan, lathe, merge, placed, surface},
    },
};

const ROSE_HEIGHT: f32 = 6.3;
const ROSE_RADIUS: f32 = 2.3;

pub fn add(scene: &mut Scene) {
    let stone = Material { double_sided: true, ..plain(0xd9cdb8, 0.7) };
    let gilt = Material { emissive: color(0xffc060) * 0.06, ..metal(0xf0c878, 0.42) };
    let moonlit = [(0x4070d0, 0.8), (0x60a8dc, 0.8), (0xffc46a, 1.0), (0xc8384e, 0.8)];
    let [blue, aqua, amber, ruby] = moonlit.map(|(rgb, glow)| glowing(rgb, glow));
    for (name, material, parts) in [
        ("light tiles", plain(0xd6ccb8, 0.24), vec![tiles(0)]),
        ("dark tiles", plain(0x2e3840, 0.2), vec![tiles(1)]),
        ("carpet", plain(0x80303a, 0.9), vec![carpet(0.0, 0.72)]),
        (
            "carpet trim",
            plain(0xc89c50, 0.7),
            vec![with_opposite(carpet(0.77, 0.05)), medallions()],
        ),
        ("walls", plain(0xb8b0a4, 0.85), vec![walls()]),
        ("ceilings", plain(0x40609c, 0.8), vec![ceilings()]),
        ("stonework", stone, vec![arcades(), column_ends(), cross_ribs(), window_frames()]),
        ("columns", plain(0xa88474, 0.28), vec![shafts()]),
        ("gilt ribs", gilt, vec![diagonal_ribs()]),
        ("stars", glowing(0xffd890, 0.55), vec![stars()]),
        ("rose window", plain(0x20222a, 0.6), vec![rose_ground()]),
        ("blue glass", blue, vec![lancets(0), petals(24, 0.0, [0.64, 0.97])]),
        ("aqua glass", aqua, vec![lancets(1), petals(12, 0.0, [0.2, 0.64])]),
        ("amber glass", amber, vec![petals(12, 0.5, [0.52, 0.68]), petals(6, 0.0, [0.01, 0.19])]),
        ("ruby glass", ruby, vec![petals(24, 0.5, [0.9, 0.99]), petals(12, 0.5, [0.17, 0.27])]),
    ] {
        add_fixture(scene, name, merge(parts), material);
    }
}

/// A rectangle in the XY plane that faces +Z.
fn rectangle([left, bottom]: [f32; 2], [right, top]: [f32; 2]) -> Mesh {
    let corners = [[right, bottom], [right, top], [left, top], [left, bottom]].map(Vec2::from);
    fan(&corners)
}

/// Lays the XY plane on the floor, facing up.
fn on_floor(height: f32) -> Affine3A {
    at(0.0, height, 0.0) * Affine3A::from_rotation_x(-FRAC_PI_2)
}

/// Stands the XY plane along the hall at `x`, facing -X.
fn along_side(x: f32) -> Affine3A {
    at(x, 0.0, 0.0) * Affine3A::from_rotation_y(-FRAC_PI_2)
}

/// Half a circle in the XY plane, from +X over the top.
fn arch(radius: f32, spring: f32) -> impl Fn(f32) -> Vec3 + Copy + Sync {
    move |t| (circle(t / 2.0) * radius + Vec2::Y * spring).extend(0.0)
}

/// One colour of a diagonal chequer: each square cell holds half of two tiles.
fn tiles(color: usize) -> Mesh {
    let (columns, rows) = (22, 46);
    let cell = Vec2::new(2.0 * WALL / columns as f32, 2.0 * END / rows as f32);
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y];
    let halves = (0..columns * rows).map(|index| {
        let (column, row) = (index % columns, index / columns);
        // A tile's middle is a corner with both coordinates even, or both odd for the other colour.
        let middle = [[0, 1], [3, 2]][(row + color) % 2][(column + color) % 2];
        let origin = Vec2::new(column as f32, row as f32);
        fan(&[0, 1, 3].map(|k| (origin + corners[(middle + k) % 4]) * cell - Vec2::new(WALL, END)))
    });
    placed(merge(halves), on_floor(0.0))
}

fn carpet(x: f32, half_width: f32) -> Mesh {
    placed(rectangle([x - half_width, -END], [x + half_width, END]), on_floor(0.01))
}

fn star(points: usize, outer: f32, inner: f32) -> Mesh {
    let ray = fan(&[
        Vec2::ZERO,
        circle(-0.5 / points as f32) * inner,
        Vec2::X * outer,
        circle(0.5 / points as f32) * inner,
    ]);
    around_z(ray, points, 0.0)
}

/// Copies turned evenly about +Z, starting `phase` of a step round.
fn around_z(mesh: Mesh, count: usize, phase: f32) -> Mesh {
    copies(
        mesh,
        (0..count).map(|k| Affine3A::from_rotation_z((k as f32 + phase) * TAU / count as f32)),
    )
}

fn medallions() -> Mesh {
    in_a_row(placed(star(8, 0.42, 0.2), on_floor(0.02)), 2 * BAYS, BAY / 2.0)
}

fn walls() -> Mesh {
    let side = placed(rectangle([-END, 0.0], [END, CORNICE]), along_side(WALL));
    let gable: Vec<_> = (0..=32).map(|k| arch(NAVE, CORNICE)(k as f32 / 32.0).truncate()).collect();
    let end = merge([rectangle([-WALL, 0.0], [WALL, CORNICE]), fan(&gable)]);
    with_opposite(merge([side, placed(end, at(0.0, 0.0, -END))]))
}

fn ceilings() -> Mesh {
    let vault = surface([BAYS, 32], Closure::Sheet, |v| {
        move |u| arch(NAVE, CORNICE)(v).with_z((2.0 * u - 1.0) * END)
    });
    let facing_down = at(0.0, CORNICE, 0.0) * Affine3A::from_rotation_x(FRAC_PI_2);
    merge([vault, with_opposite(placed(rectangle([NAVE, -END], [WALL, END]), facing_down))])
}

fn arcades() -> Mesh {
    let curve = arch(BAY / 2.0 - 0.17, COLUMN_HEIGHT);
    let spandrel = surface([1, 16], Closure::Sheet, |v| {
        let foot = arch(BAY / 2.0, COLUMN_HEIGHT)(v);
        move |u| foot.lerp(foot.with_y(CORNICE), u)
    });
    let bay = merge([spandrel, beam(16, [0.34, 0.6], curve)]);
    let cornice = cuboid([NAVE - 0.22, CORNICE - 0.12, -END], [NAVE + 0.2, CORNICE + 0.1, END]);
    let dado = cuboid([WALL - 0.1, 0.0, -END], [WALL, 1.1, END]);
    with_opposite(merge([in_a_row(placed(bay, along_side(NAVE)), BAYS, BAY), cornice, dado]))
}

fn at_each_column(mesh: Mesh) -> Mesh {
    with_opposite(in_a_row(placed(mesh, at(NAVE, 0.0, 0.0)), BAYS + 1, BAY))
}

fn shafts() -> Mesh {
    at_each_column(lathe(16, &[[0.27, 0.5], [0.265, 1.6], [0.23, COLUMN_HEIGHT - 0.6]]))
}

fn column_ends() -> Mesh {
    let base = lathe(12, &[[0.38, 0.3], [0.39, 0.38], [0.31, 0.44], [0.26, 0.56]]);
    let capital =
        lathe(12, &[[0.22, -0.66], [0.28, -0.6], [0.25, -0.52], [0.28, -0.32], [0.4, -0.14]]);
    let abacus = cuboid([-0.42, -0.14, -0.42], [0.42, 0.0, 0.42]);
    let top = placed(merge([capital, abacus]), at(0.0, COLUMN_HEIGHT, 0.0));
    let pilaster = cuboid([-0.34, COLUMN_HEIGHT, -0.17], [0.0, CORNICE, 0.17]);
    at_each_column(merge([cuboid([-0.42, 0.0, -0.42], [0.42, 0.3, 0.42]), base, top, pilaster]))
}

fn cross_ribs() -> Mesh {
    in_a_row(beam(28, [0.32, 0.34], arch(NAVE - 0.16, CORNICE)), BAYS + 1, BAY)
}

fn diagonal_ribs() -> Mesh {
    let rib = |span: f32| {
        beam(20, [0.1, 0.09], move |t| arch(NAVE - 0.06, CORNICE)(t).with_z((t - 0.5) * span))
    };
    in_a_row(merge([rib(BAY), rib(-BAY)]), BAYS, BAY)
}

fn stars() -> Mesh {
    let places = (0..260).map(scatter).map(|spot| {
        at(0.0, CORNICE, (2.0 * spot.x - 1.0) * (END - 0.2))
            * Affine3A::from_rotation_z((spot.y - 0.5) * 0.92 * PI)
            * at(0.0, NAVE - 0.02, 0.0)
            * Affine3A::from_rotation_x(FRAC_PI_2)
            * Affine3A::from_rotation_z(spot.z * TAU)
    });
    copies(star(4, 0.085, 0.026), places)
}

/// Copies of a mesh in the XY plane, in each bay of the side walls and three to an end wall.
fn at_each_window(mesh: Mesh) -> Mesh {
    let sides = spaced(BAYS, BAY).map(|z| at(0.0, 1.5, z) * along_side(WALL - 0.03));
    let ends = spaced(3, 2.2).map(|x| at(x, 0.2, 0.03 - END));
    with_opposite(copies(mesh, sides.chain(ends)))
}

const LANCET_RADIUS: f32 = 0.62;
const LANCET_SPRING: f32 = 2.6;

/// One colour of the panes in the tall windows.
fn lancets(color: usize) -> Mesh {
    let pane = Vec2::new(LANCET_RADIUS * 2.0 / 3.0, LANCET_SPRING / 4.0);
    let lead = 0.015;
    let panes = (0..12).filter(|index| index % 2 == color).map(|index| {
        let corner = Vec2::new((index % 3) as f32 - 1.5, (index / 3) as f32) * pane;
        rectangle((corner + lead).into(), (corner + pane - lead).into())
    });
    let head = (0..5).filter(|index| index % 2 != color).map(|index| {
        let rim = |t: f32| arch(LANCET_RADIUS, LANCET_SPRING)((index as f32 + t) / 5.0).truncate();
        fan(&[Vec2::Y * LANCET_SPRING, rim(0.03), rim(0.97)])
    });
    at_each_window(merge(panes.chain(head)))
}

fn window_frames() -> Mesh {
    let jamb =
        cuboid([LANCET_RADIUS - 0.02, 0.0, -0.06], [LANCET_RADIUS + 0.12, LANCET_SPRING, 0.06]);
    let head = beam(8, [0.16, 0.12], arch(LANCET_RADIUS + 0.04, LANCET_SPRING));
    let ring = beam(40, [0.26, 0.3], |t| (circle(t) * (ROSE_RADIUS + 0.13)).extend(0.0));
    merge([at_each_window(merge([with_opposite(jamb), head])), at_each_rose(ring, 0.15)])
}

fn at_each_rose(mesh: Mesh, from_wall: f32) -> Mesh {
    with_opposite(placed(mesh, at(0.0, ROSE_HEIGHT, from_wall - END)))
}

fn rose_ground() -> Mesh {
    let rim: Vec<_> = (0..40).map(|k| circle(k as f32 / 40.0) * ROSE_RADIUS).collect();
    at_each_rose(fan(&rim), 0.02)
}

/// A ring of panes in the rose windows, between two fractions of their radius.
fn petals(count: usize, phase: f32, [inner, outer]: [f32; 2]) -> Mesh {
    let length = outer - inner;
    let half_width = (0.4 * length).min(0.4 * TAU * (inner + 0.6 * length) / count as f32);
    let outline = [[0.0, 0.0], [0.35, -0.7], [0.75, -1.0], [1.0, 0.0], [0.75, 1.0], [0.35, 0.7]];
    let outline = outline.map(|[x, y]| Vec2::new(inner + x * length, y * half_width) * ROSE_RADIUS);
    // Rings overlap a little, so each lies at a depth of its own.
    at_each_rose(around_z(fan(&outline), count, phase), 0.04 + 0.1 * inner)
}
