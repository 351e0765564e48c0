//! Messages, and the lines that carry them.

use std::io::{BufRead, Read};
use std::iter;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The most bytes in one message: the largest image in base64, with room to spare.
pub const LONGEST_MESSAGE: u64 = 32 << 20;

/// What a request comes to: its result, or the error that the other side gave.
pub type Answer = Result<Value, Error>;

/// One JSON-RPC message, in either direction.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    Call(Call),
    Response { id: Value, answer: Answer },
}

/// A request, or with no `id` a notification.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub id: Option<Value>,
    pub method: String,
    /// The parameters, or null if there are none.
    pub params: Value,
}

/// The error object of a response.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    #[serde(default)]
    pub code: i64,
    pub message: String,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub data: Value,
}

impl Error {
    pub const PARSE: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const INVALID_PARAMS: i64 = -32602;
    pub const INTERNAL: i64 = -32603;
    /// An error that is made on this side, for a request that can no longer be answered.
    pub const CLOSED: i64 = -1;

    pub fn new(code: i64, message: impl ToString) -> Self {
        Self { code, message: message.to_string(), data: Value::Null }
    }

    pub fn too_long() -> Self {
        Self::new(Self::INVALID_REQUEST, format!("a message is over the limit of {} MiB", LONGEST_MESSAGE >> 20))
    }

    pub fn method_not_found(method: &str) -> Self {
        Self::new(Self::METHOD_NOT_FOUND, format!("Crystal has no method {method}"))
    }
}

impl Message {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let mut value: Value = serde_json::from_slice(bytes).map_err(|error| Error::new(Error::PARSE, error))?;
        let mut take = |key: &str| value.get_mut(key).map(Value::take);
        match (take("method"), take("id"), take("error").filter(|error| !error.is_null()), take("result")) {
            (Some(Value::String(method)), id, ..) => {
                Ok(Self::Call(Call { id, method, params: take("params").unwrap_or_default() }))
            }
            (None, id, Some(error), _) => {
                let error = Error::deserialize(&error).unwrap_or_else(|_| Error::new(Error::INTERNAL, error));
                Ok(Self::Response { id: id.unwrap_or_default(), answer: Err(error) })
            }
            (None, Some(id), None, Some(result)) => Ok(Self::Response { id, answer: Ok(result) }),
            _ => Err(Error::new(Error::INVALID_REQUEST, "it is not a JSON-RPC request, notification or response")),
        }
    }

    /// The message as JSON, with the newline that ends it.
    pub fn into_line(self) -> String {
        let mut object = json!({"jsonrpc": "2.0"});
        match self {
            Self::Call(Call { id, method, params }) => {
                if let Some(id) = id {
                    object["id"] = id;
                }
                object["method"] = method.into();
                if !params.is_null() {
                    object["params"] = params;
                }
            }
            Self::Response { id, answer } => {
                object["id"] = id;
                match answer {
                    Ok(result) => object["result"] = result,
                    Err(error) => object["error"] = json!(error),
                }
            }
        }
        object.to_string() + "\n"
    }
}

/// The messages of `input`, one a line, until it ends or fails. A bad line is an error, and reading goes on after it.
pub fn messages(mut input: impl BufRead) -> impl Iterator<Item = Result<Message, Error>> {
    let mut overlong = false;
    iter::from_fn(move || {
        if std::mem::take(&mut overlong) {
            input.skip_until(b'\n').ok()?;
        }
        let mut line = Vec::new();
        while line.trim_ascii().is_empty() {
            line.clear();
            input.by_ref().take(LONGEST_MESSAGE + 1).read_until(b'\n', &mut line).ok().filter(|&length| length > 0)?;
        }
        overlong = line.len() as u64 > LONGEST_MESSAGE && !line.ends_with(b"\n");
        Some(if overlong { Err(Error::too_long()) } else { Message::parse(&line) })
    })
}

#[cfg(test)]
mod tests {
    use std::{io, mem};

    use super::*;

    fn codes(input: impl BufRead) -> Vec<Option<i64>> {
        messages(input).map(|message| message.err().map(|error| error.code)).collect()
    }

    #[test]
    fn each_kind_of_message_survives_its_line() {
        for message in [
            Message::Call(Call { id: Some(json!("a")), method: "m".into(), params: json!({"text": "1\n2"}) }),
            Message::Call(Call { id: None, method: "m".into(), params: Value::Null }),
            Message::Response { id: json!(1), answer: Ok(Value::Null) },
            Message::Response { id: Value::Null, answer: Err(Error::method_not_found("m")) },
        ] {
            assert_eq!(messages(message.clone().into_line().as_bytes()).collect::<Vec<_>>(), [Ok(message)]);
        }
    }

    #[test]
    fn a_bad_or_overlong_line_costs_only_itself() {
        let input = "ready\r\n\r\n[1]\n{\"method\":\"m\"}\r\n".as_bytes();
        assert_eq!(codes(input), [Some(Error::PARSE), Some(Error::INVALID_REQUEST), None]);
        let flood = io::repeat(b'x').take(LONGEST_MESSAGE * 2).chain("\n{\"method\":\"m\"}".as_bytes());
        assert_eq!(codes(io::BufReader::new(flood)), [Some(Error::INVALID_REQUEST), None]);
    }

    #[test]
    fn fuzzed_messages_survive_being_sent_on() {
        let sample =
            "{\"id\":1,\"method\":\"a\",\"params\":{}}\n{\"id\":\"b\",\"error\":{\"code\":1,\"message\":\"c\"}}\n";
        assert_eq!(codes(sample.as_bytes()), [None, None]);
        crystal_fuzz::bytes(&[sample], |bytes| {
            for message in messages(bytes).flatten() {
                let again = Message::parse(message.clone().into_line().as_bytes());
                assert_eq!(again.map(|again| mem::discriminant(&again)), Ok(mem::discriminant(&message)));
            }
        });
    }
}
