mod compatibles;
mod decoding;
mod encoding;

use std::fs;

/// A body that llama.cpp b9222 or Ollama 0.24.0 really sent.
pub fn capture(name: &str) -> Vec<u8> {
    fs::read(format!("{}/src/provider/protocol/tests/captures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
