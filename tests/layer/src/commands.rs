//! The `vkCmd` commands: each is recorded once per GPU, with that GPU's handles.

use crate::access::Use::{CopyDestination, Read, Write};
use crate::command_buffers::{Lane, fan_out, note, note_range};
use crate::device::DEVICES;
use crate::ffi::{edited, find, slice};
use crate::ownership::Action;
use ash::vk::{
    self, Buffer, CommandBuffer, Image, ImageLayout as Layout, PipelineBindPoint as BindPoint,
};
use std::ffi::c_void;

/// An entry point that passes its arguments on. `name: Type as USE` marks a resource, which is swapped
/// for the GPU's own; `in BIND_POINT` marks a command that runs shaders; `unless FLAG`, one that
/// such a GPU skips.
macro_rules! command {
    ($table:ident.$name:ident($($argument:ident: $type:ty $(as $usage:ident)?),*) $(in $bind_point:ident)? $(unless $flag:ident)?) => {{
        unsafe extern "system" fn record(commands: CommandBuffer, $($argument: $type),*) {
            $(if DEVICES.get(commands).gpu(0).$flag { return; })?
            $($(note(commands, $argument, $usage);)?)*
            $(note_bound_sets(commands, BindPoint::$bind_point);)?
            fan_out(commands, |lane| {
                $(let $argument = command!(@own lane $argument $($usage)?);)*
                (lane.next.$table().$name)(lane.commands, $($argument),*)
            });
        }
        record
    }};
    (@own $lane:ident $argument:ident) => { $argument };
    (@own $lane:ident $argument:ident $usage:ident) => { $lane.own($argument) };
}

hooks! {
    "vkCmdBindPipeline" => command!(fp_v1_0.cmd_bind_pipeline(point: BindPoint, pipeline: vk::Pipeline)),
    "vkCmdBindDescriptorSets" => bind_descriptor_sets,
    "vkCmdBindVertexBuffers" => bind_vertex_buffers,
    "vkCmdBindIndexBuffer" => command!(fp_v1_0.cmd_bind_index_buffer(buffer: Buffer as Read, offset: u64, kind: vk::IndexType)),
    "vkCmdPushConstants" => command!(fp_v1_0.cmd_push_constants(
        layout: vk::PipelineLayout, stages: vk::ShaderStageFlags, offset: u32, size: u32, values: *const c_void
    )),
    "vkCmdSetViewport" => command!(fp_v1_0.cmd_set_viewport(first: u32, count: u32, viewports: *const vk::Viewport)),
    "vkCmdSetScissor" => command!(fp_v1_0.cmd_set_scissor(first: u32, count: u32, scissors: *const vk::Rect2D)),
    "vkCmdDispatch" => command!(fp_v1_0.cmd_dispatch(x: u32, y: u32, z: u32) in COMPUTE),
    "vkCmdDispatchIndirect" => command!(fp_v1_0.cmd_dispatch_indirect(buffer: Buffer as Read, offset: u64) in COMPUTE unless draws_wrongly),
    "vkCmdBeginRendering" => begin_rendering,
    "vkCmdEndRendering" => command!(fp_v1_3.cmd_end_rendering()),
    "vkCmdDraw" => command!(fp_v1_0.cmd_draw(vertices: u32, instances: u32, first: u32, first_instance: u32) in GRAPHICS),
    "vkCmdDrawIndexed" => command!(fp_v1_0.cmd_draw_indexed(
        indices: u32, instances: u32, first: u32, base: i32, first_instance: u32
    ) in GRAPHICS),
    "vkCmdDrawIndirect" => command!(fp_v1_0.cmd_draw_indirect(buffer: Buffer as Read, offset: u64, count: u32, stride: u32) in GRAPHICS),
    "vkCmdFillBuffer" => fill_buffer,
    "vkCmdUpdateBuffer" => update_buffer,
    "vkCmdCopyBuffer" => copy_buffer,
    "vkCmdCopyImageToBuffer" => copy_image_to_buffer,
    "vkCmdCopyBufferToImage" => command!(fp_v1_0.cmd_copy_buffer_to_image(
        from: Buffer as Read, to: Image as CopyDestination, layout: Layout, count: u32, regions: *const vk::BufferImageCopy
    )),
    "vkCmdCopyImage" => command!(fp_v1_0.cmd_copy_image(
        from: Image as Read, from_layout: Layout, to: Image as CopyDestination, to_layout: Layout,
        count: u32, regions: *const vk::ImageCopy
    )),
    "vkCmdBlitImage" => command!(fp_v1_0.cmd_blit_image(
        from: Image as Read, from_layout: Layout, to: Image as Write, to_layout: Layout,
        count: u32, regions: *const vk::ImageBlit, filter: vk::Filter
    )),
    "vkCmdClearColorImage" => command!(fp_v1_0.cmd_clear_color_image(
        image: Image as Write, layout: Layout, color: *const vk::ClearColorValue,
        count: u32, ranges: *const vk::ImageSubresourceRange
    )),
    "vkCmdPipelineBarrier2" => pipeline_barrier,
    "vkCmdResetQueryPool" => command!(fp_v1_0.cmd_reset_query_pool(pool: vk::QueryPool, first: u32, count: u32)),
}

