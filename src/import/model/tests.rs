//! What OBJ, PLY and STL share: precision, faces that lie back to back, and large polygons.

use std::{f64::consts::TAU, fmt::Write};

use glam::{DVec2, DVec3, Vec3};

use super::ears;
use crate::{import::testing::*, scene::Scene};

/// Unwelded faces in each format that holds double precision. STL takes only triangles.
fn files(faces: &[Vec<DVec3>]) -> [(&'static str, String); 3] {
    let (mut obj, mut stl) = (String::new(), "solid\n".to_owned());
    let (mut vertices, mut rows, mut count) = (String::new(), String::new(), 0);
    for face in faces {
        let lines = |start: &str| -> String {
            face.iter().map(|DVec3 { x, y, z }| format!("{start}{x} {y} {z}\n")).collect()
        };
        let numbers = |first: usize| -> String {
            (0..face.len()).map(|corner| format!(" {}", first + corner)).collect()
        };
        writeln!(obj, "{}f{}", lines("v "), numbers(count + 1)).unwrap();
        writeln!(stl, "{}endfacet", lines("vertex ")).unwrap();
        writeln!(rows, "{}{}", face.len(), numbers(count)).unwrap();
        (vertices, count) = (vertices + &lines(""), count + face.len());
    }
    let ply = format!(
        "ply\nformat ascii 1.0\nelement vertex {count}\nproperty double x\nproperty double y\n\
         property double z\nelement face {}\nproperty list int int vertex_indices\nend_header\n",
        faces.len()
    );
    [("a.obj", obj), ("a.ply", ply + &vertices + &rows), ("a.stl", stl + "endsolid")]
}

fn tetrahedron(at: DVec3, size: f64) -> Vec<Vec<DVec3>> {
    let corners = [DVec3::ZERO, DVec3::X, DVec3::Y, DVec3::Z].map(|corner| at + corner * size);
    [[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]].map(|face| face.map(|i| corners[i]).into()).into()
}

/// How far the worst of `wanted` is from any corner of the scene.
fn worst_error(scene: &Scene, wanted: &[Vec<DVec3>]) -> f64 {
    let found = world_corners(scene);
    let error = |want: &DVec3| found.iter().map(|it| it.distance(*want)).fold(f64::MAX, f64::min);
    wanted.iter().flatten().map(error).fold(0.0, f64::max)
}

#[test]
fn small_objects_far_apart_keep_their_shapes_at_any_scale() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (size, width) in [(0.01, 1e3), (0.01, 1e5), (1.0, 6e6), (1e-6, 10.0), (100.0, 1.5e11)] {
        let mut place = || DVec3::new(rng.f64(), rng.f64() / 9.0, rng.f64()) * width;
        let objects = Vec::from_iter((0..20).flat_map(|_| tetrahedron(place(), size)));
        let ground = [DVec3::ZERO, DVec3::Z, DVec3::X].map(|corner| corner * width);
        for (name, text) in files(&[&objects[..], &[ground.into()]].concat()) {
            let scene = load_one(name, text);
            let allowed = (size / 1000.0).max(2e-6_f64.min(size / 8.0));
            assert!(worst_error(&scene, &objects) < allowed, "{name}: {size} in {width}");
            assert_eq!(scene.summary().triangles, 81);
        }
    }
}

#[test]
fn wide_lines_and_point_clouds_keep_their_detail() {
    let points = [0.0, 0.003, 0.01, 100_000.0, 100_000.003, 100_000.01].map(|x| DVec3::X * x);
    let vertices: String = points.iter().map(|point| format!("v {} 0 0\n", point.x)).collect();
    for primitives in ["", "l 1 2 3\nl 4 5 6"] {
        let scene = load_one("a.obj", format!("{vertices}{primitives}"));
        assert!(worst_error(&scene, &[points.into()]) < 1e-6, "{primitives}");
    }
}

