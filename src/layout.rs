//! The constants and structures that shaders share with Rust: every `layout.glsl`, translated.

#![allow(dead_code, reason = "some of it is for shaders alone")]

include!(concat!(env!("OUT_DIR"), "/layout.rs"));

/// The unit of the heap, and of its addresses.
pub type Texel = [u32; 4];

pub const TEXEL_BYTES: u64 = size_of::<Texel>() as u64;

/// The heap is stored and uploaded in pages of 64 KiB. No meshlet crosses from one to the next.
pub const PAGE_TEXELS: u32 = 1 << 12;

/// How many texels one `T` takes.
pub const fn texels_of<T>() -> u32 {
    (size_of::<T>() / size_of::<Texel>()) as u32
}

/// `bits` if `on`, or else none.
pub fn flag(on: bool, bits: u32) -> u32 {
    if on { bits } else { 0 }
}
