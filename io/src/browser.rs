//! Opening an address in the user's browser.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

const SYSTEM_OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

/// Starts the first command of `$BROWSER` that can be started, or else the system's browser. Nothing confirms that a
/// page opened, so the caller must show the address too.
pub fn open(url: &str) {
    let commands = env::var("BROWSER").ok().filter(|commands| !commands.is_empty());
    for command in commands.as_deref().unwrap_or(SYSTEM_OPENER).split(':') {
        let Some((program, arguments)) = command_line(command, url) else { continue };
        let mut browser = Command::new(program);
        if browser.args(arguments).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().is_ok() {
            return;
        }
    }
}

/// A program and its arguments. By convention `%s` stands for the address, which otherwise comes last.
fn command_line(command: &str, url: &str) -> Option<(String, Vec<String>)> {
    let words = if Path::new(command).is_file() { vec![command.into()] } else { shlex::split(command)? };
    let (program, arguments) = words.split_first()?;
    let mut arguments: Vec<String> = arguments.iter().map(|word| word.replace("%s", url)).collect();
    if !command.contains("%s") {
        arguments.push(url.into());
    }
    Some((program.clone(), arguments))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_address_is_one_argument_wherever_it_goes() {
        let line =
            |command| command_line(command, "a b").map(|(program, arguments)| format!("{program} {arguments:?}"));
        assert_eq!(line("firefox -P 'my work'").unwrap(), r#"firefox ["-P", "my work", "a b"]"#);
        assert_eq!(line("chromium --app=%s").unwrap(), r#"chromium ["--app=a b"]"#);
        assert_eq!([line(""), line("# %s")], [None, None]);
    }
}
