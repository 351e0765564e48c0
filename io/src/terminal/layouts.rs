//! Keys that a terminal sends by number, and shortcuts typed on a layout that has no Latin letters.

/// The letters of some layouts, each above the letter of a US keyboard that is on the same key.
const LAYOUTS: [(&str, &str); 4] = [
    ("йцукенгшщзфывапролдячсмитьі", "qwertyuiopasdfghjklzxcvbnms"),
    ("ςερτυθιοπασδφγηξκλζχψωβνμ", "wertyuiopasdfghjklzxcvbnm"),
    ("קראטוןםפשדגכעיחלךזסבהנמצ", "ertyuiopasdfghjklzxcvbnm"),
    ("ㅂㅈㄷㄱㅅㅛㅕㅑㅐㅔㅁㄴㅇㄹㅎㅗㅓㅏㅣㅋㅌㅊㅍㅠㅜㅡ", "qwertyuiopasdfghjklzxcvbnm"),
];

/// The Latin letter on the key of `letter`, if that is known, and otherwise `letter`.
pub fn latin(letter: char) -> char {
    let lower = letter.to_lowercase().next().unwrap_or(letter);
    let mut keys = LAYOUTS.iter().flat_map(|(letters, latin)| letters.chars().zip(latin.chars()));
    keys.find(|(own, _)| *own == lower).map_or(letter, |(_, latin)| latin)
}

/// A key in kitty's form, `CSI code:shifted:base ; modifiers u`, or in xterm's, `CSI 27 ; modifiers ; code ~`.
pub struct NumberedKey {
    key: char,
    /// The key in the same place on a US keyboard.
    base: Option<char>,
    /// As it was sent: one more than the sum of the modifiers' bits, and perhaps the kind of event.
    modifiers: String,
}

impl NumberedKey {
    const SHIFT: u8 = 1;
    const ALT: u8 = 2;
    const CONTROL: u8 = 4;

    pub fn parse(sequence: &[u8]) -> Option<Self> {
        let body = str::from_utf8(sequence.strip_prefix(b"\x1b[")?).ok()?;
        let (codes, modifiers) = match body.strip_suffix('u') {
            Some(kitty) => kitty.split_once(';').unwrap_or((kitty, "1")),
            None => body
                .strip_prefix("27;")?
                .strip_suffix('~')?
                .split_once(';')
                .map(|(modifiers, code)| (code, modifiers))?,
        };
        let mut codes = codes.split(':').map(|code| char::from_u32(code.parse().ok()?));
        let mut key = Self { key: codes.next()??, base: None, modifiers: modifiers.into() };
        let shifted = codes.next().flatten().filter(|_| key.bits() == Self::SHIFT);
        (key.key, key.base) = (shifted.unwrap_or(key.key), codes.next().flatten());
        Some(key)
    }

    fn bits(&self) -> u8 {
        self.modifiers
            .split([':', ';'])
            .next()
            .and_then(|sum| sum.parse::<u8>().ok())
            .map_or(0, |sum| sum.saturating_sub(1))
    }

    /// The key in the plainest of kitty's forms. A shortcut goes by the place of its key unless that has a Latin letter.
    pub fn plain_sequence(&self) -> String {
        let is_shortcut = self.bits() & (Self::ALT | Self::CONTROL) != 0;
        let key = self.base.filter(|_| is_shortcut && !self.key.is_ascii()).unwrap_or(self.key);
        format!("\x1b[{};{}u", u32::from(key), self.modifiers)
    }

    /// The character that it stands for in a paste, where tmux sends a line break as Ctrl+J.
    fn character(&self) -> char {
        let is_control_code = self.bits() & Self::CONTROL != 0 && self.key.is_ascii_alphabetic();
        if is_control_code { char::from(self.key as u8 & 0x1f) } else { self.key }
    }
}

/// `pasted`, with each key that was sent by number as its character.
pub fn without_numbered_keys(pasted: &str) -> String {
    let mut pieces = pasted.split('\x1b');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let end = piece.bytes().take(32).position(|byte| matches!(byte, b'u' | b'~')).map_or(0, |last| last + 1);
        match NumberedKey::parse(format!("\x1b{}", &piece[..end]).as_bytes()) {
            Some(key) => text.extend([&key.character().to_string(), &piece[end..]]),
            None => text.extend(["\x1b", piece]),
        }
    }
    text
}
