//! The bytes that a terminal sends, as keys and pastes.

use std::time::Duration;

use crystal_state::front_end::MESSAGE_LIMIT;
use termina::escape::osc::{ColorOrQuery, DynamicColorNumber, Osc};
use termina::event::{KeyCode, KeyEvent, KeyEventKind, Modifiers};
use termina::{Event, Parser};

use super::Input;
use super::layouts::{NumberedKey, latin, without_numbered_keys};
use super::palette::Rgb;

const ESCAPE: u8 = 0x1b;
const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

/// A key that the user pressed, however the terminal encoded it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    Char(char),
    Ctrl(char),
    Alt(char),
    Enter,
    /// Enter with any modifier, or Ctrl+J.
    NewLine,
    Tab,
    BackTab,
    Escape,
    Backspace,
    WordBackspace,
    Delete,
    Left,
    Right,
    WordLeft,
    WordRight,
    Up,
    Down,
    Home,
    End,
    PageUp,
    PageDown,
}

/// What the terminal sent: input from the user, or its answer about its background colour.
#[derive(Debug, PartialEq)]
pub enum Decoded {
    Input(Input),
    Background(Rgb),
}

/// Turns the bytes from a terminal into keys and pastes, wherever the reads split them.
#[derive(Default)]
pub struct Decoder {
    parser: Parser,
    /// The bytes that the parser has been given since it last produced an event.
    sequence: Vec<u8>,
    paste: Option<Paste>,
    decoded: Vec<Decoded>,
}

struct Paste {
    bytes: Vec<u8>,
    bracketed: bool,
}

impl Decoder {
    pub fn feed(&mut self, bytes: &[u8]) {
        if self.paste.is_none() && self.sequence.is_empty() && is_unmarked_paste(bytes) {
            self.paste = Some(Paste { bytes: Vec::new(), bracketed: false });
        }
        for &byte in bytes {
            match &mut self.paste {
                Some(Paste { bytes, .. }) => {
                    bytes.push(byte);
                    if bytes.ends_with(PASTE_END) {
                        bytes.truncate(bytes.len() - PASTE_END.len());
                        self.flush();
                    } else if bytes.len() > MESSAGE_LIMIT + 2 * PASTE_END.len() {
                        bytes.remove(bytes.len() - PASTE_END.len());
                    }
                }
                None => self.parse(byte),
            }
        }
    }

    /// How long to wait for the rest of an unfinished sequence or paste before taking it as it is.
    pub fn time_to_wait(&self) -> Option<Duration> {
        let milliseconds = match (&self.paste, self.sequence.as_slice()) {
            (Some(Paste { bracketed: true, .. }), _) => 2_000,
            (Some(_), _) | (None, [ESCAPE]) => 25,
            (None, []) => return None,
            (None, _) => 250,
        };
        Some(Duration::from_millis(milliseconds))
    }

    pub fn flush(&mut self) {
        if let Some(paste) = self.paste.take() {
            self.decoded
                .push(Decoded::Input(Input::Paste(without_numbered_keys(&String::from_utf8_lossy(&paste.bytes)))));
        } else if self.sequence == [ESCAPE] {
            self.decoded.push(Decoded::Input(Input::Key(Key::Escape)));
        }
        self.sequence.clear();
        self.parser = Parser::default();
    }

    pub fn take(&mut self) -> Vec<Decoded> {
        std::mem::take(&mut self.decoded)
    }

    fn parse(&mut self, byte: u8) {
        if byte == ESCAPE && self.sequence == [ESCAPE] {
            self.flush();
        }
        self.sequence.push(byte);
        if let Some(key) = matches!(byte, b'u' | b'~').then(|| NumberedKey::parse(&self.sequence)).flatten() {
            self.flush();
            let mut parser = Parser::default();
            parser.parse(key.plain_sequence().as_bytes(), false);
            return self.decoded.extend(parser.pop().and_then(decode));
        }
        self.parser.parse(&[byte], true);
        if let Some(event) = self.parser.pop() {
            self.sequence.clear();
            self.decoded.extend(decode(event));
        } else if self.sequence.ends_with(PASTE_START) {
            self.flush();
            self.paste = Some(Paste { bytes: Vec::new(), bracketed: true });
        }
    }
}

/// Text that spans lines within one read was pasted, since nobody types that fast.
fn is_unmarked_paste(bytes: &[u8]) -> bool {
    let is_text = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    bytes.iter().all(is_text) && bytes.trim_ascii().iter().any(|byte| matches!(byte, b'\r' | b'\n'))
}

fn decode(event: Event) -> Option<Decoded> {
    match event {
        Event::Key(event) if event.kind != KeyEventKind::Release => Some(Decoded::Input(Input::Key(key(event)?))),
        Event::Osc(Osc::ChangeDynamicColors(DynamicColorNumber::TextBackgroundColor, colors)) => {
            match colors.first()? {
                ColorOrQuery::Color(color) => Some(Decoded::Background([color.red, color.green, color.blue])),
                ColorOrQuery::Query => None,
            }
        }
        _ => None,
    }
}

