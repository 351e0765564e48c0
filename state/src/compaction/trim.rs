//! Making the tail itself smaller, when folding is not enough.

use crate::conversation::{Revision, Slot, Transcript};
use crate::tokens::Tokens;

const MOST_KEPT: usize = 32_000;
const LEAST_KEPT: usize = 100;
/// Providers refuse a body over about 20 MB, and base64 adds a third.
pub const IMAGE_BYTES: u64 = 12 << 20;

/// The mildest shortening that saves `excess` tokens, or else the hardest, if that saves any.
pub fn shorten(transcript: &Transcript, excess: Tokens) -> Option<Revision> {
    let saving = |revision| {
        let mut trial = transcript.clone();
        trial.revise(revision);
        transcript.tokens().saturating_sub(trial.tokens())
    };
    let keeps = std::iter::successors(Some(MOST_KEPT), |keep| Some(keep / 3 * 2)).take_while(|&keep| keep > LEAST_KEPT);
    let mildest = keeps.map(|keep| Revision::Shorten { keep }).find(|&revision| saving(revision) >= excess);
    mildest.or(Some(Revision::Shorten { keep: LEAST_KEPT }).filter(|&revision| saving(revision) > 0))
}

fn image_bytes_of(slot: &Slot) -> u64 {
    slot.entry.images().map(|image| image.bytes).sum()
}

fn image_bytes(slots: &[Slot]) -> u64 {
    slots.iter().map(image_bytes_of).sum()
}

/// Over the limit, images give way down to half of it, so that the cache lasts a while. Unseen ones do so last.
pub fn excess_images(transcript: &Transcript) -> Option<Revision> {
    let slots = transcript.slots();
    if image_bytes(slots) <= IMAGE_BYTES {
        return None;
    }
    // The model has yet to see the results of the last round, and the messages after it.
    let last_round = slots.len().saturating_sub(transcript.unanswered().len() + 1);
    let unseen = image_bytes(&slots[last_round..]);
    keep_images(slots, unseen.clamp(IMAGE_BYTES / 2, IMAGE_BYTES))
}

pub fn halve_images(transcript: &Transcript) -> Option<Revision> {
    keep_images(transcript.slots(), image_bytes(transcript.slots()) / 2)
}

/// Turns the oldest images into references, so that at most `bytes` of them remain.
fn keep_images(slots: &[Slot], bytes: u64) -> Option<Revision> {
    let mut kept = 0;
    let newest_dropped = slots.iter().rfind(|slot| {
        kept += image_bytes_of(slot);
        kept > bytes
    })?;
    Some(Revision::DropImages { through: newest_dropped.number })
}
