//! An image in a request.

use std::fmt;

use base64::display::Base64Display;
use base64::prelude::BASE64_STANDARD;
use serde::{Serialize, Serializer};

/// The bytes of an image, which serialise as base64.
pub struct Picture<'a> {
    pub media_type: &'a str,
    pub(super) bytes: Vec<u8>,
}

impl Picture<'_> {
    fn base64(&self) -> impl fmt::Display {
        Base64Display::new(&self.bytes, &BASE64_STANDARD)
    }
}

impl Serialize for Picture<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.base64())
    }
}

/// An image that serialises as a `data:` URL.
pub struct DataUrl<'a>(pub &'a Picture<'a>);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64()))
    }
}
