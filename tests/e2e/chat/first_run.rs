use crystal_state::catalogue::Catalogue;

use super::screen::{CRYSTAL, IDLE, Screen};
use crate::support::{Mock, Reply, Scratch, json};

/// Nothing is chosen, and every built-in provider's address is the mock's, which needs a key.
fn fresh(mock: &Mock) -> Scratch {
    let redirect =
        |name: String| json!({ name: { "baseUri": mock.url(), "protocol": "openai", "requiresApiKey": true } });
    let built_in = Catalogue::parse("{}", &mut Vec::new()).unwrap();
    built_in.providers.into_keys().map(redirect).fold(Scratch::default().trusted(), Scratch::providers)
}

#[test]
fn a_key_is_checked_before_it_is_saved_and_never_shown() {
    let mock = Mock::replying([Reply::text("Hello.")]).demanding("the-right-secret");
    let scratch = fresh(&mock);
    let credentials = scratch.home.join("credentials.json");
    let mut screen = Screen::of(&scratch, 80, &[CRYSTAL]);
    screen.shows("Welcome to Crystal");
    screen.types("deepseek").answers("\r").shows("Paste your DeepSeek API key");
    screen.pastes("the-wrong-secret").shows("┃ ••••••••••••••••");
    screen.types("\r").shows("Incorrect API key");
    assert!(!credentials.exists());
    screen.pastes("the-right-secret\n").types("\r").shows(IDLE);
    screen.enters("Hi").shows("Hello.");
    assert!(scratch.read(credentials).contains("the-right-secret") && !screen.bytes().contains("-secret"));
}

#[test]
fn finding_no_server_and_leaving_both_say_what_else_to_do() {
    let mock = Mock::replying([]);
    let scratch = fresh(&mock);
    let mut screen = Screen::of(&scratch, 200, &[CRYSTAL]);
    screen.answers("local\r").shows("crystal --base-url URL");
    screen.answers("\x1b").exits(1).is_restored().shows("No model is set up");
}
