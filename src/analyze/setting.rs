//! One column of settings, sorted into at most 255 ordered bins, which is all that the forest and
//! the searches see of it.

use std::collections::BTreeMap;

use super::region::BinRange;
use crate::table;

/// Leaves room in a byte for a bin of empty cells.
const MAX_NUMBER_BINS: usize = 254;
pub(super) const MAX_CATEGORIES: usize = 32;

pub(super) struct SettingColumn {
    pub name: String,
    /// Each row's bin.
    pub rows: Vec<u8>,
    /// Bins of text come before bins of numbers.
    bins: Vec<Bin>,
    /// Whether some bins hold several values.
    pub is_rounded: bool,
}

enum Bin {
    /// Empty for cells without a value.
    Text(String),
    Numbers([f64; 2]),
}

impl SettingColumn {
    /// Gives each value a bin if there are few, and otherwise fills bins about equally.
    pub fn numeric(name: &str, values: impl Iterator<Item = Option<f64>> + Clone) -> Self {
        let mut sorted: Vec<f64> = values.clone().flatten().collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let runs = || sorted.chunk_by(|a, b| a == b);
        let is_rounded = runs().count() > MAX_NUMBER_BINS;
        let capacity = if is_rounded { sorted.len().div_ceil(MAX_NUMBER_BINS) } else { 1 };

        let (mut ranges, mut filled) = (Vec::<[f64; 2]>::new(), 0);
        for run in runs() {
            match ranges.last_mut() {
                Some([_, high]) if filled < capacity => {
                    (*high, filled) = (run[0], filled + run.len())
                }
                _ => {
                    ranges.push([run[0]; 2]);
                    filled = run.len();
                }
            }
        }
        let empty = values.clone().any(|value| value.is_none()).then(|| Bin::Text(String::new()));
        let first = empty.iter().len();
        let bin_of = |value| (first + ranges.partition_point(|&[_, high]| high < value)) as u8;
        let rows = values.map(|value| value.map_or(0, bin_of)).collect();
        let bins = empty.into_iter().chain(ranges.into_iter().map(Bin::Numbers)).collect();
        Self { name: name.to_owned(), rows, bins, is_rounded }
    }

    /// Orders the categories, whatever their letter case, by their mean time. Gives `None` if there
    /// are too many.
    pub fn text<'a>(
        name: &str,
        cells: impl Iterator<Item = &'a str> + Clone,
        times: &[f64],
    ) -> Option<Self> {
        let cells = cells.map(|cell| if table::is_missing(cell) { "" } else { cell });
        let mut categories = BTreeMap::new();
        for (cell, time) in cells.clone().zip(times) {
            let (_, sum, count) = categories.entry(cell.to_lowercase()).or_insert((cell, 0.0, 0.0));
            (*sum, *count) = (*sum + time, *count + 1.0);
            if categories.len() > MAX_CATEGORIES {
                return None;
            }
        }
        let means = categories.into_values().map(|(cell, sum, count)| (cell, sum / count));
        let mut order: Vec<(&str, f64)> = means.collect();
        order.sort_by(|a, b| a.1.total_cmp(&b.1));
        let bin_of: BTreeMap<_, u8> =
            order.iter().map(|one| one.0.to_lowercase()).zip(0..).collect();
        let rows = cells.map(|cell| bin_of[&cell.to_lowercase()]).collect();
        let bins = order.into_iter().map(|(cell, _)| Bin::Text(table::printable(cell))).collect();
        Some(Self { name: name.to_owned(), rows, bins, is_rounded: false })
    }

    pub fn bin_count(&self) -> usize {
        self.bins.len()
    }

    pub fn whole_span(&self) -> BinRange {
        BinRange { first: 0, last: (self.bins.len() - 1) as u8 }
    }

    /// The least and greatest number in a span.
    pub fn range(&self, span: BinRange) -> Option<[f64; 2]> {
        let mut ranges = span.bins().filter_map(|bin| self.numbers_in(bin));
        let first = ranges.next()?;
        Some([first[0], ranges.next_back().unwrap_or(first)[1]])
    }

    /// The values in a span that are not numbers.
    pub fn texts(&self, span: BinRange) -> Vec<&str> {
        let text = |bin: usize| match &self.bins[bin] {
            Bin::Text(text) => Some(text.as_str()),
            Bin::Numbers(_) => None,
        };
        span.bins().filter_map(text).collect()
    }

    /// A span in words: "lights > 180", "shadows is hard or soft".
    pub fn condition(&self, span: BinRange) -> String {
        let spell = |text| if str::is_empty(text) { "empty" } else { text };
        let texts = self.texts(span).into_iter().map(spell).collect::<Vec<_>>().join(" or ");
        let name = &self.name;
        let Some([low, high]) = self.range(span) else { return format!("{name} is {texts}") };
        let above = span.first.checked_sub(1).and_then(|bin| self.boundary_after(bin.into()));
        let numbers = match (above, self.boundary_after(span.last.into())) {
            _ if low == high => format!("{name} = {low}"),
            (Some(above), Some(up_to)) => format!("{above} < {name} \u{2264} {up_to}"),
            (Some(above), None) => format!("{name} > {above}"),
            (None, Some(up_to)) => format!("{name} \u{2264} {up_to}"),
            (None, None) => format!("{name} is not empty"),
        };
        if texts.is_empty() { numbers } else { format!("{numbers} (or {texts})") }
    }

    fn numbers_in(&self, bin: usize) -> Option<[f64; 2]> {
        match self.bins.get(bin)? {
            Bin::Numbers(range) => Some(*range),
            Bin::Text(_) => None,
        }
    }

    /// A short number that parts a bin from the next.
    fn boundary_after(&self, bin: usize) -> Option<f64> {
        let (below, above) = (self.numbers_in(bin)?[1], self.numbers_in(bin + 1)?[0]);
        if below.fract() == 0.0 {
            return Some(below);
        }
        let rounded = (0..17).flat_map(|digits| {
            [below, below.midpoint(above)].map(|value| format!("{value:.digits$e}").parse().ok())
        });
        rounded.flatten().find(|value| (below..above).contains(value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_read_as_conditions() {
        let values = [None, Some(0.1), Some(0.4871), Some(0.5203), Some(180.0), Some(181.0)];
        let numeric = SettingColumn::numeric("x", values.into_iter());
        let text =
            SettingColumn::text("aa", ["taa", "NA", "off"].into_iter(), &[3.0, 2.0, 1.0]).unwrap();
        for (setting, first, last, expected) in [
            (&numeric, 0, 0, "x is empty"),
            (&numeric, 0, 2, "x ≤ 0.5 (or empty)"),
            (&numeric, 1, 5, "x is not empty"),
            (&numeric, 3, 4, "0.5 < x ≤ 180"),
            (&numeric, 2, 5, "x > 0.1"),
            (&numeric, 5, 5, "x = 181"),
            (&text, 0, 1, "aa is off or empty"),
        ] {
            assert_eq!(setting.condition(BinRange { first, last }), expected);
        }
    }

    #[test]
    fn many_values_share_bins_in_order() {
        for count in [254, 255, 508, 509, 10_000] {
            let values = (0..count).map(|value| Some(f64::from(value)));
            let setting = SettingColumn::numeric("x", [None].into_iter().chain(values));
            assert!((128..=255).contains(&setting.bin_count()) && setting.rows.is_sorted());
        }
    }
}
