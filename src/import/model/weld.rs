//! Sharing vertices between the corners of faces.

/// Remembers the last two vertices made at each position. Faces that share a vertex are nearly
/// always found that way, without hashing, and a miss costs only a duplicate.
pub struct RecentVertices(Vec<[u32; 2]>);

impl RecentVertices {
    /// Has room for about as many positions as a file of this size holds.
    pub fn for_file(bytes: usize) -> Self {
        Self(vec![[0; 2]; (bytes / 32).next_power_of_two()])
    }

    /// The index of `vertex` in `vertices`, to which it is added if it is not found there.
    pub fn index<V: PartialEq>(&mut self, position: u32, vertex: V, vertices: &mut Vec<V>) -> u32 {
        let slot = position as usize & (self.0.len() - 1);
        let recent = &mut self.0[slot];
        let known = recent.iter().find(|&&index| vertices.get(index as usize) == Some(&vertex));
        known.copied().unwrap_or_else(|| {
            *recent = [vertices.len() as u32, recent[0]];
            vertices.push(vertex);
            recent[0]
        })
    }
}
