//! The error and the passing remark that the window shows.

use std::time::{Duration, Instant};

use crate::flags::with_flags;

const REMARK_LASTS: Duration = Duration::from_millis(2500);

#[derive(Default)]
pub(super) struct Messages {
    /// An error stays until it is dismissed or a scene loads.
    pub error: Option<String>,
    pub remark: Option<(String, Instant)>,
    pub loading_since: Option<Instant>,
}

impl Messages {
    pub fn fail(&mut self, error: &anyhow::Error) {
        let text = one_line(error);
        tracing::warn!("{text}");
        self.error = Some(text);
    }

    /// Reports an error only if it is not shown already, since it may recur with every frame.
    pub fn fail_once(&mut self, error: &anyhow::Error) {
        if self.error != Some(one_line(error)) {
            self.fail(error);
        }
    }

    pub fn say(&mut self, remark: String) {
        self.remark = Some((remark, Instant::now() + REMARK_LASTS));
    }

    pub fn clear(&mut self) {
        self.error = None;
    }
}

fn one_line(error: &anyhow::Error) -> String {
    with_flags(&format!("{error:#}")).replace(char::is_control, " ")
}
