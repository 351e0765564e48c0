//! Prompts, skills, commands, external tools, MCP servers, plugins and hooks.

mod claude_guards;
mod commands;
mod crystal_code;
mod doctor;
mod examples;
mod instructions;
pub mod mcp_http;
mod mcp_sign_in;
mod mcp_stdio;
mod mcp_uses;
mod plugins;
mod programs;
mod texts;
mod trust;

use crate::support::*;

/// A model that makes these calls, one a round.
fn calling<const N: usize>(calls: [(&str, Value); N]) -> Mock {
    let calls = calls.map(|(name, arguments)| Reply::call(name, arguments));
    Mock::replying(calls.into_iter().chain([Reply::text("Done.")]))
}

impl Scratch {
    fn in_home(&self, path: &str, content: impl ToString) {
        self.write(self.home.join(path), content.to_string());
    }

    fn in_user(&self, path: &str, content: impl ToString) {
        self.write(self.user.join(path), content.to_string());
    }

    /// `crystal run` on one of the user's commands.
    fn run_command(&self, name: &str, flags: &[&str]) -> Ran {
        self.run([&["run", "--workspace-trust", "off", "--command", name], flags].concat())
    }
}

/// `text` as it is written here, as Notepad saves it, and as PowerShell does.
fn as_saved(text: &str) -> [Vec<u8>; 3] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [text.into(), windows.clone().into(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect()]
}

/// The `tools.json` of a tool that runs `script`.
fn tool(script: &str) -> Value {
    json!({"description": "A tool.", "command": ["sh", "-c", script]})
}

fn hook(script: &str) -> Value {
    json!([{"command": ["sh", "-c", script]}])
}

/// A server in `sh`. `list` and `call` are what it does on those requests, and may use `answer RESULT` and `$line`.
fn server(list: &str, call: &str) -> Value {
    let script = format!(
        r#"answer() {{ printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$1"; }}
        say() {{ answer "{{\"content\":[{{\"type\":\"text\",\"text\":\"$1\"}}]}}"; }}
        while read -r line; do
          id=$(printf %s "$line" | sed 's/^[^,]*,"id":\([0-9]*\).*/\1/')
          case $line in
            *'"initialize"'*) answer '{{"protocolVersion":"2024-11-05"}}' ;;
            *'"tools/list"'*) {list} ;;
            *'"tools/call"'*) {call} ;;
          esac
        done"#
    );
    json!({"command": "sh", "args": ["-c", script]})
}

/// What a server does to list tools of these names.
fn listing(names: &[&str]) -> String {
    format!("answer '{}'", json!({"tools": names.iter().map(|name| json!({"name": name})).collect::<Vec<_>>()}))
}

#[track_caller]
fn assert_results(mock: &Mock, expected: &[&str]) {
    let request = mock.last();
    let results = request.results();
    let agree = results.len() == expected.len() && results.iter().zip(expected).all(|(got, part)| got.contains(part));
    assert!(agree, "{results:#?}\nshould hold\n{expected:#?}");
}
