//! Buffer views compressed with meshoptimizer.

use anyhow::{Result, bail, ensure};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::json::Meshopt;

/// The bytes of the view: `count` elements of `byte_stride` bytes each.
pub fn decode(view: &Meshopt, encoded: &[u8]) -> Result<Vec<u8>> {
    let (count, stride) = (view.count.0, view.byte_stride.0);
    // The codec trusts its caller on this, and on strides.
    ensure!(view.mode != "TRIANGLES" || count % 3 == 0, "{count} indices are not whole triangles");
    Ok(match (view.mode.as_str(), stride) {
        ("TRIANGLES", 2) => bytes(meshopt::decode_index_buffer::<u16>(encoded, count)?),
        ("TRIANGLES", 4) => bytes(meshopt::decode_index_buffer::<u32>(encoded, count)?),
        ("INDICES", 2) => bytes(meshopt::decode_index_sequence::<u16>(encoded, count)?),
        ("INDICES", 4) => bytes(meshopt::decode_index_sequence::<u32>(encoded, count)?),
        ("ATTRIBUTES", _) => {
            let mut words = decode_attributes(encoded, count, stride)?;
            unfilter(&mut words, view.filter.as_deref().unwrap_or("NONE"), stride)?;
            bytes(words)
        }
        (mode, _) => bail!("meshopt mode {mode} with a stride of {stride} does not exist"),
    })
}

fn bytes<T: Pod>(values: Vec<T>) -> Vec<u8> {
    cast_slice(&values).to_vec()
}

/// One element. The crate's safe decoder takes the stride from a type.
#[derive(Clone)]
#[repr(transparent)]
struct Element<const WORDS: usize>([u32; WORDS]);

impl<const WORDS: usize> Default for Element<WORDS> {
    fn default() -> Self {
        Self([0; WORDS])
    }
}

fn decode_attributes(encoded: &[u8], count: usize, stride: usize) -> Result<Vec<u32>> {
    fn decode_as<const WORDS: usize>(encoded: &[u8], count: usize) -> Result<Vec<u32>> {
        let elements = meshopt::decode_vertex_buffer::<Element<WORDS>>(encoded, count)?;
        Ok(elements.into_iter().flat_map(|element| element.0).collect())
    }
    macro_rules! by_stride {
        ($($words:literal)*) => {
            match (stride / 4, stride % 4) {
                $(($words, 0) => decode_as::<$words>(encoded, count),)*
                _ => bail!("meshopt attributes cannot have a stride of {stride}"),
            }
        };
    }
    by_stride!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32
        33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64
    )
}

fn unfilter(words: &mut [u32], filter: &str, stride: usize) -> Result<()> {
    match (filter, stride) {
        ("NONE", _) => {}
        ("OCTAHEDRAL", 4) => meshopt::decode_filter_oct::<i8>(cast_slice_mut(words)),
        ("OCTAHEDRAL", 8) => meshopt::decode_filter_oct::<i16>(cast_slice_mut(words)),
        ("QUATERNION", 8) => meshopt::decode_filter_quat(cast_slice_mut(words)),
        ("EXPONENTIAL", _) => meshopt::decode_filter_exp::<1>(cast_slice_mut(words)),
        ("COLOR", 4) => meshopt::decode_filter_color::<u8>(cast_slice_mut(words)),
        ("COLOR", 8) => meshopt::decode_filter_color::<u16>(cast_slice_mut(words)),
        _ => bail!("meshopt filter {filter} with a stride of {stride} does not exist"),
    }
    Ok(())
}
