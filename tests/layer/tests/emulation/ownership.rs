//! The contents of an exclusive resource reach another queue family only by an ownership transfer.

use crate::{child::run, shader, vulkan::*};
use ash::vk::{self, ImageLayout as Layout, PipelineStageFlags2 as Stages};
use splitframe_test_layer::Machine;

const GRAPHICS: u32 = 0;
const TRANSFER: u32 = 1;
const NOT_RELEASED: &str = "family 1 uses an exclusive resource that family 0 has not released";
const NOT_ACQUIRED: &str = "family 1 uses an exclusive resource that family 1 has not acquired";

/// Runs commands on every GPU's queue of a family, and waits for them.
unsafe fn on(device: &Device, family: u32, record: impl FnOnce(vk::CommandBuffer)) {
    let commands = device.record(family, device.all_gpus(), c"copy", record);
    device.submit((family, 0), commands, 0, &[], &[]).unwrap();
    device.device_wait_idle().unwrap();
}

unsafe fn exclusive_buffer(device: &Device) -> Buffer {
    let memory = device.try_allocate(DEVICE_LOCAL).unwrap();
    let info = vk::BufferCreateInfo::default().size(SIZE).usage(BUFFER_USAGE);
    let raw = device.own(device.create_buffer(&info, None), ash::Device::destroy_buffer);
    device.bind_buffer_memory(raw, memory, 0).unwrap();
    Buffer { raw, memory }
}

unsafe fn fill(device: &Device, family: u32, buffer: Buffer, offset: u64) {
    on(device, family, |commands| device.cmd_fill_buffer(commands, buffer.raw, offset, 4, 1));
}

unsafe fn read(device: &Device, family: u32, buffer: Buffer, offset: u64) {
    let (to, region) =
        (device.buffer(DEVICE_LOCAL), vk::BufferCopy::default().src_offset(offset).size(4));
    on(device, family, |commands| device.cmd_copy_buffer(commands, buffer.raw, to.raw, &[region]));
}

/// Runs one family's half of a transfer from the graphics family to the transfer family.
unsafe fn hand_over(device: &Device, family: u32, buffer: Buffer) {
    let barriers = [vk::BufferMemoryBarrier2::default()
        .src_stage_mask(Stages::ALL_COMMANDS)
        .dst_stage_mask(Stages::ALL_COMMANDS)
        .src_queue_family_index(GRAPHICS)
        .dst_queue_family_index(TRANSFER)
        .buffer(buffer.raw)
        .size(SIZE)];
    let info = vk::DependencyInfo::default().buffer_memory_barriers(&barriers);
    on(device, family, |commands| device.cmd_pipeline_barrier2(commands, &info));
}

#[test]
fn a_buffer_needs_both_halves_of_a_transfer() {
    unsafe fn program<const GPUS: usize, const RELEASES: bool, const ACQUIRES: bool>() {
        let device = Device::open(&[0, 1][..GPUS]);
        let buffer = exclusive_buffer(&device);
        fill(&device, GRAPHICS, buffer, 0);
        if RELEASES {
            hand_over(&device, GRAPHICS, buffer);
        }
        if ACQUIRES {
            hand_over(&device, TRANSFER, buffer);
        }
        read(&device, TRANSFER, buffer, 0);
    }
    let pair = || Machine::new(&[2]);
    run(pair(), program::<1, true, true>).passes(&[]);
    run(pair(), program::<2, true, true>).passes(&[]);
    run(pair(), program::<1, false, false>).aborts(&[NOT_RELEASED, "BUFFER"]);
    run(pair(), program::<2, false, false>).aborts(&[NOT_RELEASED]);
    run(pair(), program::<1, false, true>).aborts(&[NOT_RELEASED]);
    run(pair(), program::<1, true, false>).aborts(&[NOT_ACQUIRED]);
}

#[test]
fn a_released_buffer_is_no_longer_its_first_owners() {
    unsafe fn program() {
        let device = Device::open(&[0]);
        let buffer = exclusive_buffer(&device);
        fill(&device, GRAPHICS, buffer, 0);
        hand_over(&device, GRAPHICS, buffer);
        read(&device, GRAPHICS, buffer, 0);
    }
    run(Machine::new(&[1]), program).aborts(&["family 0 uses", "family 1 has not acquired"]);
}

