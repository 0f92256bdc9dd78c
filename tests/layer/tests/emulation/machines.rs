//! A machine looks and behaves as it was described.

use crate::{child::run, vulkan::*};
use ash::vk;
use splitframe_test_layer::{Driver, Feature, HostImport, Machine};

unsafe fn describe() {
    let mut groups =
        vec![Default::default(); INSTANCE.enumerate_physical_device_groups_len().unwrap()];
    INSTANCE.enumerate_physical_device_groups(&mut groups).unwrap();
    for (number, group) in groups.iter().enumerate() {
        for &gpu in group.physical_devices_as_slice() {
            let mut pci = vk::PhysicalDevicePCIBusInfoPropertiesEXT::default();
            let mut driver = vk::PhysicalDeviceDriverProperties::default();
            let mut all =
                vk::PhysicalDeviceProperties2::default().push_next(&mut pci).push_next(&mut driver);
            INSTANCE.get_physical_device_properties2(gpu, &mut all);
            let properties = all.properties;
            let heap = INSTANCE.get_physical_device_memory_properties(gpu).memory_heaps[0];
            let families = INSTANCE.get_physical_device_queue_family_properties(gpu);
            eprintln!(
                "{:?}: group {number}, {:?}, bus {}, {:?}, queues {:?}, {:?}, 1.3: {}",
                properties.device_name_as_c_str().unwrap(),
                properties.device_type,
                pci.pci_bus,
                driver.driver_name_as_c_str().unwrap(),
                families.iter().map(|family| family.queue_count).collect::<Vec<_>>(),
                heap.flags,
                properties.api_version >= vk::API_VERSION_1_3,
            );
        }
    }
}

#[test]
fn gpus_are_listed_as_described() {
    let machine = Machine::new(&[2, 1]).with_cpu().gpu(2, |gpu| {
        gpu.pci_bus = 1;
        gpu.driver = Some(Driver { name: "other".into(), id: 1, vendor_id: 0x1002 });
        gpu.single_queue = true;
        gpu.old_api = true;
    });
    run(machine, describe).passes(&[
        r#""Emulated GPU 0": group 0, DISCRETE_GPU, bus 1, "llvmpipe", queues [2, 1], DEVICE_LOCAL | MULTI_INSTANCE, 1.3: true"#,
        r#""Emulated GPU 1": group 0, DISCRETE_GPU, bus 2,"#,
        r#""Emulated GPU 2": group 1, DISCRETE_GPU, bus 1, "other", queues [1], DEVICE_LOCAL, 1.3: false"#,
        r#"group 2, CPU, bus 0, "llvmpipe", queues [1]"#,
    ]);
}

#[test]
fn what_is_hidden_cannot_be_enabled() {
    unsafe fn program() {
        let mut features = vk::PhysicalDeviceVulkan12Features::default();
        INSTANCE.get_physical_device_features2(
            physical(0),
            &mut vk::PhysicalDeviceFeatures2::default().push_next(&mut features),
        );
        eprintln!(
            "atomics {}, {:?}",
            features.shader_buffer_int64_atomics,
            Device::try_open(&[0]).err()
        );
    }
    let machine = || Machine::new(&[1]);
    run(machine(), program).passes(&["atomics 1, None"]);
    run(machine().gpu(0, |gpu| gpu.hidden_features = vec![Feature::Int64Atomics]), program)
        .passes(&["atomics 0, Some(ERROR_FEATURE_NOT_PRESENT)"]);
    run(machine().gpu(0, |gpu| gpu.host_import = HostImport::Missing), program)
        .passes(&["ERROR_EXTENSION_NOT_PRESENT"]);
    run(machine().gpu(0, |gpu| gpu.hidden_extensions = vec!["VK_KHR_swapchain".into()]), program)
        .passes(&["ERROR_EXTENSION_NOT_PRESENT"]);
}

#[test]
fn host_import_can_fail_loudly_or_silently() {
    #[repr(align(65536))]
    struct Pages([u32; SIZE as usize / 4]);

    unsafe fn program() {
        let mut pages = Box::new(Pages([0; _]));
        let device = Device::open(&[0]);
        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT)
            .host_pointer(pages.0.as_mut_ptr().cast());
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(SIZE)
            .memory_type_index(HOST)
            .push_next(&mut import);
        let shared = device.allocate_memory(&info, None).map(|memory| {
            device.own(Ok(memory), ash::Device::free_memory);
            device.map_memory(memory, 0, SIZE, vk::MemoryMapFlags::empty()).unwrap()
                == pages.0.as_mut_ptr().cast()
        });
        eprintln!("shared: {shared:?}");
    }
    for (import, expected) in [
        (HostImport::Works, "shared: Ok(true)"),
        (HostImport::NotShared, "shared: Ok(false)"),
        (HostImport::Fails, "shared: Err(ERROR_INVALID_EXTERNAL_HANDLE)"),
    ] {
        run(Machine::new(&[1]).gpu(0, |gpu| gpu.host_import = import), program).passes(&[expected]);
    }
}

#[test]
fn devices_on_one_gpu_share_its_heap() {
    unsafe fn program() {
        let [first, second] = [Device::open(&[0]), Device::open(&[0])];
        first.try_allocate(DEVICE_LOCAL).unwrap();
        assert_eq!(second.try_allocate(DEVICE_LOCAL), Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY));
        second.try_allocate(HOST).unwrap();
        drop(first);
        second.try_allocate(DEVICE_LOCAL).unwrap();
    }
    run(Machine::new(&[1]).gpu(0, |gpu| gpu.heap_bytes = SIZE), program).passes(&[]);
}

#[test]
fn timestamps_keep_only_their_valid_bits() {
    unsafe fn program() {
        let device = Device::open(&[0, 1]);
        let (pool, mut ticks) = (device.timestamp_pool(), [0u64]);
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        let host = device.buffer(HOST);
        let mapped = device.map_memory(host.memory, 8, 8, vk::MemoryMapFlags::empty()).unwrap();
        device.run(0b10, |commands| {
            device.cmd_write_timestamp2(commands, vk::PipelineStageFlags2::ALL_COMMANDS, pool, 0);
            device.cmd_copy_query_pool_results(commands, pool, 0, 1, host.raw, 8, 8, flags);
        });
        device.get_query_pool_results(pool, 0, &mut ticks, flags).unwrap();
        assert_eq!(*mapped.cast::<u64>(), ticks[0]);
        eprintln!("wrapped: {}", ticks[0] < 1 << 20);
    }
    let machine = |bits| Machine::new(&[2]).every_gpu(|gpu| gpu.timestamp_bits = bits);
    run(machine(64), program).passes(&["wrapped: false"]);
    run(machine(20), program).passes(&["wrapped: true"]);
    run(machine(0), program).aborts(&["which has none"]);
}
