//! Providers, through the real binary.

mod choosing;
pub mod conformance;
mod keys;
mod settings;
mod tls;
mod travelling;
