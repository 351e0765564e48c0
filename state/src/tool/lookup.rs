//! Finding a tool by its name, and understanding a call of it.

use super::arguments::{conform, parse_json};
use super::builtin::{BUILTINS, Invocation, Operation};
use super::extension::{ExtensionCall, MCP_PREFIX};
use super::spec::{Builtin, ToolSpec};
use crate::mode::{Mode, Role};

fn builtin(name: &str) -> Option<&'static Builtin> {
    BUILTINS.iter().find(|tool| tool.name == name)
}

pub(crate) fn is_built_in(name: &str) -> bool {
    builtin(name).is_some()
}

/// The built-in tools that an agent is offered, however small its window.
pub(crate) fn offered(mode: Mode, role: Role) -> Vec<ToolSpec> {
    BUILTINS.iter().filter(|tool| tool.is_offered(mode, role)).map(Builtin::spec).collect()
}

/// What people are shown in place of a tool's name.
pub(crate) fn title(name: &str) -> String {
    if let Some(tool) = builtin(name) {
        return tool.title.into();
    }
    if let Some(server_and_tool) = name.strip_prefix(MCP_PREFIX) {
        return server_and_tool.replacen("__", " ", 1);
    }
    let mut characters = name.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// A call that has been understood, and what the model should know of how it was.
pub(crate) struct Understood {
    pub invocation: Invocation,
    pub remarks: Vec<String>,
}

impl Understood {
    /// Takes any name that is not built in for an extension's. The error is for the model.
    pub fn parse(name: &str, arguments: &str) -> Result<Self, String> {
        let mut remarks = Vec::new();
        let parsed = parse_json(arguments).and_then(|arguments| {
            let Some(tool) = builtin(name) else {
                return ExtensionCall::new(name, arguments).map(Operation::Extension).map(Invocation::Operation);
            };
            let arguments = conform(tool, arguments, &mut remarks)?;
            let invocation = Invocation::of_builtin(tool.name, arguments).map_err(|error| error.to_string())?;
            invocation.tool().flaw().map_or(Ok(invocation), Err)
        });
        match parsed {
            Ok(invocation) => Ok(Self { invocation, remarks }),
            Err(problem) => Err(format!("`{name}` did not run: {problem}. Correct the call and send it again.")),
        }
    }
}

impl Invocation {
    /// What a call asks for, or what to tell the model that made it.
    pub fn parse(name: &str, arguments: &str) -> Result<Self, String> {
        Understood::parse(name, arguments).map(|understood| understood.invocation)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::tool::spec::{Parameter, Shape};

    fn example(parameters: &[Parameter]) -> Value {
        let value = |field: &Parameter| match field.shape {
            Shape::Text if field.name == "url" => json!("https://a.test/"),
            Shape::Text if field.name == "input" => json!("*** Begin Patch\n*** Delete File: a\n*** End Patch"),
            Shape::Text | Shape::TextOrEmpty => json!(field.name),
            Shape::Count => json!(7),
            Shape::Switch => json!(true),
            Shape::OneOf(values) => json!(values[1]),
            Shape::List(fields) => json!([example(fields)]),
        };
        parameters.iter().map(|field| (field.name, value(field))).collect()
    }

    #[test]
    fn every_declared_argument_reaches_the_invocation() {
        for tool in BUILTINS {
            let arguments = example(tool.parameters);
            let invocation = Invocation::parse(tool.name, &arguments.to_string()).unwrap();
            assert_eq!((invocation.name(), invocation.arguments()), (tool.name, arguments));
        }
    }

    #[test]
    fn harmless_slips_are_understood() {
        for (name, arguments, understood) in [
            ("list", " ", json!({"path": null})),
            ("list", r#"{"path": "", "description": "Look"}"#, json!({"path": null})),
            ("job", r#"{"id": "3", "stop": "true"}"#, json!({"id": 3, "stop": true})),
            ("job", r#"{"id": 3.0, "stop": null}"#, json!({"id": 3, "stop": false})),
            ("todowrite", r#"{"todos": "[]"}"#, json!({"todos": []})),
            ("mcp_call", r#"{"name": "mcp__a__b", "arguments": "{\"c\": 1}"}"#, json!({"c": 1})),
        ] {
            assert_eq!(Invocation::parse(name, arguments).unwrap().arguments(), understood);
        }
    }

    #[test]
    fn the_arguments_of_other_agents_mean_what_they_meant_there() {
        let patch = "*** Begin Patch\n*** Delete File: a\n*** End Patch";
        for (name, theirs, ours) in [
            (
                "read",
                json!({"filePath": "a", "start_line": 3, "end_line": "7"}),
                json!({"path": "a", "offset": 3, "limit": 5}),
            ),
            ("read", json!({"PATH": "a", "view_range": [2, -1]}), json!({"path": "a", "offset": 2})),
            ("read", json!(r#"{"file_path": "a"}"#), json!({"path": "a"})),
            ("write", json!({"file_path": "a", "file_text": ""}), json!({"path": "a", "content": ""})),
            (
                "edit",
                json!({"path": "a", "oldText": "b", "newText": ""}),
                json!({"path": "a", "old_string": "b", "new_string": ""}),
            ),
            (
                "grep",
                json!({"pattern": "a.b", "-i": true, "literal": true, "-A": 2, "-B": 5, "type": "py", "output_mode": "count"}),
                json!({"pattern": r"(?i)a\.b", "context": 5, "glob": "*.{py,pyi}", "files_only": true}),
            ),
            ("grep", json!({"query": 404, "include": "*.c"}), json!({"pattern": "404", "glob": "*.c"})),
            ("bash", json!({"cmd": "make", "workdir": "a b"}), json!({"command": "cd 'a b' && make"})),
            ("bash", json!({"command": "a; b", "cwd": "c"}), json!({"command": "cd c && (\na; b\n)"})),
            (
                "bash",
                json!({"command": ["bash", "-lc", "ls *"], "timeout_ms": 1500}),
                json!({"command": "ls *", "timeout": 2}),
            ),
            (
                "bash",
                json!({"command": ["ls", "a b"], "run_in_background": "True"}),
                json!({"command": "ls 'a b'", "background": true}),
            ),
            ("bash", json!({"command": "a", "timeout": 120_000}), json!({"command": "a", "timeout": 120})),
            ("job", json!({"bash_id": "2", "block": true, "timeout": 30_000}), json!({"id": 2, "wait": 30})),
            ("job", json!({"session_id": 2, "wait": true}), json!({"id": 2, "wait": 300})),
            ("bash", json!({"command": "a", "timeout": 45_500}), json!({"command": "a", "timeout": 46})),
            ("bash", json!({"command": "a", "timeout": 0.5}), json!({"command": "a", "timeout": 1})),
            (
                "bash",
                json!({"cmd": "a", "shell": "bash", "sandbox_permissions": "use_default", "is_input": "false"}),
                json!({"command": "a"}),
            ),
            (
                "bash",
                json!({"cmd": "a", "sandbox_permissions": "require_escalated"}),
                json!({"command": "a", "unsandboxed": true}),
            ),
            ("job", json!({"id": 1, "input": ""}), json!({"id": 1, "input": "\n"})),
            ("job", json!({"id": 1, "input": "", "until": "", "stop": false}), json!({"id": 1})),
            ("job", json!({"id": 1, "chars": ""}), json!({"id": 1})),
            ("job", json!({"id": 1, "input": r"\u0003"}), json!({"id": 1, "input": "\u{3}"})),
            ("grep", json!({"pattern": "a", "glob": ["*.c", "*.h"]}), json!({"pattern": "a", "glob": "*.c,*.h"})),
            ("glob", json!({"glob_pattern": "*", "target_directory": "a"}), json!({"pattern": "*", "path": "a"})),
            (
                "todowrite",
                json!({"merge": false, "todos": [{"content": "a", "status": "cancelled"}]}),
                json!({"todos": []}),
            ),
            ("apply_patch", json!({"patchText": patch}), json!({"input": patch})),
            (
                "todowrite",
                json!({"plan": [{"step": "a", "status": "In-Progress"}]}),
                json!({"todos": [{"content": "a", "status": "in_progress"}]}),
            ),
            (
                "question",
                json!({"questions": {"question": "a", "options": ["b"], "multiSelect": true}}),
                json!({"questions": [{"question": "a", "options": [{"label": "b"}], "multiple": true}]}),
            ),
        ] {
            let ours = Invocation::parse(name, &ours.to_string()).unwrap();
            assert_eq!(Invocation::parse(name, &theirs.to_string()), Ok(ours), "{theirs}");
        }
    }

    #[test]
    fn the_model_is_told_what_was_dropped_or_taken_otherwise() {
        let remarks = |name, arguments: Value| Understood::parse(name, &arguments.to_string()).unwrap().remarks;
        assert_eq!(
            remarks("grep", json!({"pattern": "a", "-n": true, "head_limit": 5, "description": "Look"})),
            ["Ignored, as `grep` has no such argument: `-n`, `head_limit`."]
        );
        assert!(remarks("bash", json!({"command": "a", "timeout": 30_000}))[0].ends_with("milliseconds: 30 s."));
        assert!(remarks("bash", json!({"command": "a", "timeout": 7_200})).is_empty());
    }

    #[test]
    fn an_error_names_what_to_correct() {
        for (name, arguments, problem) in [
            ("bash", r#"{"command": "touch ran"#, "not valid JSON"),
            ("bash", &"[".repeat(200), "recursion limit"),
            ("bash", r#"["ls"]"#, "expected a JSON object with `command`"),
            ("bash", r#"{"command": "ls", "env": {"A": "b"}}"#, "no argument `env`, only `command`, `timeout`"),
            ("bash", r#"{"command": "ls", "shell": "fish"}"#, "no argument `shell`"),
            ("bash", r#"{"command": [1]}"#, "`command` must be a string"),
            ("write", r#"{"path": "a", "content": "b", "append": true}"#, "no argument `append`"),
            ("read", r#"{"path": "a", "file_path": "b"}"#, "no argument `file_path`"),
            ("grep", r#"{"pattern": "a", "multiline": true}"#, "no argument `multiline`"),
            ("edit", r#"{"path": "a", "old_string": "b"}"#, "`new_string` is missing"),
            ("fetch", r#"{"url": "file:///etc/passwd"}"#, "must start with http"),
            ("fetch", r#"{"url": "http://me:pw@a.test/"}"#, "a name or password"),
            ("read", "{}", "`path` is missing"),
            ("read", r#"{"path": "a", "offset": -1}"#, "`offset` must be a whole number"),
            ("todowrite", r#"{"todos": [{"content": "a", "status": "done"}]}"#, "one of pending, in_progress"),
            ("edit", r#"{"path": "a", "old_string": "", "new_string": "b"}"#, "use `write`"),
            ("extension", "[]", "not a JSON object"),
        ] {
            let error = Invocation::parse(name, arguments).unwrap_err();
            assert!(error.contains(problem), "{error}");
        }
    }

    #[test]
    fn fuzzed_calls_are_understood_or_told_what_is_wrong() {
        let samples = [
            r#"read {"path": "a", "offset": "3", "limit": 1.0, "description": ""}"#,
            r#"edit {"path": "a", "old_string": "b", "new_string": "", "replace_all": "true"}"#,
            r#"todowrite {"todos": "[{\"content\": \"a\", \"status\": \"pending\"}]"}"#,
            r#"question {"questions": [{"question": "a", "options": [{"label": "b"}], "multiple": null}]}"#,
        ];
        crystal_fuzz::text(&samples, |text| {
            let (name, arguments) = text.split_once(' ').unwrap_or_default();
            match Invocation::parse(name, arguments) {
                Ok(invocation) => assert_eq!(
                    Invocation::parse(invocation.name(), &invocation.arguments().to_string()),
                    Ok(invocation)
                ),
                Err(problem) => assert!(problem.contains("did not run: ")),
            }
        });
    }

    #[test]
    fn plan_offers_nothing_with_a_side_effect() {
        let names: Vec<_> = offered(Mode::Plan, Role::Lead).iter().map(|spec| spec.name.to_string()).collect();
        assert_eq!(names, ["read", "list", "glob", "grep", "look", "fetch", "recall", "todowrite", "question"]);
    }
}
