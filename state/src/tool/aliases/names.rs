//! Which tool a model means by a name that was not declared.

use serde_json::{Map, Value, json};

use super::{bare, listed};
use crate::Text;

const SHELLS: &str = "bash look shell sh shellcommand execcommand runshellcommand runcommand executecommand \
                      executebash runterminalcmd localshell containerexec terminal exec";
const JOB_STOPPERS: &str = "killshell killbash taskstop";

/// Each of Crystal's tools, with the [bare] names that it has elsewhere.
const TOOLS: &[(&str, &str)] = &[
    ("read", "readfile view viewfile viewimage openfile"),
    ("list", "ls listdir listdirectory listfiles"),
    ("glob", "find findfiles filesearch"),
    ("grep", "rg ripgrep search grepfiles grepsearch searchfiles searchfilecontent"),
    ("write", "writefile writetofile create createfile"),
    ("edit", "multiedit editfile replace strreplace searchreplace"),
    ("apply_patch", "patch"),
    ("bash", SHELLS),
    ("look", SHELLS),
    ("job", "bashoutput taskoutput writestdin killshell killbash taskstop"),
    ("fetch", "webfetch fetchurl"),
    ("todowrite", "todo todos updateplan writetodos"),
    ("question", "ask askuser askuserquestion requestuserinput"),
    ("agent", "task subagent"),
];

/// The name and the arguments of the call that was meant, if `name` is another spelling of one of the `tools`.
pub(crate) fn respell(name: &str, arguments: &Text, tools: &[&str]) -> Option<(Text, Text)> {
    if let Some(patch) = patch_in_command(name, arguments).filter(|_| tools.contains(&"apply_patch")) {
        return Some(("apply_patch".into(), json!({ "input": patch }).to_string().into()));
    }
    if tools.contains(&name) {
        return None;
    }
    let mut name = bare(name.strip_prefix("functions.").unwrap_or(name));
    let mut arguments = arguments.clone();
    if let Ok(mut fields) = serde_json::from_str::<Map<String, Value>>(&arguments) {
        if name == "strreplaceeditor" || name == "strreplacebasededittool" {
            // This one tool stands for three, and its `command` says for which.
            name = bare(fields.shift_remove("command")?.as_str()?);
            arguments = Value::Object(fields).to_string().into();
        } else if JOB_STOPPERS.split(' ').any(|stopper| stopper == name) {
            fields.insert("stop".into(), true.into());
            arguments = Value::Object(fields).to_string().into();
        }
    }
    let same_letters: Vec<_> = tools.iter().filter(|tool| bare(tool) == name).collect();
    let tool = match same_letters[..] {
        [tool] => tool,
        [] => tools.iter().find(|tool| listed(TOOLS, tool).any(|other| other == name))?,
        _ => return None,
    };
    Some(((*tool).into(), arguments))
}

/// The patch of a command that is nothing but `apply_patch`, which OpenAI's models know as a program too.
fn patch_in_command(tool: &str, arguments: &str) -> Option<String> {
    if !arguments.contains("apply_patch") || !SHELLS.split(' ').any(|shell| shell == bare(tool)) {
        return None;
    }
    let mut fields: Map<String, Value> = serde_json::from_str(arguments).ok()?;
    let command = fields.shift_remove("command").or_else(|| fields.shift_remove("cmd"))?;
    // In another folder, the patch's paths would mean other files.
    if fields.values().any(|value| value.as_str().is_some_and(|text| !["", "."].contains(&text))) {
        return None;
    }
    if command[0] == "apply_patch" {
        return command[1].as_str().map(String::from);
    }
    let (tag, rest) = command.as_str()?.trim().strip_prefix("apply_patch")?.split_once('\n')?;
    let tag = tag.trim().strip_prefix("<<")?.trim().trim_matches(['\'', '"']);
    let (patch, after) = rest.split_once(&format!("\n{tag}"))?;
    after.is_empty().then(|| patch.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_only_applies_a_patch_is_a_call_of_that_tool() {
        let patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch";
        let script = format!("apply_patch <<'EOF'\n{patch}\nEOF\n");
        let meant = |arguments: Value| respell("bash", &arguments.to_string().into(), &["bash", "apply_patch"]);
        let call = Some(("apply_patch".into(), json!({ "input": patch }).to_string().into()));
        assert_eq!(meant(json!({"command": script, "timeout": 5})), call);
        assert_eq!(meant(json!({"command": ["apply_patch", patch]})), call);
        assert_eq!(meant(json!({"command": script, "workdir": "web"})), None);
        assert_eq!(meant(json!({"command": script + "make"})), None);
    }

    #[test]
    fn fuzzed_calls_are_respelled_only_as_tools_that_are_offered() {
        const TOOLS: [&str; 4] = ["bash", "read", "edit", "apply_patch"];
        let samples = [
            r#"functions.Read {"file_path": "a"}"#,
            r#"shell {"command": ["apply_patch", "*** Begin Patch\n*** Delete File: a\n*** End Patch"]}"#,
            r#"bash {"command": "apply_patch <<'EOF'\n*** Begin Patch\n*** End Patch\nEOF\n"}"#,
            r#"str_replace_editor {"command": "view", "path": "a", "view_range": [1, 2]}"#,
        ];
        crystal_fuzz::text(&samples, |text| {
            let (name, arguments) = text.split_once(' ').unwrap_or_default();
            assert!(respell(name, &arguments.into(), &TOOLS).is_none_or(|(name, _)| TOOLS.contains(&&*name)));
        });
    }
}
