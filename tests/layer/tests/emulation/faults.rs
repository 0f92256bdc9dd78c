//! Faults fire on their GPU, stage and occurrence, and last as long as they should.

use crate::{child::run, vulkan::*};
use ash::vk::{self, Result as Error};
use splitframe_test_layer::{Fault, FaultKind, Machine, Stage};
use std::{mem::ManuallyDrop, time::Duration};

/// A linked pair and an unlinked card. The second copy on GPU 1 goes wrong.
fn second_copy(kind: FaultKind) -> Machine {
    Machine::new(&[2, 1]).fault(Fault::new(1, Stage::Copy, kind).after(1))
}

/// Opens the pair, and runs everything that must not set the fault off.
unsafe fn on_the_brink() -> ManuallyDrop<Device> {
    let device = Device::open(&[0, 1]);
    for (mask, stage) in [(0b10, c"copy"), (0b01, c"copy"), (0b10, c"draw"), (0b11, c"upload")] {
        device.wait(device.timeline, device.start(mask, stage, |_| {}).unwrap(), 60_000).unwrap();
    }
    ManuallyDrop::new(device)
}

#[test]
fn a_lost_device_stays_lost() {
    unsafe fn program() {
        let [same_gpu, other_gpu] = [Device::open(&[1]), Device::open(&[2])];
        let device = on_the_brink();
        let value = device.start(0b10, c"copy", |_| {}).unwrap();
        assert_eq!(device.wait(device.timeline, value, 60_000), Err(Error::ERROR_DEVICE_LOST));
        assert_eq!(device.start(0b01, c"draw", |_| {}), Err(Error::ERROR_DEVICE_LOST));
        device.device_wait_idle().unwrap();
        drop(ManuallyDrop::into_inner(device));
        other_gpu.run(1, |_| {});
        eprintln!(
            "older {:?}, newer {:?}",
            same_gpu.wait(same_gpu.timeline, 0, 0).err(),
            Device::try_open(&[1]).err()
        );
    }
    run(second_copy(FaultKind::DeviceLost), program)
        .passes(&["emulated fault: DeviceLost on GPU 1 at Copy", "older None, newer None"]);
    run(second_copy(FaultKind::Unplugged), program)
        .passes(&["older Some(ERROR_DEVICE_LOST), newer Some(ERROR_DEVICE_LOST)"]);
}

#[test]
fn a_hung_device_finishes_nothing() {
    unsafe fn program() {
        let device = on_the_brink();
        let value = device.start(0b10, c"copy", |_| {}).unwrap();
        let raw = ash::Device::clone(&device);
        let idling = std::thread::spawn(move || raw.device_wait_idle());
        Device::open(&[2]).run(1, |_| {});
        assert_eq!(device.wait(device.timeline, value, 50), Err(Error::TIMEOUT));
        assert!(!idling.is_finished());
    }
    run(second_copy(FaultKind::Hang), program).passes(&["emulated fault: Hang"]);
}

#[test]
fn a_slow_gpu_finishes_and_holds_no_other_back() {
    unsafe fn finishes() {
        let device = on_the_brink();
        device.wait(device.timeline, device.start(0b10, c"copy", |_| {}).unwrap(), 60_000).unwrap();
    }
    unsafe fn is_overtaken() {
        let device = on_the_brink();
        let slow = device.semaphore(vk::SemaphoreType::TIMELINE);
        device
            .submit((0, 0), device.record(0, 0b10, c"copy", |_| {}), 0b10, &[], &[(slow, 1)])
            .unwrap();
        device.run(0b01, |_| {});
        assert_eq!(device.get_semaphore_counter_value(slow), Ok(0));
    }
    run(second_copy(FaultKind::Slow(Duration::from_millis(30))), finishes)
        .passes(&["emulated fault: Slow"]);
    run(second_copy(FaultKind::Slow(Duration::from_secs(3600))), is_overtaken).passes(&[]);
}

#[test]
fn out_of_memory_fails_one_call_unless_it_repeats() {
    unsafe fn submit() {
        let device = on_the_brink();
        assert_eq!(device.start(0b10, c"copy", |_| {}), Err(Error::ERROR_OUT_OF_DEVICE_MEMORY));
        device.wait(device.timeline, device.start(0b10, c"copy", |_| {}).unwrap(), 60_000).unwrap();
    }
    unsafe fn allocate() {
        let device = Device::open(&[0]);
        eprintln!("{:?}", [HOST; 3].map(|kind| device.try_allocate(kind).is_ok()));
    }
    run(second_copy(FaultKind::OutOfMemory), submit).passes(&[]);
    let fault = Fault::new(0, Stage::Allocate, FaultKind::OutOfMemory).after(1);
    run(Machine::new(&[1]).fault(fault), allocate).passes(&["[true, false, true]"]);
    run(Machine::new(&[1]).fault(fault.repeating()), allocate).passes(&["[true, false, false]"]);
}

#[test]
fn a_device_can_fail_from_the_start() {
    unsafe fn program() {
        let first = Device::try_open(&[0]).map(ManuallyDrop::new);
        eprintln!(
            "{:?}",
            first.and_then(|device| device.wait(
                device.timeline,
                device.start(1, c"probe", |_| {})?,
                50
            ))
        );
        Device::open(&[0]).run(1, |_| {});
    }
    for (kind, expected) in [
        (FaultKind::DeviceLost, "Err(ERROR_DEVICE_LOST)"),
        (FaultKind::OutOfMemory, "Err(ERROR_OUT_OF_DEVICE_MEMORY)"),
        (FaultKind::Hang, "Err(TIMEOUT)"),
    ] {
        run(Machine::new(&[1]).fault(Fault::new(0, Stage::Start, kind)), program)
            .passes(&[expected]);
    }
}
