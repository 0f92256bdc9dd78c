//! Asks CUDA's driver which cards it sees. That can take seconds, so it is a last resort.

use std::ffi::{c_int, c_uint};

use super::{load_library, uuid_text};

/// `None` if CUDA is not installed, or does not start.
pub(super) fn visible_uuids() -> Option<Vec<String>> {
    type Init = unsafe extern "system" fn(c_uint) -> c_int;
    type Count = unsafe extern "system" fn(&mut c_int) -> c_int;
    type GetDevice = unsafe extern "system" fn(&mut c_int, c_int) -> c_int;
    type Uuid = unsafe extern "system" fn(&mut [u8; 16], c_int) -> c_int;

    let cuda = load_library(if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" }).ok()?;
    let check = |status: c_int| (status == 0).then_some(());
    // SAFETY: the types are those of CUDA's driver API, and each call writes only its first argument.
    unsafe {
        check(cuda.get::<Init>(b"cuInit").ok()?(0))?;
        let mut count = 0;
        check(cuda.get::<Count>(b"cuDeviceGetCount").ok()?(&mut count))?;
        let uuid_at = |ordinal| {
            let (mut device, mut uuid) = (0, [0; 16]);
            check(cuda.get::<GetDevice>(b"cuDeviceGet").ok()?(&mut device, ordinal))?;
            check(cuda.get::<Uuid>(b"cuDeviceGetUuid").ok()?(&mut uuid, device))?;
            Some(uuid_text(uuid))
        };
        (0..count).map(uuid_at).collect()
    }
}
