//! Buffers, and the two ways to share one between GPUs.

use std::{
    ptr::{self, NonNull},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};
use ash::{ext, vk};
use bytemuck::Pod;
use gpu_allocator::{MemoryLocation, vulkan::Allocation};
use indicatif::HumanBytes;
use memmap2::{MmapMut, MmapRaw};

use super::{Gpu, device::Device};
use crate::error::too_large;

/// Satisfies every driver's alignment for imported pointers and sizes.
const IMPORT_ALIGNMENT: usize = 64 << 10;
/// Every driver binds a storage buffer of this size.
const MIN_STORAGE_RANGE: u64 = 1 << 27;
const HOST_HANDLE: vk::ExternalMemoryHandleTypeFlags =
    vk::ExternalMemoryHandleTypeFlags::HOST_ALLOCATION_EXT;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    /// On the GPU, for shaders, which read it as texels of one, two or four words.
    Shader { texel_words: u32 },
    /// On the GPU, for copies alone.
    Local,
    /// The host writes it and the GPU copies from it.
    Upload,
    /// The GPU copies to it and the host reads it.
    Readback,
}

/// A shared handle: clones name the same bytes.
#[derive(Clone)]
pub struct Buffer(pub(super) Arc<OwnedBuffer>);

pub(super) struct OwnedBuffer {
    device: Arc<Device>,
    pub raw: vk::Buffer,
    pub view: vk::BufferView,
    size: u64,
    backing: Backing,
}

enum Backing {
    Unbound,
    Allocated(Allocation),
    Imported { memory: vk::DeviceMemory, block: Arc<MmapRaw> },
    Alias { _of: Buffer },
}

impl Buffer {
    pub fn new(gpu: &Gpu, size: u64, memory: Memory) -> Result<Self> {
        use vk::BufferUsageFlags as Usage;
        check_size(gpu, size)?;
        let shader_usage = Usage::STORAGE_BUFFER
            | Usage::UNIFORM_BUFFER
            | Usage::UNIFORM_TEXEL_BUFFER
            | Usage::STORAGE_TEXEL_BUFFER
            | Usage::INDIRECT_BUFFER;
        let (usage, location) = match memory {
            Memory::Shader { .. } => (shader_usage, MemoryLocation::GpuOnly),
            Memory::Local => (Usage::empty(), MemoryLocation::GpuOnly),
            Memory::Upload => (Usage::empty(), MemoryLocation::CpuToGpu),
            Memory::Readback => (Usage::empty(), MemoryLocation::GpuToCpu),
        };
        let mut owned = OwnedBuffer::unbound(gpu, size.max(1).next_multiple_of(16), usage, false)?;
        let device = &gpu.device.raw;
        let allocation = gpu.device.allocate(owned.requirements(), location, true)?;
        // SAFETY: the allocation meets the buffer's requirements, and lives as long as it does.
        let bound = unsafe {
            device.bind_buffer_memory(owned.raw, allocation.memory(), allocation.offset())
        };
        owned.backing = Backing::Allocated(allocation);
        bound?;
        if let Memory::Shader { texel_words } = memory {
            let format = match texel_words {
                1 => vk::Format::R32_UINT,
                2 => vk::Format::R32G32_UINT,
                _ => vk::Format::R32G32B32A32_UINT,
            };
            let info = vk::BufferViewCreateInfo::default().buffer(owned.raw).format(format);
            // SAFETY: the buffer is bound, and every driver has these formats for texel buffers.
            owned.view = unsafe { device.create_buffer_view(&info.range(vk::WHOLE_SIZE), None) }?;
        }
        Ok(Self(Arc::new(owned)))
    }

    /// One block of host memory, as a buffer on each of two devices.
    pub fn imported_into(gpus: [&Gpu; 2], size: u64) -> Result<[Self; 2]> {
        gpus.into_iter().try_for_each(|gpu| check_size(gpu, size))?;
        let size = (size.max(1) as usize).next_multiple_of(IMPORT_ALIGNMENT);
        let block = Arc::new(MmapRaw::from(MmapMut::map_anon(size + IMPORT_ALIGNMENT)?));
        Ok([Self::import(gpus[0], &block, size)?, Self::import(gpus[1], &block, size)?])
    }

