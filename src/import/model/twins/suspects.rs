//! Rules out nearly all corners cheaply, so that a scan without twins pays little for the search.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use glam::{Mat3, Vec3};
use rayon::prelude::*;

use super::{Surfaces, Triangle};
use crate::import::model::part::{Part, RUN};

/// A rotation that keeps the normals of upright walls and level floors well inside their octants.
const ASKEW: Mat3 =
    Mat3::from_cols_array(&[-0.33, 0.67, 0.67, 0.67, -0.33, 0.67, 0.67, 0.67, -0.33]);

/// A triangle, and for each of its corners whether one that faces the other way may meet it.
pub type Suspect = (Triangle, [bool; 3]);

/// The triangles with such a corner, in order. A table, hashed by place, records the octants that
/// the normals there point into, and a corner looks in it for the opposite of its own.
pub fn find(surfaces: &Surfaces) -> Vec<Suspect> {
    let hashes = |part: &&Part| {
        let vertices = (0..part.mesh.positions.len() as u32).into_par_iter().with_min_len(RUN);
        vertices.map(|vertex| surfaces.fingerprint(part, vertex) as u32).collect()
    };
    let hashes: Vec<Vec<u32>> = surfaces.parts.par_iter().map(hashes).collect();
    let size = hashes.iter().map(Vec::len).sum::<usize>().next_power_of_two();
    let (is_repeated, table) =
        (repeats(&hashes, size), Vec::from_iter((0..size).map(|_| AtomicU8::new(0))));
    let entries = |triangle: Triangle| {
        let hashes = &hashes[triangle.0 as usize];
        let entry = |vertex: u32| &table[hashes[vertex as usize] as usize & (size - 1)];
        // An array's `map` would not be inlined here, and this runs twice for every triangle.
        let &[a, b, c] = surfaces.get(triangle).1;
        [entry(a), entry(b), entry(c)]
    };
    let record = |triangle: Triangle| {
        let (own, opposite) = octants(surfaces.normal(triangle));
        for entry in entries(triangle) {
            if entry.load(Relaxed) & own != own {
                entry.fetch_or(own, Relaxed);
            }
        }
        (triangle, opposite)
    };
    // Twins that share their vertices look alike, so it does not matter which of them shows.
    let recorded = is_repeated.par_iter().enumerate().flat_map(|(part, is_repeated)| {
        let triangles = surfaces.parts[part].mesh.indices.as_chunks::<3>().0;
        let all = triangles.par_iter().enumerate().with_min_len(RUN);
        let doubtful = all.filter(|(_, it)| it.iter().any(|&at| is_repeated[at as usize]));
        doubtful.map(move |(at, _)| record((part as u32, at as u32)))
    });
    let suspect = |(triangle, opposite): (Triangle, u8)| {
        let [a, b, c] = entries(triangle);
        let found = [a.load(Relaxed), b.load(Relaxed), c.load(Relaxed)];
        let is_opposed = (found[0] | found[1] | found[2]) & opposite != 0;
        is_opposed.then(|| (triangle, found.map(|octants| octants & opposite != 0)))
    };
    recorded.collect::<Vec<_>>().into_par_iter().filter_map(suspect).collect()
}

/// For each hash, whether it may occur twice. `size` is a power of two, and at least their number.
fn repeats(hashes: &[Vec<u32>], size: usize) -> Vec<Vec<bool>> {
    // Two Bloom filters, of what was seen and what was seen twice, lie side by side so that they
    // share their cache misses. Two of sixteen bits for each hash leave few wrongly accused.
    let mut words = vec![[0_u16; 2]; size];
    let place =
        |hash: u32| (hash as usize & (size - 1), 1 << (hash >> 29) | 0x100 << (hash >> 26 & 7));
    for (word, bits) in hashes.iter().flatten().map(|&hash| place(hash)) {
        let [seen, twice] = &mut words[word];
        *twice |= *seen & bits;
        *seen |= bits;
    }
    let is_repeated = |(word, bits): (usize, u16)| words[word][1] & bits == bits;
    hashes.iter().map(|list| list.iter().map(|&hash| is_repeated(place(hash))).collect()).collect()
}

/// As bits: the octants that `normal` points into or near, and the one that it points away from.
#[inline]
fn octants(normal: Vec3) -> (u8, u8) {
    let turned = ASKEW * normal;
    let margin = Vec3::splat(0.1 * turned.abs().element_sum());
    let (up, down) = (turned.cmpgt(-margin).bitmask(), turned.cmplt(margin).bitmask());
    let side = |axis: u32, upper: u8| {
        (upper * (up >> axis & 1) as u8) | (!upper * (down >> axis & 1) as u8)
    };
    (side(0, 0xaa) & side(1, 0xcc) & side(2, 0xf0), 1 << turned.cmplt(Vec3::ZERO).bitmask())
}
