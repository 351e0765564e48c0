//! The arguments of other agents' tools: those that only have another name, those that need rewriting, and those
//! that can be dropped.

use serde_json::{Map, Value};

use super::{bare, listed};

type Fields = Map<String, Value>;

/// Each of Crystal's parameters, with the [bare] names that it has elsewhere.
const PARAMETERS: &[(&str, &str)] = &[
    ("path", "filepath file filename absolutepath targetfile dirpath directory dir targetdirectory"),
    ("content", "contents filetext text step description"),
    ("old_string", "oldstr oldtext old"),
    ("new_string", "newstr newtext new"),
    ("replace_all", "allowmultiple"),
    ("offset", "startline"),
    ("pattern", "query regex globpattern"),
    ("glob", "include includepattern filepattern"),
    ("context", "c contextlines"),
    ("command", "cmd script"),
    ("background", "runinbackground isbackground"),
    ("unsandboxed", "dangerouslydisablesandbox withescalatedpermissions"),
    ("tty", "pty"),
    ("id", "jobid job bashid shellid taskid sessionid"),
    ("wait", "timeout"),
    ("input", "chars stdin patch patchtext"),
    ("todos", "plan"),
    ("multiple", "multiselect"),
    ("task", "prompt message"),
    ("name", "skill"),
];

/// For each tool, the [bare] names of arguments that change at most how much its result shows, or how that looks.
const HARMLESS: &[(&str, &str)] = &[
    ("grep", "n headlimit limit maxresults linenumbers"),
    ("glob", "limit"),
    ("list", "limit ignore depth recursive"),
    ("read", "shouldreadentirefile"),
    ("edit", "instruction"),
    ("bash", "login maxoutputtokens yieldtimems prefixrule requiresapproval securityrisk"),
    ("look", "login maxoutputtokens yieldtimems timeout timeoutms"),
    ("job", "maxoutputtokens yieldtimems filter"),
    ("fetch", "prompt format timeout maxlength"),
    ("todowrite", "activeform id priority"),
    ("question", "header id"),
];
/// The [bare] names of arguments, each with the value that only asks for what Crystal does anyway.
const USUAL: &[(&str, &str)] = &[
    ("expectedreplacements", "1"),
    ("isinput", "false"),
    ("merge", "false"),
    ("multiline", "false"),
    ("respectgitignore", "true"),
    ("sandboxpermissions", "use_default"),
    ("shell", "bash /bin/bash"),
];
/// Those that only say why a call is made, whatever its tool.
const LABELS: [&str; 5] = ["description", "explanation", "justification", "reason", "title"];

pub(in crate::tool) fn other_names_of(parameter: &str) -> impl Iterator<Item = &'static str> + use<> {
    listed(PARAMETERS, parameter)
}

pub(in crate::tool) fn is_harmless(tool: &str, argument: &str) -> bool {
    let argument = bare(argument);
    LABELS.into_iter().chain(listed(HARMLESS, tool)).any(|harmless| harmless == argument)
}

/// Rewrites the arguments that `tool` expresses in another way. What it cannot rewrite stays, and is then refused.
pub(in crate::tool) fn translate(tool: &str, fields: &mut Fields, remarks: &mut Vec<String>) {
    fields.retain(|name, value| {
        let value = text(value).unwrap_or_else(|| value.to_string());
        !listed(USUAL, &bare(name)).any(|usual| usual.eq_ignore_ascii_case(&value))
    });
    match tool {
        "read" => line_range(fields),
        "grep" => search_options(fields),
        "bash" | "look" => {
            command_line(fields);
            if take(fields, "sandboxpermissions", |asked| (asked == "require_escalated").then_some(())).is_some() {
                fields.insert("unsandboxed".into(), true.into());
            }
            timeout(fields, "timeout", remarks);
        }
        "job" => {
            // "Wait" with no limit of its own.
            const LONG_WAIT: u64 = 300;
            keys(fields);
            let switch = take(fields, "wait", switch).or(take(fields, "block", switch));
            timeout(fields, "timeout", remarks);
            timeout(fields, "wait", remarks);
            if switch == Some(true) && !fields.contains_key("timeout") {
                fields.entry("wait").or_insert(LONG_WAIT.into());
            }
        }
        "todowrite" => {
            if let Some(Value::Array(todos)) = fields.get_mut("todos") {
                todos.retain(|todo| todo["status"] != "cancelled");
            }
        }
        _ => {}
    }
}

/// Turns what stands for Enter alone or for a control key into that key.
fn keys(fields: &mut Fields) {
    // A model that must fill every field sends an empty `input` with each call, and means nothing by it.
    let fills_every_field = fields.contains_key("stop");
    let Some(Value::String(input)) = fields.get_mut("input") else { return };
    let key = match input.as_str() {
        "" if !fills_every_field => '\n',
        r"\u0003" | r"\x03" | "^C" => '\u{3}',
        r"\u0004" | r"\x04" | "^D" => '\u{4}',
        _ => return,
    };
    *input = key.into();
}

/// Removes the first argument that has one of these bare `names` and a value that `read` understands.
fn take<T>(fields: &mut Fields, names: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
    let mut named = fields.iter().filter(|(key, _)| names.split(' ').any(|name| name == bare(key)));
    let (key, value) = named.find_map(|(key, value)| Some((key.clone(), read(value)?)))?;
    fields.shift_remove(&key);
    Some(value)
}

fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}

