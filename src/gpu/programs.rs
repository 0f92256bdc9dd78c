//! The SPIR-V that pipelines are built from.

/// One compute shader, or a vertex and a fragment shader.
#[derive(Clone, Copy)]
pub(super) struct Program {
    pub name: &'static str,
    /// For each combination of its switches, the code of each stage.
    pub variants: &'static [&'static [&'static [u8]]],
}

#[derive(Clone, Copy)]
pub(super) struct Programs {
    /// How many times they have been reloaded.
    pub edition: usize,
    pub all: &'static [Program],
}

impl Programs {
    pub const EMBEDDED: Self =
        Self { edition: 0, all: include!(concat!(env!("OUT_DIR"), "/programs.rs")) };

    #[cfg(not(feature = "hot-reload"))]
    pub fn current() -> Self {
        Self::EMBEDDED
    }
}
