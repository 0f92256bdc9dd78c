//! Each check stops a program that real hardware would punish.

use crate::{child::run, shader, vulkan::*};
use ash::vk;
use splitframe_test_layer::Machine;

/// Runs each body on a device that spans a linked pair, and expects it to be stopped with the messages.
macro_rules! stopped {
    ($($name:ident: $expected:expr, |$device:ident| $body:block)*) => {$(
        #[test]
        fn $name() {
            unsafe fn program() {
                let $device = Device::open(&[0, 1]);
                $body
            }
            run(Machine::new(&[2]), program).aborts(&$expected);
        }
    )*};
}

stopped! {
    copy_from_an_unwritten_instance: ["device index 1 reads an instance that nobody wrote"], |device| {
        let buffer = device.buffer(DEVICE_LOCAL);
        device.fill(0b01, buffer, 1);
        device.read(1, buffer);
    }
    copy_of_what_an_earlier_tenant_wrote: ["device index 0 reads an instance that nobody wrote"], |device| {
        let memory = device.try_allocate(DEVICE_LOCAL).unwrap();
        let info = vk::BufferCreateInfo::default().size(4).usage(vk::BufferUsageFlags::TRANSFER_DST);
        let raw = device.create_buffer(&info, None).unwrap();
        device.bind_buffer_memory(raw, memory, 0).unwrap();
        device.fill(0b11, Buffer { raw, memory }, 1);
        device.destroy_buffer(raw, None);
        device.read(0, device.alias(memory, &[]));
    }
    shader_input_uploaded_to_another_gpu: ["device index 1 reads an instance that nobody wrote"], |device| {
        let input = device.buffer(DEVICE_LOCAL);
        device.fill(0b01, input, 1);
        shader::dispatch(&device, 0b10, input, device.buffer(DEVICE_LOCAL));
    }
    copy_from_peer_memory: ["device index 1 uses peer memory"], |device| {
        let buffer = device.buffer(DEVICE_LOCAL);
        device.fill(0b11, buffer, 1);
        device.read(1, device.alias(buffer.memory, &[0, 0]));
    }
    fill_of_peer_memory: ["device index 1 uses peer memory"], |device| {
        device.fill(0b10, device.alias(device.buffer(DEVICE_LOCAL).memory, &[0, 0]), 1);
    }
    shader_write_to_peer_memory: ["device index 1 uses peer memory"], |device| {
        let output = device.alias(device.buffer(DEVICE_LOCAL).memory, &[0, 0]);
        shader::dispatch(&device, 0b10, device.buffer(HOST), output);
    }
    mapped_multi_instance_memory: ["multi-instance allocation is mapped"], |device| {
        let _ = device.map_memory(device.buffer(MAPPABLE_DEVICE_LOCAL).memory, 0, SIZE, vk::MemoryMapFlags::empty());
    }
    timestamp_on_two_gpus: ["a timestamp runs under device mask 0b11"], |device| {
        let pool = device.timestamp_pool();
        let write = |commands| device.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 0);
        let _ = device.submit((0, 0), device.record(0, 0b11, c"draw", write), 0, &[], &[]);
    }
    mask_outside_the_group: ["outside a group of 2", "VUID-VkDeviceGroupCommandBufferBeginInfo-deviceMask-00106"], |device| {
        device.run(0b100, |_| {});
    }
    mask_outside_the_command_buffer: ["outside its command buffer's"], |device| {
        let _ = device.submit((0, 0), device.record(0, 0b01, c"draw", |_| {}), 0b10, &[], &[]);
    }
    command_that_is_not_emulated: ["does not emulate the command"], |device| {
        device.run(0b11, |commands| device.cmd_set_line_width(commands, 1.0));
    }
    leak: ["leaked {DEVICE_MEMORY: 1} and 64 bytes"], |device| {
        device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(64), None).unwrap();
    }
}