#[test]
fn a_wall_in_another_material_stays_behind_its_sign() {
    let sheet = |depth: f64, size: f64| {
        format!("v {depth} 0 0\nv {depth} {size} 0\nv {depth} 0 {size}\nf -3 -2 -1\n")
    };
    let (walls, signs) = ([(0.0, 50.0), (100_000.001, 50.0)], [(0.001, 0.5), (100_000.002, 0.5)]);
    let [walls, signs] = [walls, signs].map(|it| it.map(|(x, size)| sheet(x, size)).concat());
    let scene = load_one("a.obj", format!("o walls\n{walls}o signs\n{signs}"));
    let corners = [100_000.001, 100_000.002].map(|depth| DVec3::X * depth);
    assert!(worst_error(&scene, &[corners.into()]) < 1e-5);
}

#[test]
fn a_far_object_is_triangulated_and_smoothed_as_a_near_one() {
    let cone = |x: f64| {
        let rim = (0..12).map(|i| DVec2::from_angle(TAU * f64::from(i) / 12.0) * 0.01);
        let mut text: String = rim.map(|it| format!("v {} {} 0\n", x + it.x, it.y)).collect();
        writeln!(text, "v {x} 0 0.003\ns 1").unwrap();
        (0..12).for_each(|i| writeln!(text, "f {} {} -1", i - 13, (i + 1) % 12 - 13).unwrap());
        text
    };
    let scene = load_one("a.obj", cone(0.0) + &cone(1e5));
    let [near, far] = [0, 1].map(|at| at_corners(&scene.meshes[at], &scene.meshes[at].normals));
    assert_eq!((near.len(), far.len()), (36, 36));
    assert!(near.iter().zip(far).all(|(near, far)| near.abs_diff_eq(far, 1e-4)));
}

#[test]
fn slivers_do_not_divide_an_ordinary_model() {
    let mut faces = tetrahedron(DVec3::splat(0.1), 1.0);
    faces.extend(tetrahedron(DVec3::splat(0.7), 1e-4));
    faces.push(vec![DVec3::splat(0.3), DVec3::splat(0.3) + DVec3::X * 1e-9, DVec3::Y]);
    for (name, text) in files(&faces) {
        assert_eq!(load_one(name, text).meshes.len(), 1, "{name}");
    }
}

/// How many triangles show from one side, and how many from both.
fn sidedness(scene: &Scene) -> [usize; 2] {
    [false, true].map(|wanted| {
        let instances = scene.instances.iter();
        let those = instances.filter(|it| scene.materials[it.material].double_sided == wanted);
        those.map(|instance| scene.meshes[instance.mesh].primitive_count()).sum()
    })
}

#[test]
fn only_faces_that_lie_back_to_back_are_one_sided() {
    let square = "v 0 0 0\nv 1 0 0\nv 1 1 0.05\nv 0 1 0\n";
    for (faces, expected) in [
        ("f 1 2 3\nf 1 3 4\nusemtl back\nf 3 2 1\nf 4 3 1", [4, 0]),
        ("f 1 2 3 4\nusemtl back\nf 4 3 2 1", [4, 0]),
        ("f 1 2 3\nf 1 3 4\ng back\nf 8 7 6\nf 8 6 5", [4, 0]),
        ("f 1/1 2/1 3/1\nf 3/2 2/2 1/2\nf 1/1 3/1 4/1", [2, 1]),
        ("f 1//1 2//1 3//1\nusemtl back\nf 3//1 2//1 1//1", [2, 0]),
        // Wound the wrong way, and repeated the same way.
        ("f 1 2 3\nusemtl other\nf 4 3 1", [0, 2]),
        ("f 1 2 3\nusemtl other\nf 2 3 1", [0, 2]),
    ] {
        let scene = load_one("a.obj", format!("{square}{square}vt 0 0\nvt 1 1\nvn 0 0 1\n{faces}"));
        assert_eq!(sidedness(&scene), expected, "{faces}");
        for mesh in scene.meshes.iter().filter(|mesh| !mesh.normals.is_empty()) {
            assert!(mesh.normals[mesh.indices[0] as usize].dot(areas(mesh)[0]) > 0.0);
        }
    }
}

