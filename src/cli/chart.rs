//! A bar chart in SVG.

const ROW: usize = 30;
const TOP: usize = 48;
const LABEL_WIDTH: f64 = 300.0;
const BAR_WIDTH: f64 = 400.0;

/// A bar's texts are the program's own and hold no markup, so they need no escaping.
pub struct Bar {
    pub label: String,
    pub value: f64,
    pub caption: String,
    pub is_projected: bool,
}

pub fn svg(title: &str, bars: &[Bar]) -> String {
    let longest = bars.iter().map(|bar| bar.value).fold(f64::MIN_POSITIVE, f64::max);
    let row = |(index, Bar { label, value, caption, is_projected }): (usize, &Bar)| {
        let (y, length) = (TOP + index * ROW, BAR_WIDTH * value / longest);
        let fill = if *is_projected { "#a9c4e8" } else { "#2f6fc0" };
        format!(
            "<g transform=\"translate({LABEL_WIDTH} {y})\">\
             <text x=\"-10\" y=\"16\" text-anchor=\"end\">{label}</text>\
             <rect width=\"{length:.1}\" height=\"22\" rx=\"2\" fill=\"{fill}\"/>\
             <text x=\"{:.1}\" y=\"16\">{caption}</text></g>\n",
            length + 8.0
        )
    };
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"980\" height=\"{}\" \
         font-family=\"sans-serif\" font-size=\"13\" fill=\"#222\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n\
         <text x=\"16\" y=\"28\" font-size=\"16\" font-weight=\"bold\">{title}</text>\n{}</svg>\n",
        TOP + bars.len() * ROW + 12,
        bars.iter().enumerate().map(row).collect::<String>()
    )
}