unsafe fn note_bound_sets(commands: CommandBuffer, bind_point: BindPoint) {
    let device = DEVICES.get(commands);
    let objects = &mut *device.objects();
    let recording = objects.recordings.get_mut(&commands).expect("the command buffer is live");
    let sets = recording.bound_sets.range((bind_point, 0)..=(bind_point, u32::MAX));
    let contents = sets.filter_map(|(_, set)| objects.descriptor_sets.get(set));
    for (access, claim) in contents.flat_map(|contents| contents.descriptors.values()) {
        recording.accesses.extend(access.clone());
        recording.claims.extend(claim.clone());
    }
}

unsafe extern "system" fn bind_descriptor_sets(
    commands: CommandBuffer,
    bind_point: BindPoint,
    layout: vk::PipelineLayout,
    first: u32,
    count: u32,
    sets: *const vk::DescriptorSet,
    offset_count: u32,
    offsets: *const u32,
) {
    let (sets, offsets) = (slice(sets, count), slice(offsets, offset_count));
    let slots = (first..).map(|slot| (bind_point, slot));
    DEVICES
        .get(commands)
        .objects()
        .recording(commands)
        .bound_sets
        .extend(slots.zip(sets.iter().copied()));
    fan_out(commands, |lane| {
        let sets = lane.objects.all_on(lane.gpu, sets);
        lane.next.cmd_bind_descriptor_sets(
            lane.commands,
            bind_point,
            layout,
            first,
            &sets,
            offsets,
        );
    });
}

unsafe extern "system" fn bind_vertex_buffers(
    commands: CommandBuffer,
    first: u32,
    count: u32,
    buffers: *const Buffer,
    offsets: *const u64,
) {
    let (buffers, offsets) = (slice(buffers, count), slice(offsets, count));
    buffers.iter().for_each(|&buffer| note(commands, buffer, Read));
    fan_out(commands, |lane| {
        lane.next.cmd_bind_vertex_buffers(
            lane.commands,
            first,
            &lane.objects.all_on(lane.gpu, buffers),
            offsets,
        )
    });
}

unsafe extern "system" fn begin_rendering(commands: CommandBuffer, info: &vk::RenderingInfo) {
    if find::<vk::DeviceGroupRenderPassBeginInfo>(info.p_next).is_some()
        || !info.p_stencil_attachment.is_null()
    {
        fail!("the layer does not emulate per-GPU render areas or stencil attachments");
    }
    let depth_count = u32::from(!info.p_depth_attachment.is_null());
    for attachment in slice(info.p_color_attachments, info.color_attachment_count)
        .iter()
        .chain(info.p_depth_attachment.as_ref())
    {
        note(commands, attachment.image_view, Write);
        note(commands, attachment.resolve_image_view, Write);
    }
    fan_out(commands, |lane| {
        let own_views = |attachment: &mut vk::RenderingAttachmentInfo| {
            attachment.image_view = lane.own(attachment.image_view);
            attachment.resolve_image_view = lane.own(attachment.resolve_image_view);
        };
        let colors = edited(info.p_color_attachments, info.color_attachment_count, own_views);
        let depth = edited(info.p_depth_attachment, depth_count, own_views);
        let info = info.color_attachments(&colors);
        lane.next.cmd_begin_rendering(
            lane.commands,
            &depth.first().map_or(info, |depth| info.depth_attachment(depth)),
        );
    });
}