/// An OBJ whose groups share no vertices, on a tilted plane and rounded as exporters round.
/// The faces of the second group are reversed.
fn two_sided(front: &[Vec<DVec2>], back: &[Vec<DVec2>]) -> String {
    let mut text = String::new();
    for (side, faces) in [front, back].into_iter().enumerate() {
        writeln!(text, "g side{side}").unwrap();
        for face in faces {
            for DVec2 { x, y } in face {
                writeln!(text, "v {x:.6} {y:.6} {:.6}", 0.3 * x + 0.1 * y).unwrap();
            }
            let number = |at: usize| if side == 0 { face.len() - at } else { at + 1 };
            let numbers: String = (0..face.len()).map(|at| format!(" -{}", number(at))).collect();
            writeln!(text, "f{numbers}").unwrap();
        }
    }
    text
}

/// The squares of a grid that spans `width` from the origin.
fn tiles(side: u32, width: f64) -> Vec<Vec<DVec2>> {
    let tile = |at: u32| {
        let corner = DVec2::new(f64::from(at % side), f64::from(at / side));
        let steps = [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y];
        steps.map(|step| (corner + step) * width / f64::from(side)).into()
    };
    (0..side * side).map(tile).collect()
}

#[test]
fn the_sides_of_a_flat_sheet_may_be_cut_up_in_any_two_ways() {
    let rim = Vec::from_iter((0..24).map(|i| DVec2::from_angle(TAU * f64::from(i) / 24.0)));
    let wheel = (0..24).map(|i| vec![DVec2::ZERO, rim[i], rim[(i + 1) % 24]]).collect();
    let [a, b, c, d] = tiles(1, 1.0)[0][..] else { unreachable!() };
    let middle = a.midpoint(b);
    for (front, back) in [
        (tiles(1, 1.0), vec![vec![a, b, d], vec![b, c, d]]),
        (tiles(1, 1.0), vec![vec![a, middle, d], vec![middle, c, d], vec![middle, b, c]]),
        (vec![rim], wheel),
        (tiles(1, 1.0), tiles(2, 1.0)),
        (tiles(5, 1.0), tiles(7, 1.0)),
    ] {
        let scene = load_one("a.obj", two_sided(&front, &back));
        assert_eq!(sidedness(&scene)[1], 0, "{back:?}");
    }
}

#[test]
fn a_sheet_that_is_only_partly_backed_still_shows_from_behind() {
    let mut holed = tiles(5, 1.0);
    holed.remove(12);
    let mut pricked = tiles(40, 1.0);
    pricked.remove(820);
    for back in [tiles(2, 0.5), holed, pricked] {
        assert_eq!(sidedness(&load_one("a.obj", two_sided(&tiles(1, 1.0), &back)))[0], 0);
    }
}