    fn import(gpu: &Gpu, block: &Arc<MmapRaw>, size: usize) -> Result<Self> {
        let adapter = gpu.adapter();
        ensure!(adapter.capabilities.host_import, "{adapter} cannot import host memory");
        let device = &gpu.device.raw;
        let pointer =
            block.as_mut_ptr().map_addr(|at| at.next_multiple_of(IMPORT_ALIGNMENT)).cast();
        let mut owned =
            OwnedBuffer::unbound(gpu, size as u64, vk::BufferUsageFlags::empty(), true)?;
        let host = ext::external_memory_host::Device::new(&adapter.instance.raw, device);
        let query = host.fp().get_memory_host_pointer_properties_ext;
        let mut properties = vk::MemoryHostPointerPropertiesEXT::default();
        // SAFETY: the extension is enabled, and the pointer is aligned and lies in a live mapping.
        unsafe { query(device.handle(), HOST_HANDLE, pointer, &mut properties) }.result()?;
        let needs = owned.requirements();
        let types = properties.memory_type_bits & needs.memory_type_bits & gpu.device.memory_types;
        ensure!(types != 0 && needs.size <= size as u64, "no memory type takes the import");

        let mut import = vk::ImportMemoryHostPointerInfoEXT::default()
            .handle_type(HOST_HANDLE)
            .host_pointer(pointer);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(size as u64)
            .memory_type_index(types.trailing_zeros())
            .push_next(&mut import);
        // SAFETY: `size` bytes follow the pointer, and the backing keeps them mapped until the
        // memory is freed.
        unsafe {
            let memory = device.allocate_memory(&info, None).context("the import failed")?;
            owned.backing = Backing::Imported { memory, block: block.clone() };
            device.bind_buffer_memory(owned.raw, memory, 0)?;
        }
        Ok(Self(Arc::new(owned)))
    }

    /// A buffer through which every GPU of a group writes to `owner`'s instance of this
    /// [`Memory::Local`] one. Copying into it is all that peers are sure to manage.
    pub fn peer_alias(&self, owner: &Gpu) -> Result<Self> {
        let Backing::Allocated(allocation) = &self.0.backing else {
            unreachable!("only a device's own memory has instances");
        };
        let mut owned =
            OwnedBuffer::unbound(owner, self.size(), vk::BufferUsageFlags::empty(), false)?;
        let indices = vec![owner.index; owner.device.adapters.len()];
        let mut group = vk::BindBufferMemoryDeviceGroupInfo::default().device_indices(&indices);
        // SAFETY: both buffers have the same requirements, and the alias keeps the memory alive.
        unsafe {
            let info = vk::BindBufferMemoryInfo::default()
                .buffer(owned.raw)
                .memory(allocation.memory())
                .memory_offset(allocation.offset());
            owner.device.raw.bind_buffer_memory2(&[info.push_next(&mut group)])?;
        }
        owned.backing = Backing::Alias { _of: self.clone() };
        Ok(Self(Arc::new(owned)))
    }

    pub fn size(&self) -> u64 {
        self.0.size
    }

    /// Panics unless `length` bytes from `offset` lie within it. Unsafe code relies on this.
    pub(super) fn assert_holds(&self, offset: u64, length: u64) {
        let size = self.size();
        assert!(
            offset <= size && length <= size - offset,
            "{length} bytes at {offset} are outside a buffer of {size}"
        );
    }

    /// Writes to a host-visible buffer that no submission in flight uses.
    pub fn write(&self, offset: u64, bytes: &[u8]) {
        let target = self.mapped(offset, bytes.len());
        // SAFETY: the range is mapped, and no reference to mapped memory ever exists.
        unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), target, bytes.len()) };
    }

    /// The first `count` items of a host-visible buffer that no submission in flight writes.
    pub fn read<T: Pod>(&self, count: usize) -> Vec<T> {
        let source = self.mapped(0, count.saturating_mul(size_of::<T>()));
        let mut items = Vec::<T>::with_capacity(count);
        // SAFETY: both ranges hold `count` items, and any bytes are a valid `T`.
        unsafe {
            ptr::copy_nonoverlapping(source, items.as_mut_ptr().cast(), count * size_of::<T>());
            items.set_len(count);
        }
        items
    }

    /// Copies the first `length` bytes between host-visible buffers, on the calling thread.
    pub fn copy_on_host(&self, target: &Self, length: usize) {
        // SAFETY: both ranges are mapped, and no reference to mapped memory ever exists.
        unsafe { ptr::copy(self.mapped(0, length), target.mapped(0, length), length) };
    }

    fn mapped(&self, offset: u64, length: usize) -> *mut u8 {
        self.assert_holds(offset, length as u64);
        let start: Option<NonNull<_>> = match &self.0.backing {
            Backing::Allocated(allocation) => allocation.mapped_ptr(),
            _ => None,
        };
        start.expect("a host-visible buffer").as_ptr().cast::<u8>().wrapping_add(offset as usize)
    }
}

