//! Vulkan's C conventions: counted arrays, structure chains and entry points found by name.

use ash::{prelude::VkResult, vk};
use std::ffi::{CStr, c_void};

/// Allocation callbacks, which the layer ignores.
pub type Allocator = *const c_void;

/// Reports a misuse and ends the process, so that no test can overlook it.
macro_rules! fail {
    ($($message:tt)*) => {{
        eprintln!("{} {}", $crate::ERROR_PREFIX, format_args!($($message)*));
        std::process::abort()
    }};
}

/// Defines a module's `hook`, which finds its entry points by name, less any `KHR` or `EXT`.
macro_rules! hooks {
    ($($($name:literal)|+ => $function:expr,)*) => {
        pub fn hook(name: &str) -> Option<*const ()> {
            match name {
                $($($name)|+ => Some($function as *const ()),)*
                _ => None,
            }
        }
    };
}

/// Stands in for a command that would be wrong if it reached only one GPU's copy.
pub extern "system" fn not_emulated() {
    fail!(
        "the layer does not emulate the command called here:\n{}",
        std::backtrace::Backtrace::force_capture()
    )
}

pub unsafe fn slice<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if count == 0 { &[] } else { std::slice::from_raw_parts(first, count as usize) }
}

/// A copy of a counted array, with each element changed by `edit`.
pub unsafe fn edited<T: Copy>(first: *const T, count: u32, edit: impl FnMut(&mut T)) -> Vec<T> {
    let mut items = slice(first, count).to_vec();
    items.iter_mut().for_each(edit);
    items
}

pub unsafe fn chain(
    next: *const c_void,
) -> impl Iterator<Item = *mut vk::BaseOutStructure<'static>> {
    let link = |next: *mut vk::BaseOutStructure<'static>| (!next.is_null()).then_some(next);
    std::iter::successors(link(next.cast_mut().cast()), move |&item| link((*item).p_next))
}

pub unsafe fn find_raw<T: vk::TaggedStructure>(next: *const c_void) -> Option<*mut T> {
    chain(next).find(|&item| (*item).s_type == T::STRUCTURE_TYPE).map(|item| item.cast())
}

pub unsafe fn find<'a, T: vk::TaggedStructure>(next: *const c_void) -> Option<&'a T> {
    find_raw::<T>(next).map(|item| &*item)
}

pub unsafe fn find_mut<'a, T: vk::TaggedStructure>(next: *mut c_void) -> Option<&'a mut T> {
    find_raw::<T>(next).map(|item| &mut *item)
}

/// Answers either call of a two-call enumeration.
pub unsafe fn enumerate<T, Out>(
    items: &[T],
    count: &mut u32,
    out: *mut Out,
    fill: impl Fn(&T, &mut Out),
) -> vk::Result {
    let available = items.len() as u32;
    *count = if out.is_null() { available } else { available.min(*count) };
    if !out.is_null() {
        items
            .iter()
            .take(*count as usize)
            .enumerate()
            .for_each(|(i, item)| fill(item, &mut *out.add(i)));
    }
    if *count < available { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
}

pub unsafe fn text<'a>(string: *const std::ffi::c_char) -> &'a str {
    CStr::from_ptr(string).to_str().unwrap_or_default()
}

/// Fills a fixed-size C string.
pub fn set_text(field: &mut [std::ffi::c_char], text: &str) {
    field.fill(0);
    let room = field.len() - 1;
    field[..room].iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte as _);
}

/// Runs the body of an entry point, which may then use `?`.
pub fn status(body: impl FnOnce() -> VkResult<()>) -> vk::Result {
    body().err().unwrap_or(vk::Result::SUCCESS)
}

/// The device indices in a device mask.
pub fn indices(mask: u32) -> impl Iterator<Item = usize> {
    (0..32 - mask.leading_zeros() as usize).filter(move |index| mask >> index & 1 == 1)
}
