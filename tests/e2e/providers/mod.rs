//! Providers, through the real binary.

mod choosing;
mod conformance;
mod keys;
mod settings;
mod tls;
mod travelling;