fn switch(value: &Value) -> Option<bool> {
    value.as_bool().or_else(|| value.as_str()?.to_lowercase().parse().ok())
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn line_range(fields: &mut Fields) {
    let range = take(fields, "viewrange", |range| Some((number(&range[0])?, number(&range[1]))));
    let first = range.map(|(first, _)| first).or_else(|| take(fields, "offset startline", number));
    fields.extend(first.map(|first| ("offset".into(), first.into())));
    if let Some(last) = range.and_then(|(_, last)| last).or_else(|| take(fields, "endline", number)) {
        fields.insert("limit".into(), (last.saturating_sub(first.unwrap_or(1).max(1)) + 1).into());
    }
}

fn search_options(fields: &mut Fields) {
    let around = ["a", "b", "c context"].map(|names| take(fields, names, number));
    fields.extend(around.into_iter().max().flatten().map(|lines| ("context".into(), lines.into())));
    if take(fields, "outputmode", text).is_some_and(|mode| mode != "content") {
        fields.insert("files_only".into(), true.into());
    }
    let list = |globs: &Value| globs.as_array()?.iter().map(text).collect::<Option<Vec<_>>>();
    let globs = take(fields, "glob include", list).filter(|globs| !globs.is_empty());
    fields.extend(globs.map(|globs| ("glob".into(), globs.join(",").into())));

    let is_literal = take(fields, "literal fixedstrings", switch) == Some(true);
    let ignores_case = take(fields, "i ignorecase caseinsensitive", switch) == Some(true)
        || take(fields, "casesensitive", switch) == Some(false);
    if let Some(pattern) = take(fields, "pattern query regex", text) {
        let pattern = if is_literal { regex_syntax::escape(&pattern) } else { pattern };
        fields.insert("pattern".into(), if ignores_case { format!("(?i){pattern}") } else { pattern }.into());
    }
    if !fields.contains_key("glob")
        && let Some(kind) = take(fields, "type", |kind| endings_of(kind.as_str()?))
    {
        fields.insert("glob".into(), format!("*.{kind}").into());
    }
}

/// The endings of the files of one of ripgrep's common types.
fn endings_of(kind: &str) -> Option<String> {
    let endings = match kind {
        "c" => "{c,h}",
        "cpp" => "{cpp,cc,cxx,h,hh,hpp}",
        "cs" | "css" | "go" | "html" | "java" | "json" | "php" | "sh" | "sql" | "swift" | "toml" | "tsx" | "xml" => {
            kind
        }
        "js" => "{js,jsx,cjs,mjs,vue}",
        "md" | "markdown" => "{md,markdown,mdx}",
        "py" | "python" => "{py,pyi}",
        "ruby" => "rb",
        "rust" => "rs",
        "ts" | "typescript" => "{ts,tsx,cts,mts}",
        "yaml" => "{yaml,yml}",
        _ => return None,
    };
    Some(endings.into())
}

/// Turns a list of words into a script, and a folder to run it in into a `cd`.
fn command_line(fields: &mut Fields) {
    let script = |command: &Value| {
        let Some(words) = command.as_array() else { return text(command) };
        match words.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?[..] {
            ["bash" | "sh", "-c" | "-lc", script] => Some(script.to_owned()),
            ref words => shlex::try_join(words.iter().copied()).ok(),
        }
    };
    let Some(mut script) = take(fields, "command cmd", script) else { return };
    let folder = take(fields, "workdir cwd directory dirpath workingdirectory", |folder| match folder.as_str()? {
        "" | "." => Some(None),
        // Quoted, a tilde would no longer mean the home folder.
        folder if folder.starts_with(['~', '-']) => None,
        folder => Some(Some(shlex::try_quote(folder).ok()?.into_owned())),
    });
    if let Some(folder) = folder.flatten() {
        let is_one_chain =
            !script.replace("&&", "").replace(">&", "").contains([';', '\n', '&']) && !script.contains("||");
        script =
            if is_one_chain { format!("cd {folder} && {script}") } else { format!("cd {folder} && (\n{script}\n)") };
    }
    fields.insert("command".into(), script.into());
}

/// Other agents count in milliseconds. Nobody means whole thousands of seconds, more than a day, or hours that
/// are not round.
fn timeout(fields: &mut Fields, name: &str, remarks: &mut Vec<String>) {
    const DAY: u64 = 86_400;
    const HOUR: u64 = 3_600;
    let is_odd_as_seconds = |count: &u64| match *count {
        1..=HOUR => count.is_multiple_of(1_000),
        _ => *count > DAY || !count.is_multiple_of(HOUR / 2) || (*count > 0 && count.is_multiple_of(1_000)),
    };
    let looks_like_milliseconds = |value: &Value| number(value).filter(is_odd_as_seconds);
    if let Some(seconds) = take(fields, name, |value| value.as_f64().filter(|seconds| seconds.fract() > 0.0)) {
        fields.insert(name.into(), (seconds.ceil() as u64).into());
    }
    if let Some(milliseconds) = take(fields, name, looks_like_milliseconds) {
        let seconds = milliseconds.div_ceil(1_000);
        remarks.push(format!("`{name}` is in seconds, so {milliseconds} was taken for milliseconds: {seconds} s."));
        fields.insert(name.into(), seconds.into());
    } else if let Some(milliseconds) = take(fields, &format!("{name}ms"), number) {
        fields.insert(name.into(), milliseconds.div_ceil(1_000).into());
    }
}
