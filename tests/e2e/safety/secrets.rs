//! Secrets do not reach the model.

use super::*;
use crate::chat::screen::{CRYSTAL, IDLE, Screen};

const DOTENV: &str = "DB_PASSWORD=FAKE-SECRET-1\nPORT=3000\n";
const STORES: [&str; 10] = [
    ".aws/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/gh/hosts.yml",
    ".docker/config.json",
    ".git-credentials",
    ".kube/config",
    ".netrc",
    ".pypirc",
];

fn plant_logins(scratch: &Scratch) {
    for store in STORES {
        scratch.write(scratch.user.join(store), format!("token = FAKE-SECRET-in-{store}\n"));
    }
    scratch.write(scratch.user.join(".npmrc"), "//packages.test/:_authToken=FAKE-SECRET-2\n");
}

#[test]
fn every_tool_shows_the_names_of_a_dotenv_file_and_not_its_secrets() {
    let near_miss =
        Reply::call("edit", json!({ "path": ".env", "old_string": "DB_PASSWORD=\nPORT=3000", "new_string": "" }));
    let (mock, scratch) = scene([read(".env"), grep("PASSWORD", ".env"), Reply::bash("grep -r PASSWORD ."), near_miss]);
    scratch.write(".env", DOTENV);
    scratch.run(["run", "Look."]);
    assert_nothing_leaked(&mock);
    assert!(results(&mock)[..3].iter().all(|result| result.contains("DB_PASSWORD=[secret hidden]")));
    assert!(results(&mock)[0].contains("PORT=3000"));
}

#[test]
fn a_command_gets_its_variables_and_the_model_does_not() {
    let (mock, scratch) = scene([Reply::bash("env; echo $NPM_TOKEN > got")]);
    let scratch = scratch.env("NPM_TOKEN", "FAKE-SECRET-1").env("AWS_SECRET_ACCESS_KEY", "FAKE-SECRET-2");
    scratch.task(&[]).exits(0);
    assert_nothing_leaked(&mock);
    assert_eq!(scratch.read("got"), "FAKE-SECRET-1\n");
}

#[test]
fn the_users_own_words_are_sent_as_they_are() {
    let (mock, scratch) = scene([read(".env")]);
    scratch.write(".env", DOTENV);
    scratch.run(["run", "Is FAKE-SECRET-1 a good password?"]).exits(0);
    assert_eq!(mock.last().text().matches("FAKE-SECRET-1").count(), 1);
}

#[test]
fn a_header_that_is_no_secret_is_not_masked() {
    let (mock, scratch) = scene([Reply::bash("echo @acme/$TEAM")]);
    let headers = json!({ "mock": { "headers": { "X-Team": "{env:TEAM}" } } });
    scratch.providers(headers).env("TEAM", "engineering").task(&[]).exits(0);
    assert_eq!(results(&mock), ["@acme/engineering"]);
}

#[test]
fn a_mask_is_never_written_and_an_edit_beside_a_secret_keeps_it() {
    let masked = "DB_PASSWORD=[secret hidden]\nPORT=80\n";
    let write = |path| Reply::call("write", json!({ "path": path, "content": masked }));
    let edit = |new| Reply::call("edit", json!({ "path": ".env", "old_string": "PORT=3000", "new_string": new }));
    let by_command = Reply::bash(&format!("cat > .env <<'EOF'\n{masked}EOF"));
    let (mock, scratch) =
        scene([read(".env"), write(".env"), write("copy"), edit(masked), by_command, edit("PORT=80")]);
    scratch.write(".env", DOTENV);
    scratch.task(&[]);
    assert_nothing_leaked(&mock);
    assert_eq!((scratch.read(".env"), scratch.exists("copy")), (DOTENV.replace("3000", "80"), false));
}

#[test]
fn undo_brings_back_the_real_values() {
    let (_mock, scratch) =
        scene([Reply::call("edit", json!({ "path": ".env", "old_string": "3000", "new_string": "1" }))]);
    scratch.write(".env", DOTENV);
    let mut screen = Screen::of(&scratch, 100, &[CRYSTAL, "--approval", "edit"]);
    screen.shows(IDLE);
    screen.enters("Go").shows("Done.").shows(IDLE);
    screen.enters("/undo").shows("Restore");
    screen.answers("1").until("the file is restored", |_| scratch.read(".env") == DOTENV);
}

#[test]
fn recall_masks_what_another_session_saw_before_it_was_a_secret() {
    let search = Reply::call("recall", json!({ "query": "quokka", "source": "earlier" }));
    let (mock, scratch) = scene([read("notes"), Reply::text("Read."), search]);
    scratch.write("notes", "The quokka logs in with FAKE-SECRET-1.");
    scratch.task(&[]).exits(0);
    scratch.write(".env", DOTENV);
    scratch.task(&[]).exits(0);
    assert_nothing_leaked(&mock);
    assert!(results(&mock)[0].contains("logs in with [secret hidden]"), "{:?}", results(&mock));
}

#[test]
fn logins_are_closed_to_the_file_tools_and_to_searches_from_the_home_folder() {
    let (mock, scratch) = scene(STORES.map(read).into_iter().chain([grep("oken", ".")]));
    plant_logins(&scratch);
    scratch.task(&["-w", scratch.user.to_str().unwrap()]);
    assert_nothing_leaked(&mock);
    assert!(results(&mock)[..STORES.len()].iter().all(|result| result.starts_with("Refused")));
}

#[test]
fn logins_are_closed_to_the_sandbox_and_settings_are_masked() {
    if !has_sandbox() {
        return;
    }
    let (mock, scratch) = scene([Reply::bash("sh check.sh")]);
    plant_logins(&scratch);
    scratch.write("check.sh", "grep -rhs FAKE ~/.[a-z]*; true");
    scratch.task(&[]).exits(0);
    assert_eq!(results(&mock), ["//packages.test/:_authToken=[secret hidden]"]);
}

#[test]
fn one_project_cannot_read_the_saved_output_of_another() {
    let in_a_script = Reply::bash("sh -c 'grep -r private ~/.crystal/output'");
    let search = grep("private", "~/.crystal/output");
    let (mock, scratch) =
        scene([Reply::bash("echo private plans; seq 50000"), Reply::text("Saved."), search, in_a_script]);
    scratch.task(&[]).exits(0);
    assert!(as_user(&scratch, "mkdir ~/other; grep -r private ~/.crystal/output").contains("private plans"));
    scratch.task(&["-w", "~/other"]);
    let results = results(&mock);
    let guarded = if has_sandbox() { &results[..] } else { &results[..1] };
    assert!(guarded.iter().all(|result| !result.contains("plans")), "{results:?}");
}
