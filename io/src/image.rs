//! Images, made fit for any provider and kept in the session's files.

use std::io::Cursor;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use crystal_state::front_end::ImageSource;
use crystal_state::image::Image;
use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbaImage};

use crate::file;
use crate::store::Blobs;

const LARGEST_FILE: u64 = 20 << 20;
/// The strictest limits among the providers: this many pixels a side, and 5 MB once in base64.
const LONGEST_SIDE: u32 = 2_000;
const LARGEST_SENT: usize = 3_750_000;

pub fn load(source: &ImageSource, blobs: &Blobs) -> Result<Image> {
    match source {
        ImageSource::File(path) => {
            let bytes = file::read(path, LARGEST_FILE).map_err(anyhow::Error::from);
            bytes.and_then(|bytes| keep(&bytes, blobs)).with_context(|| format!("Cannot load {}", path.display()))
        }
        ImageSource::Base64(text) => {
            let bytes = BASE64_STANDARD.decode(text.as_bytes()).context("The image is not valid base64")?;
            ensure!(bytes.len() as u64 <= LARGEST_FILE, "An image can be {} MiB at most", LARGEST_FILE >> 20);
            keep(&bytes, blobs).context("Cannot load the image")
        }
        ImageSource::Clipboard => {
            let pasted =
                arboard::Clipboard::new().and_then(|mut clipboard| clipboard.get_image()).map_err(|error| {
                    let cause = match error {
                        arboard::Error::ContentNotAvailable => "The clipboard holds no image".to_owned(),
                        error => format!("Cannot reach the clipboard ({error})"),
                    };
                    anyhow!("{cause}. To attach a file, use /attach PATH")
                })?;
            let pixels = RgbaImage::from_raw(pasted.width.try_into()?, pasted.height.try_into()?, pasted.bytes.into());
            shrink(pixels.context("The clipboard's image is damaged")?.into(), ImageFormat::Png, blobs)
        }
    }
}

/// The format of a file that starts with `bytes`, if it is an image that can be loaded.
pub(crate) fn format_of(bytes: &[u8]) -> Option<ImageFormat> {
    image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled)
}

pub(crate) fn keep(bytes: &[u8], blobs: &Blobs) -> Result<Image> {
    let format = format_of(bytes).context("it is not a PNG, JPEG, GIF or WebP image")?;
    let mut decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes()).context("it has too many pixels")?;
    let orientation = decoder.orientation()?;
    // Decoded even if it is sent as it is: a damaged image would have every later request refused.
    let mut pixels = DynamicImage::from_decoder(decoder)?;
    let is_small = bytes.len() <= LARGEST_SENT && pixels.width().max(pixels.height()) <= LONGEST_SIDE;
    if is_small && orientation == Orientation::NoTransforms && matches!(format, ImageFormat::Png | ImageFormat::Jpeg) {
        return put(bytes, format, &pixels, blobs);
    }
    pixels.apply_orientation(orientation);
    shrink(pixels, if format == ImageFormat::Jpeg { format } else { ImageFormat::Png }, blobs)
}

/// Encodes `pixels` within the limits, in `format` if that is small enough.
fn shrink(mut pixels: DynamicImage, mut format: ImageFormat, blobs: &Blobs) -> Result<Image> {
    let mut side = LONGEST_SIDE;
    loop {
        if pixels.width().max(pixels.height()) > side {
            pixels = pixels.thumbnail(side, side);
        }
        let mut bytes = Cursor::new(Vec::new());
        pixels.write_to(&mut bytes, format)?;
        match format {
            _ if bytes.get_ref().len() <= LARGEST_SENT => return put(bytes.get_ref(), format, &pixels, blobs),
            ImageFormat::Jpeg => side = side * 3 / 4,
            _ => (pixels, format) = (pixels.into_rgb8().into(), ImageFormat::Jpeg),
        }
    }
}

fn put(bytes: &[u8], format: ImageFormat, pixels: &DynamicImage, blobs: &Blobs) -> Result<Image> {
    Ok(Image {
        blob: blobs.put(bytes).context("cannot save it with the session")?,
        media_type: format.to_mime_type().to_owned(),
        width: pixels.width(),
        height: pixels.height(),
        bytes: bytes.len() as u64,
    })
}

#[cfg(test)]
mod tests {
    use image::ImageEncoder;
    use image::codecs::jpeg::JpegEncoder;

    use super::*;

    fn encoded(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
        let mut bytes = Cursor::new(Vec::new());
        DynamicImage::new_rgb8(width, height).write_to(&mut bytes, format).unwrap();
        bytes.into_inner()
    }

    fn kept(bytes: &[u8]) -> Result<Image> {
        keep(bytes, &Blobs::new(tempfile::tempdir()?.path().to_owned()))
    }

    #[test]
    fn a_small_image_is_kept_as_it_is() {
        let bytes = encoded(30, 20, ImageFormat::Jpeg);
        assert_eq!(kept(&bytes).unwrap().blob, crate::store::fingerprint(&bytes));
    }

    #[test]
    fn a_wide_gif_becomes_a_narrower_png() {
        let image = kept(&encoded(4_000, 10, ImageFormat::Gif)).unwrap();
        assert_eq!((image.width, image.height, &*image.media_type), (2_000, 5, "image/png"));
    }

    #[test]
    fn a_photo_taken_sideways_is_turned() {
        let rotate_90 = b"MM\0\x2a\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
        let mut bytes = Vec::new();
        let mut encoder = JpegEncoder::new(&mut bytes);
        encoder.set_exif_metadata(rotate_90.to_vec()).unwrap();
        DynamicImage::new_rgb8(30, 20).write_with_encoder(encoder).unwrap();
        let image = kept(&bytes).unwrap();
        assert_eq!((image.width, image.height), (20, 30));
    }

    #[test]
    fn a_damaged_image_is_refused() {
        let bytes = encoded(300, 200, ImageFormat::Png);
        assert!(kept(&bytes[..bytes.len() / 2]).is_err());
        assert!(kept(b"<svg/>").unwrap_err().to_string().contains("not a PNG"));
    }
}
