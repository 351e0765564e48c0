//! What a line of an archive is, read without parsing the rest of it.

use std::fmt;

use crystal_state::id::ItemNumber;
use serde::Deserializer;
use serde::de::{DeserializeSeed, Error, IgnoredAny, MapAccess, Visitor};

/// The number and kind of an item. They may stand anywhere in its line, but are quick to read at the start.
#[derive(Debug, Default, PartialEq)]
pub struct Head {
    /// `None`, like the `kind`, if the line is damaged.
    pub number: Option<ItemNumber>,
    pub kind: Option<ItemKind>,
    /// For a result, the tool that was called.
    pub tool: Option<String>,
}

/// The variants of [`Item`](crystal_state::conversation::Item), without what they hold.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Message,
    Reply,
    Result,
    Changes,
    Command,
    Summary,
    Revision,
    Charge,
}

impl Head {
    pub fn of(line: &[u8]) -> Self {
        let mut head = Self::default();
        // Stopping early is an error to the parser. What it found by then is in `head`.
        let _ = Level::Record(&mut head).deserialize(&mut serde_json::Deserializer::from_slice(line));
        head
    }

    fn stop_if_whole<E: Error>(&self) -> Result<(), E> {
        let knows_kind = self.kind.is_some_and(|kind| kind != ItemKind::Result || self.tool.is_some());
        if self.number.is_some() && knows_kind { Err(E::custom("the head is whole")) } else { Ok(()) }
    }
}

/// The three objects, one inside the other, that hold a head.
enum Level<'a> {
    Record(&'a mut Head),
    Item(&'a mut Head),
    Result(&'a mut Head),
}

impl<'de> DeserializeSeed<'de> for Level<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Level<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        match self {
            Self::Record(head) => {
                while let Some(key) = map.next_key()? {
                    match key {
                        "number" => head.number = map.next_value()?,
                        "item" => map.next_value_seed(Level::Item(head))?,
                        _ => skip_value(&mut map)?,
                    }
                }
            }
            Self::Item(head) => {
                head.kind = map.next_key()?;
                head.stop_if_whole()?;
                match head.kind {
                    Some(ItemKind::Result) => map.next_value_seed(Level::Result(head))?,
                    Some(_) => skip_value(&mut map)?,
                    None => {}
                }
            }
            Self::Result(head) => {
                while let Some(key) = map.next_key()? {
                    match key {
                        "name" => head.tool = map.next_value()?,
                        _ => skip_value(&mut map)?,
                    }
                    head.stop_if_whole()?;
                }
            }
        }
        Ok(())
    }
}

fn skip_value<'de, A: MapAccess<'de>>(map: &mut A) -> Result<(), A::Error> {
    map.next_value().map(|IgnoredAny| ())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_order_of_fields_makes_no_difference() {
        let expected = Head { number: Some(7), kind: Some(ItemKind::Result), tool: Some("read".into()) };
        for line in [
            r#"{"number":7,"at":1,"item":{"result":{"call":"a","name":"read","outcome":{"text":"cut off he"#,
            r#"{"item": {"result": {"outcome": {"name": "no"}, "name": "read"}}, "at": 1, "number": 7}"#,
        ] {
            assert_eq!(Head::of(line.as_bytes()), expected);
        }
        assert_eq!(Head::of(b"lost"), Head::default());
    }
}
