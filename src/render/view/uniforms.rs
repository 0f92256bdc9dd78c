//! Fills in what every shader knows about a view.

use glam::{DMat3, DMat4, DQuat, DVec2, DVec3};

use super::{DepthRange, Extents};
use crate::{
    layout::ViewUniforms,
    render::{FramePacket, graph::ltrb, scene::split_precision},
    timing::WorkGrid,
    view::Projection,
};

/// The view that draws one of a frame's samples.
pub fn uniforms(packet: &FramePacket, extents: &Extents, sample: u32) -> ViewUniforms {
    let (scene, settings, camera) = (&packet.scene, &packet.settings, &packet.view.camera);
    let axes = camera.world_from_view();
    let (right, down, forward) = (axes.x_axis, -axes.y_axis, -axes.z_axis);
    let half_size = DVec2::new(extents.size.width.into(), extents.size.height.into()) / 2.0;
    let focal = half_size.y / camera.half_height(1.0);
    let range = DepthRange::of(camera);
    let [depth, w] = range.clip_rows(forward);
    let rows = DMat4::from_cols((right * focal).extend(0.0), (down * focal).extend(0.0), depth, w);
    let environment_from_world = DMat3::from_quat(DQuat::from_rotation_arc(scene.up, DVec3::Y));
    let jitter = if packet.accumulates() { jitter(sample) } else { DVec2::ZERO };
    let (viewpoint_high, viewpoint_low) = split_precision(camera.viewpoint());
    let grid = WorkGrid::over(packet.view.size);
    let corner_cosine = match camera.projection {
        Projection::Perspective { .. } => (half_size / focal).extend(1.0).length_recip(),
        Projection::Orthographic { .. } => 1.0,
    };
    ViewUniforms {
        clip_from_world: rows.transpose().as_mat4().to_cols_array(),
        // Without Hi-Z culling, the pyramid is one cell that hides nothing.
        earlier_drawn: [0, 0, 1, 1],
        right: right.as_vec3().into(),
        focal: focal as f32,
        down: down.as_vec3().into(),
        near: range.near as f32,
        forward: forward.as_vec3().into(),
        sample_index: sample,
        viewpoint_high: viewpoint_high.into(),
        exposure: settings.exposure.exp2() as f32,
        viewpoint_low: viewpoint_low.into(),
        environment_intensity: settings.environment_intensity as f32 * scene.environment_unit,
        light_origin: (scene.light_origin - camera.viewpoint()).as_vec3().into(),
        tone_mapping: settings.tone_mapping.into(),
        environment_from_world: [0, 1, 2]
            .map(|row| environment_from_world.row(row).as_vec3().extend(0.0).into()),
        drawn: ltrb(extents.drawn),
        ssao_rect: ltrb(extents.ssao_rect),
        shaded: ltrb(extents.shaded),
        region: ltrb(extents.region),
        size: (2.0 * half_size).as_ivec2().into(),
        center: (half_size + jitter).as_vec2().into(),
        scale: extents.scale.as_vec2().into(),
        work_cell: grid.cell,
        work_columns: grid.columns,
        work_cell_count: grid.cell_count() as u32,
        allowed_error: (settings.lod_error * extents.scale.y / focal) as f32,
        corner_cosine: corner_cosine as f32,
        point_size: packet.scaled(settings.point_size),
        line_width: packet.scaled(settings.line_width),
        ..ViewUniforms::default()
    }
}

/// Roberts' R2 sequence: any first few of its points cover a pixel evenly.
fn jitter(sample: u32) -> DVec2 {
    const PLASTIC: f64 = 1.324_717_957_244_746;
    (DVec2::new(1.0 / PLASTIC, 1.0 / (PLASTIC * PLASTIC)) * f64::from(sample) + 0.5).fract() - 0.5
}