#[test]
fn a_long_thin_part_far_out_keeps_its_width() {
    let bar = "v 100000 0 0\nv 100000.003 0 0\nv 100000.003 10 0\nv 100000 10 0\nf 4 5 6 7";
    let scene = load_one("a.obj", format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n{bar}"));
    assert!((scene.summary().bounds.max.x - 100_000.003).abs() < 1e-4);
}

#[test]
fn a_small_sign_far_out_on_a_large_site_has_two_sides() {
    let sign = "v 5000.1 0.3 700.7\nv 5000.9 0.3 700.7\nv 5000.1 1.1 700.9\n";
    let site = "v 0 0 0\nv 6000 0 0\nv 0 0 -6000\nf 1 2 3\n";
    let text = format!("{site}{sign}f 4 5 6\ng back\n{sign}f 9 8 7");
    assert_eq!(sidedness(&load_one("a.obj", text)), [2, 1]);
}

#[test]
fn a_sheet_wound_at_random_has_no_twins_and_a_doubled_one_is_smooth_on_both_sides() {
    let side = 12;
    let point = |i: usize| format!("v {} {} {}\n", i % side, i / side, (i as f64).sin() / 20.0);
    let points: String = (0..side * side).map(point).collect();
    let cells = || (1..side * (side - 1)).filter(|i| i % side > 0);
    let quad = |i: usize, is_reversed: bool| match is_reversed {
        false => format!("f {i} {} {} {}\n", i + 1, i + 1 + side, i + side),
        true => format!("f {} {} {} {i}\n", i + side, i + 1 + side, i + 1),
    };
    let mut rng = fastrand::Rng::with_seed(2);
    let mixed: String = cells().map(|i| format!("g {}\n{}", i % 2, quad(i, rng.bool()))).collect();
    assert_eq!(sidedness(&load_one("a.obj", format!("{points}{mixed}"))), [0, 242]);

    let [front, back] = [false, true].map(|it| cells().map(|i| quad(i, it)).collect::<String>());
    let scene = load_one("a.obj", format!("{points}s 1\n{front}g back\n{back}"));
    assert_eq!(sidedness(&scene), [484, 0]);
    let normals_by_place = |facing: f32, mesh: usize| {
        let mesh = &scene.meshes[mesh];
        let (places, normals) =
            (at_corners(mesh, &mesh.positions), at_corners(mesh, &mesh.normals));
        places.into_iter().zip(normals).map(move |(place, normal)| (place, normal * facing))
    };
    let front = Vec::from_iter(normals_by_place(1.0, 0));
    assert!(front.iter().all(|(_, normal)| normal.z > 0.99));
    assert!(normals_by_place(-1.0, 1).all(|corner| front.contains(&corner)));
}

fn polygon(outline: &[DVec2]) -> Scene {
    let [(name, text), ..] = files(&[outline.iter().map(|point| point.extend(0.0)).collect()]);
    load_one(name, text)
}

#[test]
fn large_polygons_are_covered_exactly() {
    let mut rng = fastrand::Rng::with_seed(3);
    let turn = |i: u32, count: u32| DVec2::from_angle(TAU * f64::from(i) / f64::from(count));
    let star = Vec::from_iter((0..6000).map(|i| turn(i, 6000) * (1.0 + 99.0 * rng.f64())));
    let coil = |i: u32, inset: f64| turn(i, 200) * (2.0 + f64::from(i) / 200.0 - inset);
    let spiral = (0..3000).map(|i| coil(i, 0.0)).chain((0..3000).rev().map(|i| coil(i, 0.5)));
    // A ring, whose hole is joined to its rim by an edge that is walked both ways.
    let rim = (0..=900).map(|i| turn(i % 900, 900) * 9.0);
    let keyhole = rim.chain((0..=900).rev().map(|i| turn(i % 900, 900) * 5.0));
    let teeth =
        (0..2000).map(|i| DVec2::new(f64::from(i / 2), if (i + 1) % 4 < 2 { 1.0 } else { 9.0 }));
    let comb = teeth.chain((0..1000).rev().map(|i| DVec2::X * f64::from(i)));
    for outline in [star, spiral.collect(), keyhole.collect(), comb.collect()] {
        let edges = outline.iter().zip(outline.iter().cycle().skip(1));
        let area = edges.map(|(a, b)| a.perp_dot(*b) / 2.0).sum::<f64>().abs();
        let scene = polygon(&outline);
        let areas = Vec::from_iter(scene.meshes.iter().flat_map(areas));
        let covered: f64 = areas.iter().map(|it| f64::from(it.dot(Vec3::Z).abs())).sum();
        assert!((covered / area - 1.0).abs() < 1e-4, "{covered} of {area}");
        assert_eq!(areas.len(), outline.len() - 2);
    }
}

#[test]
fn a_tangle_of_60_000_corners_loads_and_a_single_crossing_spoils_little() {
    let mut rng = fastrand::Rng::with_seed(4);
    let tangle = Vec::from_iter((0..60_000).map(|_| DVec2::new(rng.f64(), rng.f64())));
    assert_eq!(polygon(&tangle).summary().triangles, 59_998);

    let wave = |angle: f64| DVec2::from_angle(angle) * (3.0 + (40.0 * angle).sin());
    let mut outline = Vec::from_iter((0..20_000).map(|i| wave(TAU * f64::from(i) / 20_000.0)));
    outline.swap(100, 110);
    assert!(ears::clip(&outline, 256, &mut Vec::new()).len() <= 256);
}
