//! A scene's nodes as a list of rows, each with the totals of what hangs on it.

use std::ops::AddAssign;

use crate::scene::{Scene, Topology};

/// Counts of primitives and meshes, in which every instance counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Totals {
    pub meshes: u64,
    pub triangles: u64,
    pub lines: u64,
    pub points: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.meshes += other.meshes;
        self.triangles += other.triangles;
        self.lines += other.lines;
        self.points += other.points;
    }
}

pub(super) struct TreeRow {
    pub name: String,
    pub depth: usize,
    pub totals: Totals,
    /// The rows after it and before this one are its descendants.
    pub end: usize,
    pub is_open: bool,
    is_hidden: bool,
}

#[derive(Default)]
pub(super) struct SceneTree {
    pub rows: Vec<TreeRow>,
    /// The rows whose ancestors are all open.
    pub listed: Vec<usize>,
    /// Every node with a mesh has a row.
    row_of_node: Vec<Option<usize>>,
}

impl SceneTree {
    /// Nodes without meshes below them, and nameless ones that only pass a transform on, get no row.
    pub fn of(scene: &Scene) -> Self {
        let mut totals = vec![Totals::default(); scene.nodes.len()];
        for instance in &scene.instances {
            let (mesh, sum) = (&scene.meshes[instance.mesh], &mut totals[instance.node]);
            sum.meshes += 1;
            *match mesh.topology {
                Topology::Triangles => &mut sum.triangles,
                Topology::Lines => &mut sum.lines,
                Topology::Points => &mut sum.points,
            } += mesh.primitive_count() as u64;
        }
        // Both lists end up with their last node first, which is the order that a stack needs.
        let (mut children, mut pending) = (vec![Vec::new(); totals.len()], Vec::new());
        for (index, node) in scene.nodes.iter().enumerate().rev() {
            match (node.parent, totals[index]) {
                (_, Totals { meshes: 0, .. }) => {}
                (None, _) => pending.push((index, None)),
                (Some(parent), own) => {
                    totals[parent] += own;
                    children[parent].push(index);
                }
            }
        }

        let mut tree = Self { row_of_node: vec![None; totals.len()], ..Self::default() };
        let mut parents = Vec::new();
        while let Some((index, above)) = pending.pop() {
            let (node, below) = (&scene.nodes[index], &children[index]);
            let passes_all_on = matches!(below[..], [only] if totals[only] == totals[index]);
            let totals = totals[index];
            let holds_all_of = |row: usize| tree.rows[row].totals == totals;
            let is_link = passes_all_on || above.is_some_and(holds_all_of);
            let row = if node.name.is_empty() && is_link {
                above
            } else {
                let depth = above.map_or(0, |row| tree.rows[row].depth + 1);
                let name =
                    if node.name.is_empty() { format!("node {index}") } else { node.name.clone() };
                let (end, is_open) = (tree.rows.len() + 1, depth == 0);
                tree.rows.push(TreeRow { name, depth, totals, end, is_open, is_hidden: false });
                parents.push(above);
                Some(end - 1)
            };
            tree.row_of_node[index] = row;
            pending.extend(below.iter().map(|&child| (child, row)));
        }
        for (row, parent) in parents.into_iter().enumerate().rev() {
            if let Some(parent) = parent {
                tree.rows[parent].end = tree.rows[parent].end.max(tree.rows[row].end);
            }
        }
        tree.list();
        tree
    }

    pub fn totals(&self) -> Totals {
        let mut all = Totals::default();
        self.listed
            .iter()
            .map(|&row| &self.rows[row])
            .filter(|row| row.depth == 0)
            .for_each(|row| all += row.totals);
        all
    }

    pub fn toggle_open(&mut self, row: usize) {
        self.rows[row].is_open ^= true;
        self.list();
    }

    /// Hides or shows the row and all of its descendants.
    pub fn set_hidden(&mut self, row: usize, is_hidden: bool) {
        let end = self.rows[row].end;
        self.rows[row..end].iter_mut().for_each(|row| row.is_hidden = is_hidden);
    }

    pub fn set_all_hidden(&mut self, is_hidden: bool) {
        self.rows.iter_mut().for_each(|row| row.is_hidden = is_hidden);
    }

    pub fn is_hidden(&self, row: usize) -> bool {
        self.rows[row].is_hidden
    }

    pub fn hides_node(&self, node: usize) -> bool {
        self.row_of_node[node].is_some_and(|row| self.is_hidden(row))
    }

    fn list(&mut self) {
        let next =
            |&at: &usize| self.rows.get(at).map(|row| if row.is_open { at + 1 } else { row.end });
        self.listed =
            std::iter::successors(Some(0), next).take_while(|&at| at < self.rows.len()).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scene::{Mesh, Transform};

    #[test]
    fn rows_sum_their_meshes_skip_nameless_links_and_hide_their_descendants() {
        let mut scene = Scene::default();
        let mesh = scene.add_mesh(Mesh { indices: vec![0; 6], ..Mesh::default() });
        let mut node = |name, parent| scene.add_named_node(name, parent, Transform::default());
        let link = node("", None);
        let car = node("car", Some(link));
        let (wheel, road) = (node("wheel", Some(car)), node("road", None));
        let (hub, body) = (node("", Some(wheel)), node("", Some(car)));
        node("lamp", Some(car));
        [hub, hub, body, road].into_iter().for_each(|node| scene.add_instance(node, mesh, 0));

        let mut tree = SceneTree::of(&scene);
        let rows = tree.rows.iter().map(|row| (&*row.name, row.depth, row.totals.triangles));
        assert_eq!(
            Vec::from_iter(rows),
            [("car", 0, 6), ("wheel", 1, 4), ("node 5", 1, 2), ("road", 0, 2)]
        );
        tree.toggle_open(0);
        assert_eq!((&tree.listed[..], tree.totals().triangles), (&[0, 3][..], 8));
        tree.set_hidden(0, true);
        assert_eq!([hub, body, road].map(|node| tree.hides_node(node)), [true, true, false]);
    }
}
