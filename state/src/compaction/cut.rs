//! Where the head that is summarised ends, and the tail that is kept begins.

use crate::conversation::{Slot, Transcript};
use crate::id::ItemNumber;
use crate::tokens::Tokens;

/// A place between two slots of a transcript.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    /// How many slots come before the tail.
    pub head: usize,
    /// The user's messages in the turn that the cut divides. They stay, though they are in the head.
    pub pinned: Vec<ItemNumber>,
    /// What the rest of the head costs.
    pub freed: Tokens,
}

impl Cut {
    /// The cut that keeps the most within `tail` tokens. The latest turn's messages and newest round stay regardless.
    pub fn keeping(transcript: &Transcript, tail: Tokens) -> Self {
        let slots = transcript.slots();
        let turn = transcript.latest_turn();
        let newest_round = slots[turn..].iter().rposition(|slot| slot.entry.round().is_some());
        let latest = turn + newest_round.unwrap_or(0);

        let mut kept: Tokens = slots.iter().map(|slot| slot.tokens).sum();
        let mut pinned = 0;
        for (index, slot) in slots[..latest].iter().enumerate() {
            if slot.starts_turn() {
                pinned = 0;
            }
            if kept + pinned <= tail {
                return Self::at(slots, index);
            }
            kept -= slot.tokens;
            pinned += if slot.is_users() { slot.tokens } else { 0 };
        }
        Self::at(slots, latest)
    }

    pub fn before_latest_turn(transcript: &Transcript) -> Self {
        Self::at(transcript.slots(), transcript.latest_turn())
    }

    pub fn at(slots: &[Slot], head: usize) -> Self {
        let turn = slots.iter().take(head + 1).rposition(Slot::starts_turn).unwrap_or(0);
        let pinned = slots[turn..head].iter().filter(|slot| slot.is_users());
        let cost = |slot: &Slot| slot.tokens;
        let freed = slots[..head].iter().map(cost).sum::<Tokens>() - pinned.clone().map(cost).sum::<Tokens>();
        Self { head, pinned: pinned.map(|slot| slot.number).collect(), freed }
    }
}
