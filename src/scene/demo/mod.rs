//! The built-in scenes. Each is generated on demand, and is the same every time.

mod finish;
mod hall;
mod pump;
mod sculpture;
mod shape;
mod statues;
mod tracks;

use anyhow::{Context, Result, ensure};

use super::{CameraKey, CameraPath, Material, Mesh, Scene, Transform};
use crate::{settings::MAX_LIGHTS, view::Projection};

struct Demo {
    name: &'static str,
    /// What its count counts.
    unit: &'static str,
    default_count: u64,
    max_count: u64,
    build: fn(usize) -> Scene,
}

const DEMOS: &[Demo] = &[
    Demo {
        name: "statues",
        unit: "triangles",
        default_count: 1_000_000,
        max_count: 200_000_000,
        build: statues::build,
    },
    Demo {
        name: "hall",
        unit: "lights",
        default_count: 300,
        max_count: MAX_LIGHTS as u64,
        build: hall::build,
    },
    Demo {
        name: "tracks",
        unit: "targets",
        default_count: 10_000,
        max_count: super::tracks::Targets::MAX as u64,
        build: tracks::build,
    },
    Demo {
        name: "pump",
        unit: "particles",
        default_count: 100_000,
        max_count: super::particles::MAX_PARTICLES,
        build: pump::build,
    },
];

/// Builds the demo called `name`, given without its `demo:` prefix, at the size `count`.
pub fn build(name: &str, count: Option<u64>) -> Result<Scene> {
    let demo = DEMOS.iter().find(|demo| demo.name == name).with_context(|| {
        let names: Vec<_> = DEMOS.iter().map(|demo| format!("demo:{}", demo.name)).collect();
        format!("there is no demo:{name}; the built-in scenes are {}", names.join(", "))
    })?;
    let (count, Demo { unit, max_count, .. }) = (count.unwrap_or(demo.default_count), demo);
    ensure!(
        count <= *max_count,
        "demo:{name} holds at most {max_count} {unit}, not {count}; lower the demo's count"
    );
    Ok((demo.build)(count as usize))
}

/// Adds a mesh that is already in its place.
fn add_fixture(scene: &mut Scene, name: &str, mesh: Mesh, material: Material) {
    let node = scene.add_named_node(name, None, Transform::default());
    let (mesh, material) = (scene.add_mesh(mesh), scene.add_material(material));
    scene.add_instance(node, mesh, material);
}

/// A path through keys of time, eye and target, with a vertical field of view in degrees.
fn camera_path(keys: &[(f64, [f64; 3], [f64; 3])], fov: f64) -> CameraPath {
    let keys = keys.iter().map(|&(time, eye, target)| CameraKey {
        time,
        eye: eye.into(),
        target: target.into(),
    });
    CameraPath { keys: keys.collect(), projection: Projection::Perspective { fov } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_name_the_remedy() {
        let refusal = |name, count| build(name, count).unwrap_err().to_string();
        assert!(refusal("statue", None).contains("are demo:statues, demo:hall"));
        assert!(refusal("statues", Some(u64::MAX)).contains("at most 200000000 triangles"));
    }

    #[test]
    fn every_demo_is_well_formed_and_repeatable_at_any_count() {
        for demo in DEMOS {
            for count in [0, 1, 2, 301, 20_000] {
                let [scene, again] = [(); 2].map(|()| build(demo.name, Some(count)).unwrap());
                assert!(scene.meshes == again.meshes && scene.nodes == again.nodes);
                assert!(scene.pose(Some(1.0)).world_from_node.iter().all(|m| m.is_finite()));
                for mesh in &scene.meshes {
                    assert!(mesh.positions.iter().all(|position| position.is_finite()));
                    assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
                    assert_eq!(mesh.normals.len(), mesh.positions.len());
                    assert!(mesh.indices.iter().all(|&i| (i as usize) < mesh.positions.len()));
                }
            }
        }
    }

    #[test]
    fn normals_agree_with_winding() {
        for demo in DEMOS {
            for (at, mesh) in build(demo.name, None).unwrap().meshes.iter().enumerate() {
                let is_reversed = |triangle: &&[u32; 3]| {
                    let [a, b, c] = triangle.map(|index| mesh.positions[index as usize]);
                    (b - a).cross(c - a).dot(mesh.normals[triangle[0] as usize]) < -1e-9
                };
                let reversed = mesh.indices.as_chunks().0.iter().filter(is_reversed).count();
                assert!(
                    reversed <= mesh.primitive_count() / 1000,
                    "{} {at}: {reversed}",
                    demo.name
                );
            }
        }
    }
}
