//! Skinning and morphing, which write posed vertices into the heap.

use std::sync::{Arc, Weak};

use crate::{
    layout::{FEATURE_SECOND_UV, FEATURE_TANGENTS},
    render::{
        SceneSnapshot,
        context::Context,
        graph::{Threads, shaders::Deform},
    },
    timing::Pass,
};

#[derive(Default)]
pub struct Deformer {
    /// The snapshot whose pose this GPU's vertices are in.
    posed: Weak<SceneSnapshot>,
}

impl Deformer {
    pub fn update(&mut self, Context { graph, packet, .. }: &mut Context) {
        let scene = &packet.scene;
        let is_current = std::mem::replace(&mut self.posed, Arc::downgrade(scene)).as_ptr()
            == Arc::as_ptr(scene);
        let Some(globals) = graph.globals.filter(|_| !is_current && scene.deformation_count > 0)
        else {
            return;
        };
        let shader = Deform {
            fits_boxes: false,
            deformations: scene.deformations,
            deformation_count: scene.deformation_count,
            posed_heap: globals.heap.heap,
            features: (FEATURE_TANGENTS | FEATURE_SECOND_UV).into(),
        };
        graph.timer = Pass::Animate;
        graph.dispatch(Threads::Groups(scene.deformation_count), shader);
        graph.dispatch(
            Threads::Count(scene.deformation_count),
            Deform { fits_boxes: true, ..shader },
        );
    }
}
