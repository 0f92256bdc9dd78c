//! Correct use of a linked group gives each GPU its own results, and neither layer objects.

use crate::{child::run, shader, vulkan::*};
use ash::vk;
use splitframe_test_layer::Machine;

#[test]
fn each_gpu_has_its_own_instance() {
    unsafe fn program() {
        let device = Device::open(&[0, 1, 2]);
        let [input, output] = [DEVICE_LOCAL; 2].map(|kind| device.buffer(kind));
        device.fill(0b111, input, 7);
        device.fill(0b010, input, 8);
        shader::dispatch(&device, 0b111, input, output);
        assert_eq!(
            [0, 1, 2].map(|gpu| device.read(gpu, output)),
            [[7, POISON], [8, POISON], [7, POISON]]
        );
    }
    run(Machine::new(&[3]), program).passes(&[]);
}

#[test]
fn each_gpu_has_its_own_images() {
    unsafe fn program() {
        let device = Device::open(&[0, 1]);
        let (format, general) = (vk::Format::R32_UINT, vk::ImageLayout::GENERAL);
        let pixel = vk::Extent2D { width: 1, height: 1 };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(format)
            .extent(pixel.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::COLOR_ATTACHMENT | vk::ImageUsageFlags::TRANSFER_SRC);
        let memory = device.try_allocate(DEVICE_LOCAL).unwrap();
        let image = device.own(device.create_image(&info, None), ash::Device::destroy_image);
        device.bind_image_memory(image, memory, 0).unwrap();
        let info = vk::ImageViewCreateInfo::default()
            .image(image)
            .view_type(vk::ImageViewType::TYPE_2D)
            .format(format);
        let view = device.own(
            device.create_image_view(&info.subresource_range(WHOLE_IMAGE), None),
            ash::Device::destroy_image_view,
        );

        device.run(0b11, |commands| {
            device.transition(commands, image, vk::ImageLayout::UNDEFINED, general)
        });
        for gpu in 0..2 {
            let attachments = [vk::RenderingAttachmentInfo::default()
                .image_view(view)
                .image_layout(general)
                .load_op(vk::AttachmentLoadOp::CLEAR)
                .clear_value(vk::ClearValue {
                    color: vk::ClearColorValue { uint32: [10 + gpu; 4] },
                })];
            let info = vk::RenderingInfo::default()
                .render_area(pixel.into())
                .layer_count(1)
                .color_attachments(&attachments);
            device.run(1 << gpu, |commands| {
                device.cmd_begin_rendering(commands, &info);
                device.cmd_end_rendering(commands);
            });
        }
        let buffer = device.buffer(DEVICE_LOCAL);
        let layers = vk::ImageSubresourceLayers::default()
            .aspect_mask(vk::ImageAspectFlags::COLOR)
            .layer_count(1);
        let region =
            vk::BufferImageCopy::default().image_subresource(layers).image_extent(pixel.into());
        device.run(0b11, |commands| {
            device.cmd_copy_image_to_buffer(commands, image, general, buffer.raw, &[region])
        });
        assert_eq!([0, 1].map(|gpu| device.read(gpu, buffer)[0]), [10, 11]);
    }
    run(Machine::new(&[2]), program).passes(&[]);
}

#[test]
fn a_peer_copy_lands_in_the_bound_instance() {
    unsafe fn program() {
        let device = Device::open(&[0, 1, 2]);
        let [source, inbox] = [DEVICE_LOCAL; 2].map(|kind| device.buffer(kind));
        device.fill(0b111, inbox, 1);
        device.fill(0b100, source, 2);
        device.copy(0b100, source, device.alias(inbox.memory, &[0, 0, 0]));
        eprintln!("instances: {:?}", [0, 1, 2].map(|gpu| device.read(gpu, inbox)[0]));
    }
    run(Machine::new(&[3]), program).passes(&["instances: [2, 1, 1]"]);
    run(Machine::new(&[3]).ignore_peer_bindings(), program).passes(&["instances: [1, 1, 2]"]);
    run(Machine::new(&[3]).gpu(2, |gpu| gpu.drops_peer_copies = true), program)
        .passes(&["instances: [1, 1, 1]"]);
}

#[test]
fn a_gpu_opened_alone_has_one_instance() {
    unsafe fn program() {
        for device in [Device::open(&[1]), Device::open(&[1])] {
            let buffer = device.buffer(MAPPABLE_DEVICE_LOCAL);
            *device
                .map_memory(buffer.memory, 0, SIZE, vk::MemoryMapFlags::empty())
                .unwrap()
                .cast() = [3u32, 4];
            assert_eq!(device.read(0, buffer), [3, 4]);
        }
    }
    run(Machine::new(&[2]).report_usage(), program)
        .passes(&["emulated usage: peak_handles=7 peak_bytes=131072"]);
}

#[test]
fn queues_may_wait_for_signals_that_are_submitted_later() {
    unsafe fn program() {
        let device = Device::open(&[0, 1]);
        let [first, second] = [DEVICE_LOCAL; 2].map(|kind| device.buffer(kind));
        let steps = device.semaphore(vk::SemaphoreType::TIMELINE);
        let region = [vk::BufferCopy::default().size(4)];
        let copy = device.record(1, 0b10, c"copy", |commands| {
            device.cmd_copy_buffer(commands, first.raw, second.raw, &region)
        });
        let fill = device.record(0, 0b11, c"draw", |commands| {
            device.cmd_fill_buffer(commands, first.raw, 0, 4, 5)
        });
        device.submit((1, 0), copy, 0b10, &[(steps, 2)], &[(steps, 3)]).unwrap();
        device.submit((0, 1), fill, 0, &[(steps, 1)], &[(steps, 2)]).unwrap();
        device.run(0b11, |_| {});
        assert_eq!(device.wait(steps, 1, 1), Err(vk::Result::TIMEOUT));
        device
            .signal_semaphore(&vk::SemaphoreSignalInfo::default().semaphore(steps).value(1))
            .unwrap();
        device.device_wait_idle().unwrap();
        assert_eq!(device.read(1, second)[0], 5);
    }
    run(Machine::new(&[2]), program).passes(&[]);
}
