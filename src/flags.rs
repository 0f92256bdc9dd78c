//! Rewords the library's messages for the program's users. The library names the option that a
//! Rust caller would set, and the command line and the viewer show the flag that sets it.

/// Each option as the library's messages spell it, and its flag.
pub const FLAGS: [(&str, &str); 12] = [
    ("TrackOptions::columns", "--column"),
    ("TrackOptions::date_order", "--date-order"),
    ("TrackOptions::time_unit", "--time-unit"),
    ("TrackOptions::time_zone", "--time-zone"),
    ("TrackOptions::repeated_hour", "--repeated-hour"),
    ("TrackOptions::clock_days", "--clock-days"),
    ("TrackOptions::angles", "--angles"),
    ("TrackOptions::symbol_cell", "--symbol-cell"),
    ("Options::gpus", "--gpus"),
    ("Options::link = None", "--link auto"),
    ("Options::raster = Compute", "--raster compute"),
    ("the demo's count", "--count"),
];

/// Replaces each option in a library message by its flag. Only whole words outside backticks are
/// replaced, so that paths and quoted cells stay as the user wrote them.
pub fn with_flags(message: &str) -> String {
    FLAGS.iter().fold(message.to_owned(), |mut text, (option, flag)| {
        let mut end = text.len();
        while let Some(start) = text[..end].rfind(option) {
            let (before, after) = (&text[..start], &text[start + option.len()..]);
            let is_word = before.ends_with([' ', '('])
                && (after.is_empty() || after.starts_with([' ', ',', ';', ')']));
            // Backticks are counted from the end, because advice follows the cell that it is
            // about, and a cell may hold a backtick of its own.
            if is_word && after.matches('`').count().is_multiple_of(2) {
                text.replace_range(start..start + option.len(), flag);
            }
            end = start;
        }
        text
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_become_flags_and_the_users_text_stays() {
        for theirs in ["", "Options::gpus:", "a Options::gpus.csv", "`a Options::gpus b`", "`1`2`"]
        {
            let message = format!("{theirs} fails (Options::gpus all); see Options::gpus");
            assert_eq!(with_flags(&message), format!("{theirs} fails (--gpus all); see --gpus"));
        }
    }
}
