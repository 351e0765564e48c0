//! Finding a tool by its name, and understanding a call of it.

use super::arguments::{conform_fields, parse_json};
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

impl Invocation {
    /// Understands a call, taking any name that is not built in for an extension's. The error is for the model.
    pub fn parse(name: &str, arguments: &str) -> Result<Self, String> {
        let parsed = parse_json(arguments).and_then(|arguments| {
            let Some(tool) = builtin(name) else {
                return ExtensionCall::new(name, arguments).map(Operation::Extension).map(Self::Operation);
            };
            let arguments = conform_fields(arguments, tool.parameters)?;
            let invocation = Self::of_builtin(tool.name, arguments).map_err(|error| error.to_string())?;
            match invocation.tool().flaw() {
                Some(flaw) => Err(flaw.into()),
                None => Ok(invocation),
            }
        });
        parsed.map_err(|problem| format!("`{name}` did not run: {problem}. Correct the call and send it again."))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::tool::spec::{Parameter, Shape};

    fn example(parameters: &[Parameter]) -> Value {
        let value = |field: &Parameter| match field.shape {
            Shape::Text => json!(field.name),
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
    fn an_error_names_what_to_correct() {
        for (name, arguments, problem) in [
            ("bash", r#"{"command": "touch ran"#, "not valid JSON"),
            ("bash", &"[".repeat(200), "recursion limit"),
            ("bash", r#"["ls"]"#, "expected a JSON object with `command`"),
            ("bash", r#"{"command": "ls", "cwd": "src"}"#, "no argument `cwd`, only `command`, `timeout`"),
            ("bash", r#"{"command": ["ls"]}"#, "`command` must be a string"),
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
        assert_eq!(names, ["read", "list", "glob", "grep", "recall", "todowrite", "question"]);
    }

    #[test]
    fn all_tools_together_leave_room_for_the_system_prompt() {
        let specs: Vec<_> = BUILTINS.iter().map(Builtin::spec).collect();
        let tokens = serde_json::to_string(&specs).unwrap().len() / 4;
        assert!(tokens <= 2_000, "{tokens} tokens");
    }
}
