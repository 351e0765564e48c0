//! Jobs as the user meets them.

use super::WIDTHS;
use super::screen::{IDLE, Screen};
use crate::support::*;

#[test]
fn a_command_is_moved_to_the_background_listed_and_stopped() {
    for columns in WIDTHS {
        let mock =
            Mock::replying([Reply::bash("echo serving; sleep 600"), Reply::text("Going on."), Reply::text("Noted.")]);
        let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "edit", "allow": ["Bash"] }));
        let mut screen = Screen::chat(&scratch, columns);
        screen.enters("Go").shows("│ serving");
        screen.types("\x02").shows("Going on.").shows(" · 1 job");
        assert!(mock.last().results()[0].contains("moved this command to the background"));

        screen.enters("/jobs").shows("● Job 1 echo serving; sleep 600\n  │ serving");
        screen
            .enters("/jobs stop 1")
            .shows("stopped.")
            .until("no job is counted", |screen| !screen.visible().contains("1 job"));
        screen.enters("And?").shows("Noted.");
        assert!(mock.last().text().contains("was stopped"));
    }
}

#[test]
fn quitting_with_a_job_running_has_to_be_asked_for_twice() {
    for quit in ["\x04", "/quit\r"] {
        let mock = Mock::replying([
            Reply::call("bash", json!({"command": "echo up; sleep 600", "until": "up"})),
            Reply::text("Up."),
        ]);
        let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
        let mut screen = Screen::chat(&scratch, 200);
        screen.enters("Go").shows("Up.").shows(IDLE);
        screen.types(quit).shows("Quitting stops 1 running job: echo up; sleep 600.");
        screen.types(quit).exits(0);
    }
}

#[test]
fn leaving_a_session_says_that_it_stops_the_jobs() {
    let job = Reply::call("bash", json!({"command": "echo up; sleep 600", "until": "up"}));
    let mock = Mock::replying([job, Reply::text("Up.")]);
    let scratch = Scratch::with(&mock).trusted().config(json!({ "approval": "full" }));
    let mut screen = Screen::chat(&scratch, 80);
    screen.enters("Go").shows("Up.").shows(IDLE);
    screen.enters("/clear").shows("Leaving the session stopped 1 running job.");
}

#[test]
fn a_command_of_the_users_runs_in_their_own_shell() {
    let mock = Mock::replying([]);
    let scratch = Scratch::with(&mock).trusted().env("SHELL", "/bin/sh");
    Screen::chat(&scratch, 80).enters("!echo in $0").shows("│ in /bin/sh");
}
