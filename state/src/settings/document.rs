//! Reads a JSON file that people edit into a type, whose fields are the only declaration of its keys.

use std::cell::RefCell;
use std::fmt;

use jsonc_parser::errors::ParseErrorKind;
use jsonc_parser::{ParseOptions, ast};
use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Visitor};
use serde_json::{Map, Value};

use crate::text::nearest;

const MAX_DEPTH: usize = 128;
/// Of a key that is given twice, the second counts. With these, that would drop rules or guards in silence.
const UNREPEATABLE: [&str; 6] = ["ask", "beforeCall", "deny", "hooks", "permissions", "PreToolUse"];

/// What is wrong with a file. It quotes no free text, which may be a key.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub struct Invalid {
    key: String,
    problem: String,
}

impl Invalid {
    pub fn new(key: impl Into<String>, allowed: impl fmt::Display) -> Self {
        Self { key: key.into(), problem: format!("must be {allowed}") }
    }

    /// Passes if `holds`; otherwise says what `key` must be.
    pub fn unless(holds: bool, key: &str, allowed: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::new(key, allowed)) }
    }
}

impl fmt::Display for Invalid {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.key.as_str() {
            "" => self.problem.fmt(formatter),
            key => write!(formatter, "`{key}` {}", self.problem),
        }
    }
}

impl de::Error for Invalid {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self { key: String::new(), problem: problem.to_string() }
    }

    fn missing_field(field: &'static str) -> Self {
        Self::custom(format_args!("needs the key `{field}`"))
    }

    fn invalid_value(_: de::Unexpected, _: &dyn de::Expected) -> Self {
        Self::custom("is too large")
    }
}

/// JSON with comments and trailing commas. A missing comma is more likely a slip than a style.
pub fn syntax() -> ParseOptions {
    ParseOptions { allow_missing_commas: false, allow_non_finite_numbers: false, ..ParseOptions::default() }
}

/// Keys and named values ignore case, and `null` is the same as no key. Each unknown key adds a note.
pub fn parse<T: DeserializeOwned>(text: &str, notes: &mut Vec<String>) -> Result<T, Invalid> {
    match jsonc_parser::parse_to_serde_value(text, &syntax()) {
        Ok(Value::Null) => read(&Value::Object(Map::new()), notes),
        Ok(value) if depth(&value) <= MAX_DEPTH => check_repeats(text).and_then(|()| read(&value, notes)),
        Err(error) if !matches!(error.kind(), ParseErrorKind::NestingDepthExceeded) => Err(de::Error::custom(error)),
        _ => Err(de::Error::custom(format_args!("it is nested more than {MAX_DEPTH} deep"))),
    }
}

/// As [`parse`], for a part of a file that stands or falls by itself.
pub fn read<T: DeserializeOwned>(value: &Value, notes: &mut Vec<String>) -> Result<T, Invalid> {
    let unknown = RefCell::new(Vec::new());
    let parsed = T::deserialize(Node { value, key: String::new(), unknown: &unknown })?;
    notes.extend(unknown.into_inner());
    Ok(parsed)
}

fn check_repeats(text: &str) -> Result<(), Invalid> {
    if UNREPEATABLE.iter().all(|key| text.matches(key).count() < 2) {
        return Ok(());
    }
    let parsed =
        jsonc_parser::parse_to_ast(text, &Default::default(), &syntax()).map_err(<Invalid as de::Error>::custom)?;
    match parsed.value.as_ref().and_then(repeated_key) {
        Some(key) => Err(Invalid::new(key, "given only once in its object, so join the two")),
        None => Ok(()),
    }
}

/// The first of the [`UNREPEATABLE`] keys that has two lists or objects in `value`, or in an object inside it.
fn repeated_key(value: &ast::Value) -> Option<&'static str> {
    let members = &value.as_object()?.properties;
    let lists = members.iter().filter(|member| matches!(member.value, ast::Value::Object(_) | ast::Value::Array(_)));
    let is_repeated = |key: &&str| lists.clone().filter(|member| member.name.as_str() == *key).count() > 1;
    UNREPEATABLE.into_iter().find(is_repeated).or_else(|| members.iter().find_map(|member| repeated_key(&member.value)))
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// A value that knows where in the file it stands.
struct Node<'a> {
    value: &'a Value,
    key: String,
    unknown: &'a RefCell<Vec<String>>,
}