#[test]
fn a_family_owns_the_bytes_that_it_overwrites() {
    unsafe fn program<const OFFSET: u64>() {
        let device = Device::open(&[0]);
        let buffer = exclusive_buffer(&device);
        fill(&device, GRAPHICS, buffer, 0);
        fill(&device, GRAPHICS, buffer, 4);
        fill(&device, TRANSFER, buffer, 4);
        read(&device, GRAPHICS, buffer, 0);
        read(&device, TRANSFER, buffer, OFFSET);
    }
    run(Machine::new(&[1]), program::<4>).passes(&[]);
    run(Machine::new(&[1]), program::<0>).aborts(&[NOT_RELEASED]);
}

#[test]
fn shaders_use_what_their_descriptors_name() {
    /// The transfer family fills the shader's buffers, of which one may be exclusive.
    unsafe fn program<const EXCLUSIVE_INPUT: bool, const EXCLUSIVE_OUTPUT: bool>() {
        let device = Device::open(&[0]);
        let [input, output] = [EXCLUSIVE_INPUT, EXCLUSIVE_OUTPUT].map(|is_exclusive| {
            let buffer =
                if is_exclusive { exclusive_buffer(&device) } else { device.buffer(DEVICE_LOCAL) };
            fill(&device, TRANSFER, buffer, 0);
            buffer
        });
        shader::dispatch(&device, 1, input, output);
    }
    let expected = ["family 0 uses an exclusive resource that family 1 has not released"];
    run(Machine::new(&[1]), program::<false, false>).passes(&[]);
    run(Machine::new(&[1]), program::<true, false>).aborts(&expected);
    run(Machine::new(&[1]), program::<false, true>).aborts(&expected);
}

/// Clears an image on the graphics family, runs `between`, and reads it on the transfer family.
unsafe fn pass_image(sharing: vk::SharingMode, between: impl FnOnce(&Device, vk::Image)) {
    let device = Device::open(&[0]);
    let pixel = vk::Extent3D { width: 1, height: 1, depth: 1 };
    let info = vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(vk::Format::R32_UINT)
        .extent(pixel)
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
        .usage(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST)
        .sharing_mode(sharing)
        .queue_family_indices(&[GRAPHICS, TRANSFER]);
    let memory = device.try_allocate(DEVICE_LOCAL).unwrap();
    let image = device.own(device.create_image(&info, None), ash::Device::destroy_image);
    device.bind_image_memory(image, memory, 0).unwrap();
    on(&device, GRAPHICS, |commands| {
        device.transition(commands, image, Layout::UNDEFINED, Layout::GENERAL);
        device.cmd_clear_color_image(
            commands,
            image,
            Layout::GENERAL,
            &Default::default(),
            &[WHOLE_IMAGE],
        );
    });
    between(&device, image);
    let layers = vk::ImageSubresourceLayers::default()
        .aspect_mask(vk::ImageAspectFlags::COLOR)
        .layer_count(1);
    let region = vk::BufferImageCopy::default().image_subresource(layers).image_extent(pixel);
    let to = device.buffer(HOST);
    on(&device, TRANSFER, |commands| {
        device.cmd_copy_image_to_buffer(commands, image, Layout::GENERAL, to.raw, &[region])
    });
}

#[test]
fn an_image_must_be_concurrent_transferred_or_discarded() {
    unsafe fn concurrent() {
        pass_image(vk::SharingMode::CONCURRENT, |_, _| {});
    }
    unsafe fn exclusive() {
        pass_image(vk::SharingMode::EXCLUSIVE, |_, _| {});
    }
    unsafe fn transferred() {
        pass_image(vk::SharingMode::EXCLUSIVE, |device, image| {
            let barriers = [vk::ImageMemoryBarrier2::default()
                .src_stage_mask(Stages::ALL_COMMANDS)
                .dst_stage_mask(Stages::ALL_COMMANDS)
                .src_queue_family_index(GRAPHICS)
                .dst_queue_family_index(TRANSFER)
                .old_layout(Layout::GENERAL)
                .new_layout(Layout::GENERAL)
                .image(image)
                .subresource_range(WHOLE_IMAGE)];
            let info = vk::DependencyInfo::default().image_memory_barriers(&barriers);
            for family in [GRAPHICS, TRANSFER] {
                on(device, family, |commands| device.cmd_pipeline_barrier2(commands, &info));
            }
        });
    }
    unsafe fn discarded() {
        pass_image(vk::SharingMode::EXCLUSIVE, |device, image| {
            on(device, TRANSFER, |commands| {
                device.transition(commands, image, Layout::UNDEFINED, Layout::GENERAL)
            });
        });
    }
    for program in [concurrent, transferred, discarded] {
        run(Machine::new(&[1]), program).passes(&[]);
    }
    run(Machine::new(&[1]), exclusive).aborts(&[NOT_RELEASED, "IMAGE"]);
}
