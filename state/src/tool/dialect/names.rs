//! Which tool a model means by a name that was not declared.

use serde_json::{Map, Value};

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