impl<'a> Node<'a> {
    fn child(&self, name: impl fmt::Display, value: &'a Value) -> Self {
        let key = if self.key.is_empty() { name.to_string() } else { format!("{}.{name}", self.key) };
        Self { value, key, unknown: self.unknown }
    }

    fn members(&self, members: &'a Map<String, Value>) -> impl Iterator<Item = (&'a str, Self)> {
        let present = members.iter().filter(|(name, value)| !value.is_null() && *name != "$schema");
        present.map(|(name, value)| (name.as_str(), self.child(name, value)))
    }

    /// Visits the value if it is of the `allowed` kind, and names this key in an error that names none.
    fn visit<T>(&self, allowed: impl fmt::Display, visited: Option<Result<T, Invalid>>) -> Result<T, Invalid> {
        let mut result = visited.unwrap_or_else(|| Err(Invalid::new("", allowed)));
        if let Err(Invalid { key, .. }) = &mut result
            && key.is_empty()
        {
            key.clone_from(&self.key);
        }
        result
    }

    fn note_unknown(&self, name: &str, fields: &'static [&'static str]) {
        const MAX_NOTES: usize = 20;
        let mut notes = self.unknown.borrow_mut();
        if notes.len() < MAX_NOTES {
            let nearest = nearest(name, fields.iter().copied()).unwrap_or_default();
            notes.push(format!("the unknown key `{}` is ignored. The nearest known key is `{nearest}`.", self.key));
        }
    }
}

/// Whether a key or a named value is the `known` one. `before_call` and `Before-Call` both stand for `beforeCall`.
pub fn stands_for(written: &str, known: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.trim().bytes().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(written).eq(letters(known))
}

fn named(name: &str, names: &'static [&'static str]) -> Option<&'static str> {
    names.iter().copied().find(|known| stands_for(name, known))
}

impl<'de> IntoDeserializer<'de, Invalid> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> de::Deserializer<'de> for Node<'_> {
    type Error = Invalid;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        self.value.clone().deserialize_any(visitor).map_err(de::Error::custom)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        self.deserialize_str(visitor)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        self.visit("text in quotes", self.value.as_str().map(|text| visitor.visit_str(text.trim())))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        self.visit("true or false", self.value.as_bool().map(|flag| visitor.visit_bool(flag)))
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        self.deserialize_u64(visitor)
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let whole = self.value.as_f64().filter(|number| number.fract() == 0.0 && *number >= 0.0);
        self.visit("a whole number, 0 or more", whole.map(|number| visitor.visit_u64(number as u64)))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        self.visit("a number", self.value.as_f64().map(|number| visitor.visit_f64(number)))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        visitor.visit_some(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let items = self.value.as_array().map(|items| items.iter().enumerate().map(|(at, item)| self.child(at, item)));
        self.visit("a list in [ ]", items.map(|items| visitor.visit_seq(SeqDeserializer::new(items))))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Invalid> {
        let members = self.value.as_object().map(|members| MapDeserializer::new(self.members(members)));
        self.visit("an object in { }", members.map(|members| visitor.visit_map(members)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        let known = |(name, member): (&str, Self)| {
            let field = named(name, fields);
            if field.is_none() {
                member.note_unknown(name, fields);
            }
            Some((field?, member))
        };
        let members = self.value.as_object().map(|members| self.members(members).filter_map(known));
        let visited = members.map(|members| visitor.visit_map(MapDeserializer::new(members)));
        self.visit(format_args!("an object in {{ }}, with any of the keys {}", fields.join(", ")), visited)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Invalid> {
        let visited = match self.value {
            Value::String(name) => named(name, variants).map(|name| visitor.visit_enum(name.into_deserializer())),
            Value::Object(members) => {
                Some(visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(self.members(members)))))
            }
            _ => None,
        };
        self.visit(format_args!("one of {}", variants.join(", ")), visited)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 f32 char bytes byte_buf unit unit_struct newtype_struct tuple tuple_struct
        identifier ignored_any
    }
}