/// Also keeps sizes far from overflowing when they are rounded up.
fn check_size(gpu: &Gpu, size: u64) -> Result<()> {
    let most = gpu.adapter().capabilities.max_allocation.min(isize::MAX as u64 / 2);
    ensure!(
        size <= most,
        too_large!("a buffer of {} is over its limit of {}", HumanBytes(size), HumanBytes(most))
    );
    Ok(())
}

impl OwnedBuffer {
    fn unbound(gpu: &Gpu, size: u64, usage: vk::BufferUsageFlags, imported: bool) -> Result<Self> {
        let device = gpu.device.clone();
        let families = device.sharing_families();
        let transfer = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        // Lavapipe compiles a shader anew for each pattern of powers of two among its buffers' sizes.
        let is_padded = !usage.is_empty() && size.is_power_of_two() && size < MIN_STORAGE_RANGE;
        let padded = if is_padded { size + 80 } else { size };
        let mut info = vk::BufferCreateInfo::default().size(padded).usage(usage | transfer);
        if let Some(families) = &families {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        let mut external = vk::ExternalMemoryBufferCreateInfo::default().handle_types(HOST_HANDLE);
        if imported {
            info = info.push_next(&mut external);
        }
        // SAFETY: the size is not zero, and the families are the device's own.
        let raw = unsafe { device.raw.create_buffer(&info, None) }?;
        Ok(Self { device, raw, view: vk::BufferView::null(), size, backing: Backing::Unbound })
    }

    fn requirements(&self) -> vk::MemoryRequirements {
        // SAFETY: the buffer is this device's.
        unsafe { self.device.raw.get_buffer_memory_requirements(self.raw) }
    }
}

impl Drop for OwnedBuffer {
    fn drop(&mut self) {
        let device = &self.device.raw;
        // SAFETY: commands hold every buffer they use until they finish. An imported block is
        // unmapped only after its memory is freed.
        unsafe {
            device.destroy_buffer_view(self.view, None);
            device.destroy_buffer(self.raw, None);
            match &mut self.backing {
                Backing::Allocated(allocation) => self.device.free(std::mem::take(allocation)),
                Backing::Imported { block, .. } if self.device.is_abandoned() => {
                    std::mem::forget(block.clone())
                }
                Backing::Imported { memory, .. } => device.free_memory(*memory, None),
                Backing::Unbound | Backing::Alias { .. } => {}
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use super::*;
    use crate::{
        ErrorKind,
        gpu::{self, Selection},
    };

    #[test]
    fn a_buffers_bounds_check_does_not_wrap() {
        let adapters = gpu::discover(false).unwrap();
        let chosen = Selection::Software(1).choose(&adapters).unwrap();
        let gpu = gpu::open(&chosen, 1).remove(0).unwrap();
        let buffer = Buffer::new(&gpu, 64, Memory::Readback).unwrap();
        let panics = |access: &dyn Fn()| catch_unwind(AssertUnwindSafe(access)).is_err();
        assert!(!panics(&|| buffer.write(56, &[0; 8])));
        assert!(panics(&|| buffer.write(57, &[0; 8])));
        assert!(panics(&|| buffer.write(u64::MAX - 3, &[0; 8])));
        assert!(panics(&|| drop(buffer.read::<u64>(usize::MAX / 8 + 2))));
        let error = Buffer::new(&gpu, u64::MAX - 3, Memory::Readback).err().unwrap();
        assert_eq!(ErrorKind::of(&error), Some(ErrorKind::TooLarge));
    }
}
