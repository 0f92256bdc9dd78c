//! The kinds of primitive. Each has a folder, and is listed here and in `state.rs`.

mod kind;
mod meshlets;
mod particles;
mod state;
pub mod symbols;

pub use self::{
    kind::{Phase, PrimitiveKind},
    state::{PrimitiveSnapshot, PrimitiveState},
};

/// In the order of their ids.
pub fn all_kinds() -> Vec<Box<dyn PrimitiveKind>> {
    vec![
        Box::<meshlets::Meshlets<meshlets::Triangles>>::default(),
        Box::<meshlets::Meshlets<meshlets::Points>>::default(),
        Box::<particles::Particles>::default(),
        Box::<symbols::Symbols>::default(),
    ]
}
