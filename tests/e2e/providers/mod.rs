//! Providers, through the real binary.

mod choosing;
pub mod conformance;
mod counts;
mod gateways;
mod keys;
mod refusals;
mod settings;
mod tls;
mod travelling;