unsafe extern "system" fn fill_buffer(
    commands: CommandBuffer,
    buffer: Buffer,
    offset: u64,
    size: u64,
    value: u32,
) {
    note_range(commands, buffer, offset, size, Write);
    fan_out(commands, |lane| {
        lane.next.cmd_fill_buffer(lane.commands, lane.own(buffer), offset, size, value)
    });
}

unsafe extern "system" fn update_buffer(
    commands: CommandBuffer,
    buffer: Buffer,
    offset: u64,
    size: u64,
    data: *const u8,
) {
    note_range(commands, buffer, offset, size, Write);
    fan_out(commands, |lane| {
        lane.next.cmd_update_buffer(
            lane.commands,
            lane.own(buffer),
            offset,
            slice(data, size as u32),
        )
    });
}

/// Like `fan_out`, but leaves out a GPU whose copies into `destination` go missing.
unsafe fn fan_out_copy(commands: CommandBuffer, destination: Buffer, record: impl Fn(Lane)) {
    let device = DEVICES.get(commands);
    fan_out(commands, |lane| {
        if !(device.gpu(lane.gpu).drops_peer_copies
            && lane.objects.tracker.is_peer(destination, lane.gpu))
        {
            record(lane);
        }
    });
}

unsafe extern "system" fn copy_buffer(
    commands: CommandBuffer,
    from: Buffer,
    to: Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    let regions = slice(regions, count);
    for region in regions {
        note_range(commands, from, region.src_offset, region.size, Read);
        note_range(commands, to, region.dst_offset, region.size, CopyDestination);
    }
    fan_out_copy(commands, to, |lane| {
        lane.next.cmd_copy_buffer(lane.commands, lane.own(from), lane.own(to), regions)
    });
}

unsafe extern "system" fn copy_image_to_buffer(
    commands: CommandBuffer,
    from: Image,
    layout: Layout,
    to: Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    let regions = slice(regions, count);
    note(commands, from, Read);
    regions.iter().for_each(|region| {
        note_range(commands, to, region.buffer_offset, vk::WHOLE_SIZE, CopyDestination)
    });
    fan_out_copy(commands, to, |lane| {
        lane.next.cmd_copy_image_to_buffer(
            lane.commands,
            lane.own(from),
            layout,
            lane.own(to),
            regions,
        )
    });
}

/// Notes what barriers do to the ownership of exclusive resources.
unsafe fn note_barriers(commands: CommandBuffer, info: &vk::DependencyInfo) {
    let device = DEVICES.get(commands);
    let mut objects = device.objects();
    let ownership = &objects.ownership;
    let buffers = slice(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count)
        .iter()
        .filter_map(|barrier| {
            ownership.claim(
                barrier.buffer,
                barrier.offset,
                barrier.size,
                Action::of_buffer_barrier(barrier)?,
            )
        });
    let images = slice(info.p_image_memory_barriers, info.image_memory_barrier_count)
        .iter()
        .filter_map(|barrier| {
            ownership.claim(barrier.image, 0, vk::WHOLE_SIZE, Action::of_image_barrier(barrier)?)
        });
    let claims = Vec::from_iter(buffers.chain(images));
    objects.recording(commands).claims.extend(claims);
}

unsafe extern "system" fn pipeline_barrier(commands: CommandBuffer, info: &vk::DependencyInfo) {
    const ONE_FAMILY: (u32, u32) = (vk::QUEUE_FAMILY_IGNORED, vk::QUEUE_FAMILY_IGNORED);
    note_barriers(commands, info);
    fan_out(commands, |lane| {
        let buffers =
            edited(info.p_buffer_memory_barriers, info.buffer_memory_barrier_count, |barrier| {
                barrier.buffer = lane.own(barrier.buffer);
                (barrier.src_queue_family_index, barrier.dst_queue_family_index) = ONE_FAMILY;
            });
        let images =
            edited(info.p_image_memory_barriers, info.image_memory_barrier_count, |barrier| {
                barrier.image = lane.own(barrier.image);
                (barrier.src_queue_family_index, barrier.dst_queue_family_index) = ONE_FAMILY;
            });
        lane.next.cmd_pipeline_barrier2(
            lane.commands,
            &info.buffer_memory_barriers(&buffers).image_memory_barriers(&images),
        );
    });
}
