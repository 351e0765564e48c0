//! From the result of a tool to what the model reads and sees.

use anyhow::{Result, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crystal_state::image::Image;
use crystal_state::tool::Outcome;
use serde_json::Value;

use crate::image;
use crate::store::Blobs;

const MOST_IMAGES: usize = 8;

pub fn outcome(result: &Value, blobs: &Blobs) -> Outcome {
    let (blocks, structured) = (result["content"].as_array(), &result["structuredContent"]);
    if blocks.is_none() && structured.is_null() {
        return Outcome::failure(format!("The server's answer is not the result of a tool: {result}"));
    }
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for block in blocks.into_iter().flatten() {
        let part = block.get("resource").unwrap_or(block);
        let field = |name: &str| part[name].as_str();
        let media_type = field("mimeType").unwrap_or("unknown type");
        let is_image = block["type"] == "image" || media_type.starts_with("image/");
        texts.push(match (field("text"), field("data").or(field("blob")), field("uri")) {
            (Some(text), ..) => text.to_owned(),
            (_, Some(data), _) if is_image => match picture(data, images.len(), blobs) {
                Ok(image) => {
                    images.push(image);
                    "[Image]".into()
                }
                Err(error) => format!("[An image is left out: {error:#}]"),
            },
            (_, _, Some(uri)) => format!("[Resource {uri}, of {media_type}]"),
            _ => format!("[Content of {media_type} is left out]"),
        });
    }
    if !structured.is_null() && !texts.iter().any(|text| repeats(text, structured)) {
        texts.push(structured.to_string());
    }
    if texts.is_empty() {
        texts.push("[No output]".into());
    }
    Outcome { success: result["isError"] != true, images, ..Outcome::success(texts.join("\n")) }
}

/// Whether `text` says all that `structured` does. Python's SDK wraps a plain value as `{"result": …}`.
fn repeats(text: &str, structured: &Value) -> bool {
    let is_it =
        |value: &Value| *value == text || serde_json::from_str::<Value>(text).is_ok_and(|parsed| parsed == *value);
    is_it(structured)
        || structured.as_object().is_some_and(|members| members.len() == 1 && is_it(&structured["result"]))
}

fn picture(data: &str, earlier: usize, blobs: &Blobs) -> Result<Image> {
    ensure!(earlier < MOST_IMAGES, "a result may have {MOST_IMAGES} at most");
    image::keep(&BASE64_STANDARD.decode(data)?, blobs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_results_fail_if_they_say_so_and_hold_few_images() {
        let sample = r#"{"isError": true, "structuredContent": {}, "content": [{"type": "text", "text": "a"},
            {"type": "image", "data": "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"},
            {"resource": {"uri": "b", "blob": "AA==", "mimeType": "c"}}]}"#;
        let folder = tempfile::tempdir().unwrap();
        crystal_fuzz::text(&[sample], move |text| {
            let Ok(result) = serde_json::from_str::<Value>(text) else { return };
            let outcome = outcome(&result, &Blobs::new(folder.path().into()));
            assert!(outcome.images.len() <= MOST_IMAGES && !(outcome.success && result["isError"] == true));
        });
    }
}
