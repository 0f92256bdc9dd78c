//! In a group, semaphores must be waited for and signalled on the GPUs that do the work.

use crate::{child::run, vulkan::*};
use ash::vk;
use splitframe_test_layer::Machine;

/// Submits work under the device mask `WORK`, with a wait on each GPU in `WAITS` and a signal on
/// each in `SIGNALS`.
unsafe fn program<const WAITS: u32, const WORK: u32, const SIGNALS: u32>() {
    let device = Device::open(&[0, 1]);
    let operations = |mask: u32, value| {
        let operation =
            |gpu| operation_on(gpu, (device.semaphore(vk::SemaphoreType::TIMELINE), value));
        Vec::from_iter((0..2).filter(|gpu| mask >> gpu & 1 == 1).map(operation))
    };
    let work = [work_on(WORK, device.record(0, 0b11, c"draw", |_| {}))];
    device
        .submit_batches((0, 0), &[batch(&operations(WAITS, 0), &work, &operations(SIGNALS, 1))])
        .unwrap();
    device.device_wait_idle().unwrap();
}

fn pair() -> Machine {
    Machine::new(&[2])
}

#[test]
fn operations_on_the_working_gpus_pass() {
    run(pair(), program::<0b10, 0b10, 0b10>).passes(&[]);
    run(pair(), program::<0b11, 0b11, 0b11>).passes(&[]);
    // A device mask of zero means every GPU.
    run(pair(), program::<0b11, 0, 0b11>).passes(&[]);
    run(pair(), program::<0, 0b10, 0>).passes(&[]);
}

#[test]
fn an_operation_on_another_gpu_is_stopped() {
    run(pair(), program::<0b10, 0b10, 0b01>)
        .aborts(&["signals semaphores on device mask 0b1, but runs on 0b10"]);
    run(pair(), program::<0b01, 0b10, 0b10>)
        .aborts(&["waits for semaphores on device mask 0b1, but runs on 0b10"]);
    run(pair(), program::<0, 0b10, 0b11>)
        .aborts(&["signals semaphores on device mask 0b11, but runs on 0b10"]);
}

#[test]
fn leaving_out_a_working_gpu_is_stopped() {
    run(pair(), program::<0b11, 0b11, 0b01>)
        .aborts(&["signals semaphores on device mask 0b1, but runs on 0b11"]);
    run(pair(), program::<0b01, 0, 0b11>)
        .aborts(&["waits for semaphores on device mask 0b1, but runs on 0b11"]);
}

#[test]
fn a_batch_without_commands_may_name_any_gpu() {
    unsafe fn program() {
        let device = Device::open(&[0, 1]);
        let work = [work_on(0b10, device.record(0, 0b10, c"draw", |_| {}))];
        let signals = [operation_on(1, (device.timeline, 1))];
        device
            .submit_batches((0, 0), &[batch(&[], &work, &[]), batch(&[], &[], &signals)])
            .unwrap();
        device.wait(device.timeline, 1, 60_000).unwrap();
    }
    run(pair(), program).passes(&[]);
}
