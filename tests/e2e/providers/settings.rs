//! The home's files as people really write them.

use std::fs;

use crate::support::*;

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    scratch.write(
        scratch.home.join("config.json"),
        "\u{feff}{\r\n  // mine\r\n  \"Provider\": \"Mock\", \"model\": \"second\",\r\n}",
    );
    let utf16: Vec<u8> = "\u{feff}Be brief.\r\n简洁。".encode_utf16().flat_map(u16::to_le_bytes).collect();
    scratch.write("AGENTS.md", utf16);
    scratch.task(&[]).exits(0);
    assert!(mock.last().model == "second" && mock.last().system().contains("Be brief.\n简洁。"));
}

#[test]
fn a_bad_file_is_named_with_its_fault_and_left_alone() {
    let mock = Mock::replying([]);
    for (name, text, fault) in [
        ("config.json", "{\n  \"model\": \"a\",,\n}", "line 2"),
        ("config.json", r#"{"approval": "always"}"#, "`approval` must be one of default, edit, review, audit, full"),
        ("providers.json", r#"{"mock": {"baseUri": "example"}}"#, "`mock.baseUri` must be an address"),
        (
            "credentials.json",
            r#"{"mock": "sk-pasted-bare"}"#,
            "`mock` must be an object in { }, with any of the keys apiKey",
        ),
    ] {
        let scratch = Scratch::with(&mock);
        let path = scratch.write(scratch.home.join(name), text);
        scratch.task(&[]).exits(1).says(path.to_str().unwrap()).says(fault).never_says("sk-pasted");
        assert_eq!(fs::read_to_string(path).unwrap(), text);
    }
}

#[test]
fn an_unknown_key_gets_one_note() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let ran = Scratch::with(&mock).config(json!({ "aproval": "edit" })).task(&[]).exits(0);
    assert_eq!(
        ran.to_string().matches("`aproval` is ignored. The nearest known key is `approval`").count(),
        1,
        "{ran}"
    );
}
