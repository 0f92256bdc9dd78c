//! Draws targets as symbols.
//!
//! A [`SymbolLayer`] says what the next frames show. Each frame takes a [`SymbolSnapshot`] of it,
//! which every GPU brings its own copy up to before the passes run.

mod atlas;
mod graticule;
mod kind;
mod layer;
mod picking;
mod resident;

pub use self::{
    kind::Symbols,
    layer::{Census, Group, SymbolLayer, SymbolSnapshot},
};
