//! A frame's cost, cell by cell, summed over any rectangle in constant time.

use glam::DVec2;

use crate::{
    timing::WorkGrid,
    view::{Rect, Size},
};

/// An area of the screen, in fractions of pixels.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    pub min: DVec2,
    pub max: DVec2,
}

impl Footprint {
    pub fn around(center: DVec2, reach: DVec2) -> Self {
        Self { min: center - reach, max: center + reach }
    }

    pub fn within(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    pub fn area(self) -> f64 {
        (self.max - self.min).max(DVec2::ZERO).element_product()
    }
}

impl From<Rect> for Footprint {
    fn from(rect: Rect) -> Self {
        let corner = |x: u32, y: u32| DVec2::new(x.into(), y.into());
        Self { min: corner(rect.x, rect.y), max: corner(rect.right(), rect.bottom()) }
    }
}

/// Room for every cell's corners, and one more for the far side of an interpolation.
const STRIDE: usize = WorkGrid::MAX_SIDE as usize + 2;
type SummedAreaTable = Vec<[f64; STRIDE]>;

/// Gathers densities over footprints. It notes only their corners, so size costs nothing.
pub struct DensityGrid {
    frame: Size,
    cells_per_pixel: f64,
    differences: SummedAreaTable,
}

impl DensityGrid {
    pub fn new(frame: Size) -> Self {
        let grid = WorkGrid::over(frame);
        let differences = vec![[0.0; STRIDE]; grid.rows as usize + 2];
        Self { frame, cells_per_pixel: 1.0 / f64::from(grid.cell), differences }
    }

    /// Adds `density` to each pixel of the footprint that lies in the frame.
    pub fn paint(&mut self, footprint: Footprint, density: f64) {
        let Footprint { min, max } = footprint.within(self.frame.rect().into());
        if !(min.cmplt(max).all() && density.is_finite()) {
            return;
        }
        let [left, right, top, bottom] =
            [min.x, max.x, min.y, max.y].map(|pixel| Knot::at(pixel * self.cells_per_pixel));
        for (y, density) in [(top, density), (bottom, -density)] {
            for (row, weight) in self.differences[y.index..y.index + 2].iter_mut().zip(y.weights) {
                for (x, density) in [(left, density * weight), (right, -density * weight)] {
                    row[x.index] += density * x.weights[0];
                    row[x.index + 1] += density * x.weights[1];
                }
            }
        }
    }

    /// Paints `f` of each cell's mean density onto a canvas of the same size.
    pub fn paint_onto(mut self, other: &mut Self, f: impl Fn(f64) -> f64) {
        integrate(&mut self.differences);
        let mut above = [0.0; STRIDE];
        for (densities, differences) in self.differences.iter().zip(&mut other.differences) {
            let (row, mut left) = (densities.map(&f), 0.0);
            for x in 0..STRIDE {
                let rise = row[x] - above[x];
                differences[x] += rise - std::mem::replace(&mut left, rise);
            }
            above = row;
        }
    }

    pub fn finish(mut self) -> CostMap {
        integrate(&mut self.differences);
        let mut sums = self.differences;
        // A sum is looked up by the corner after its last cell.
        sums.rotate_right(1);
        sums[0].fill(0.0);
        for row in &mut sums {
            row.copy_within(..STRIDE - 1, 1);
            row[0] = 0.0;
        }
        integrate(&mut sums);
        let grid = WorkGrid::over(self.frame);
        let axis = |pixels, cells| CellAxis::new(pixels, cells, grid.cell);
        let axes = [axis(self.frame.width, grid.columns), axis(self.frame.height, grid.rows)];
        CostMap { axes, cell_area: f64::from(grid.cell).powi(2), sums }
    }
}

/// A summed-area table of costs, which are even within a cell.
pub struct CostMap {
    axes: [CellAxis; 2],
    cell_area: f64,
    sums: SummedAreaTable,
}

impl CostMap {
    /// The cost of a rectangle inside the frame.
    pub fn cost(&self, rect: Rect) -> f64 {
        let [left, right] = [rect.x, rect.right()].map(|x| self.axes[0].knot(x));
        let above = |y| {
            let y = self.axes[1].knot(y);
            y.blend(|row| right.blend(|x| self.sums[row][x]) - left.blend(|x| self.sums[row][x]))
        };
        (above(rect.bottom()) - above(rect.y)).max(0.0) * self.cell_area
    }
}

/// Converts pixels to cells along one side, whose last cell may be short.
struct CellAxis {
    last_cell_start: u32,
    cells_per_pixel: f64,
    cells_per_last_pixel: f64,
}

impl CellAxis {
    fn new(pixels: u32, cells: u32, cell: u32) -> Self {
        let last_cell_start = (cells - 1) * cell;
        let cells_per_last_pixel = 1.0 / f64::from(pixels - last_cell_start);
        Self { last_cell_start, cells_per_pixel: 1.0 / f64::from(cell), cells_per_last_pixel }
    }

    fn knot(&self, pixel: u32) -> Knot {
        let before = pixel.min(self.last_cell_start);
        let in_last = f64::from(pixel - before) * self.cells_per_last_pixel;
        Knot::at(f64::from(before) * self.cells_per_pixel + in_last)
    }
}

/// A position between two neighbouring entries of a table.
#[derive(Clone, Copy)]
struct Knot {
    index: usize,
    weights: [f64; 2],
}

impl Knot {
    fn at(position: f64) -> Self {
        let index = (position as i32).clamp(0, STRIDE as i32 - 2);
        let fraction = position - f64::from(index);
        Self { index: index as usize, weights: [1.0 - fraction, fraction] }
    }

    fn blend(self, entry: impl Fn(usize) -> f64) -> f64 {
        self.weights[0] * entry(self.index) + self.weights[1] * entry(self.index + 1)
    }
}

/// Replaces each entry by the sum of all that are neither below it nor to its right.
fn integrate(table: &mut SummedAreaTable) {
    let mut above = [0.0; STRIDE];
    for row in table {
        let mut sum = 0.0;
        for (entry, above) in row.iter_mut().zip(&mut above) {
            sum += *entry;
            *above += sum;
            *entry = *above;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn costs_are_kept_up_to_the_edge_of_an_odd_frame() {
        let frame = Size::new(333, 71);
        let mut canvas = DensityGrid::new(frame);
        canvas.paint(Rect::between([32, 16], [64, 48]).into(), 2.0);
        canvas.paint(Rect::between([320, 64], [900, 900]).into(), 1.0);
        let map = canvas.finish();
        for (rect, cost) in [
            (frame.rect(), 2048.0 + 13.0 * 7.0),
            (Rect::between([0, 0], [37, 19]), 2.0 * 5.0 * 3.0),
            (Rect::between([331, 0], [333, 71]), 2.0 * 7.0),
            (Rect::between([64, 0], [320, 71]), 0.0),
        ] {
            assert!((map.cost(rect) - cost).abs() < 1e-9, "{rect:?} costs {}", map.cost(rect));
        }
    }
}