fn key(KeyEvent { code, modifiers, .. }: KeyEvent) -> Option<Key> {
    let [control, alt, shift] = [Modifiers::CONTROL, Modifiers::ALT, Modifiers::SHIFT].map(|it| modifiers.contains(it));
    Some(match code {
        KeyCode::Char(_) if modifiers.contains(Modifiers::SUPER) => return None,
        KeyCode::Char(letter) if control => match latin(letter).to_ascii_lowercase() {
            'j' => Key::NewLine,
            'h' => Key::Backspace,
            'm' => Key::Enter,
            'i' => Key::Tab,
            'p' => Key::Up,
            'n' => Key::Down,
            '[' => Key::Escape,
            '7' | '-' | '/' => Key::Ctrl('_'),
            letter => Key::Ctrl(letter),
        },
        KeyCode::Char(letter) if alt => Key::Alt(latin(letter)),
        KeyCode::Char(letter) => Key::Char(letter),
        KeyCode::Enter if control || alt || shift => Key::NewLine,
        KeyCode::Enter => Key::Enter,
        KeyCode::Tab => Key::Tab,
        KeyCode::BackTab => Key::BackTab,
        KeyCode::Escape => Key::Escape,
        KeyCode::Backspace if control || alt => Key::WordBackspace,
        KeyCode::Backspace => Key::Backspace,
        KeyCode::Delete => Key::Delete,
        KeyCode::Left if control || alt => Key::WordLeft,
        KeyCode::Right if control || alt => Key::WordRight,
        KeyCode::Left => Key::Left,
        KeyCode::Right => Key::Right,
        KeyCode::Up => Key::Up,
        KeyCode::Down => Key::Down,
        KeyCode::Home => Key::Home,
        KeyCode::End => Key::End,
        KeyCode::PageUp => Key::PageUp,
        KeyCode::PageDown => Key::PageDown,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An empty read stands for a silence.
    fn decoded(reads: &[&[u8]]) -> Vec<Decoded> {
        let mut decoder = Decoder::default();
        for read in reads {
            if read.is_empty() { decoder.flush() } else { decoder.feed(read) }
        }
        decoder.take()
    }

    fn keys<const N: usize>(keys: [Key; N]) -> [Decoded; N] {
        keys.map(|key| Decoded::Input(Input::Key(key)))
    }

    fn paste(text: &str) -> Decoded {
        Decoded::Input(Input::Paste(text.into()))
    }

    #[test]
    fn every_spelling_of_a_new_line_is_one_key() {
        for bytes in [&b"\n"[..], b"\x1b\r", b"\x1b[13;2u", b"\x1b[106;5u", b"\x1b[27;2;13~"] {
            assert_eq!(decoded(&[bytes]), keys([Key::NewLine]), "{bytes:?}");
        }
    }

    #[test]
    fn a_shortcut_is_the_same_on_any_layout_and_in_any_encoding() {
        for sequence in [
            "\x03",
            "\x1b[99;5u",
            "\x1b[27;5;99~",
            "\x1b[1089;5u",
            "\x1b[968;5u",
            "\x1b[3649::99;5u",
            "\x1b[99::105;5u",
        ] {
            assert_eq!(decoded(&[sequence.as_bytes()]), keys([Key::Ctrl('c')]), "{sequence:?}");
        }
        let others = "\x1bи\x1b[27;2;9~\x1b[27u\x1b[27;2;65~\x1b[49:33;2u\x1b[99;5:3u".as_bytes();
        assert_eq!(
            decoded(&[others]),
            keys([Key::Alt('b'), Key::BackTab, Key::Escape, Key::Char('A'), Key::Char('!')])
        );
        assert_eq!(decoded(&[b"\x1b[200~a\x1b[106;5ub\x1b[27;5;106~c\x1b[1mu\x1b[201~"]), [paste("a\nb\nc\x1b[1mu")]);
    }

    #[test]
    fn input_may_be_split_anywhere() {
        let bytes = "你\x1b[1;5D\x1b[200~a\x1b[Ab\x1b[201~\x1b]11;rgb:ffff/8080/0000\x1b\\".as_bytes();
        for at in 1..bytes.len() {
            let [letter, left] = keys([Key::Char('你'), Key::WordLeft]);
            let expected = [letter, left, paste("a\x1b[Ab"), Decoded::Background([255, 128, 0])];
            assert_eq!(decoded(&[&bytes[..at], &bytes[at..]]), expected, "split at {at}");
        }
    }

    #[test]
    fn an_unfinished_sequence_swallows_nothing_after_a_silence() {
        assert_eq!(decoded(&[b"\x1b]", b"", b"\x03"]), keys([Key::Ctrl('c')]));
        assert_eq!(decoded(&[b"\x1b\x1b", b""]), keys([Key::Escape, Key::Escape]));
        assert_eq!(decoded(&[b"\x1b[200~half", b""]), [paste("half")]);
    }

    #[test]
    fn lines_that_arrive_together_are_a_paste() {
        assert_eq!(decoded(&[b"one\rtwo", b"\r", b""]), [paste("one\rtwo\r")]);
        assert_eq!(decoded(&[b"a\r"]), keys([Key::Char('a'), Key::Enter]));
    }

    #[test]
    fn an_endless_paste_is_cut_just_past_the_limit() {
        let decoded = decoded(&[PASTE_START, &vec![b'x'; MESSAGE_LIMIT + 1_000], PASTE_END]);
        let [Decoded::Input(Input::Paste(text))] = &decoded[..] else { panic!("not one paste") };
        assert!((MESSAGE_LIMIT + 1..MESSAGE_LIMIT + 20).contains(&text.len()));
    }

    #[test]
    fn fuzzed_input_never_keeps_the_next_key_from_arriving() {
        let sample =
            "你\x1b[1;5D\x1bOP\x1b[13;2:1u\x1b[200~a\r\x1b[201~\x1b]11;rgb:ffff/8080/0000\x1b\\\x1bP1$r\x1b[<0;1;1M";
        crystal_fuzz::bytes(&[sample], |bytes| {
            let (first, second) = bytes.split_at(bytes.len() / 2);
            assert!(decoded(&[first, second, b"", b"", b"x"]).ends_with(&keys([Key::Char('x')])));
        });
    }
}
