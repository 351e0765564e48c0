//! From the arguments that a model wrote to an [`Invocation`].

use serde_json::{Map, Value, json};

use super::Invocation;
use super::spec::{Kind, Parameter, TOOLS};
use crate::conversation::Call;
use crate::text::preview;

/// Many models label their calls with this unasked. Any other stray argument may have been meant to do something.
const LABEL: &str = "description";

impl Invocation {
    /// Understands a call, taking any name that is not built in for an extension's. The error is for the model to read.
    pub fn parse(call: &Call) -> Result<Self, String> {
        let name = &*call.name;
        let tool = TOOLS.iter().find(|tool| tool.name == name);
        let invocation = call.parsed_arguments().and_then(|arguments| {
            let Some(tool) = tool else {
                let invocation = arguments.is_object().then(|| Self::Extension { name: call.name.clone(), arguments });
                return invocation.ok_or("the arguments are not a JSON object".to_owned());
            };
            let arguments = conform_fields(arguments, tool.parameters)?;
            let invocation: Self =
                serde_json::from_value(json!({name: arguments})).map_err(|error| error.to_string())?;
            invocation.flaw().map_or(Ok(invocation), |flaw| Err(flaw.to_owned()))
        });
        invocation.map_err(|problem| format!("`{name}` did not run: {problem}. Correct the call and send it again."))
    }

    /// What is wrong with arguments that have the right types.
    fn flaw(&self) -> Option<&'static str> {
        match self {
            Self::Read { path, .. } | Self::Write { path, .. } | Self::Edit { path, .. } if path.is_empty() => {
                Some("`path` is empty")
            }
            Self::Edit { old_string, .. } if old_string.is_empty() => {
                Some("`old_string` is empty; to create a file, use `write`")
            }
            Self::Edit { old_string, new_string, .. } if old_string == new_string => {
                Some("`old_string` and `new_string` are the same")
            }
            Self::Bash { command, .. } if command.trim().is_empty() => Some("`command` is empty"),
            Self::Bash { command, .. } if command.contains('\0') => Some("`command` holds a NUL character"),
            Self::Question { questions } if questions.is_empty() => Some("`questions` is empty"),
            Self::Agent { task, .. } if task.trim().is_empty() => Some("`task` is empty"),
            _ => None,
        }
    }
}

impl Call {
    /// The arguments as JSON. None at all mean `{}`.
    pub fn parsed_arguments(&self) -> Result<Value, String> {
        if self.arguments.trim().is_empty() {
            return Ok(json!({}));
        }
        serde_json::from_str(&self.arguments).map_err(|error| format!("the arguments are not valid JSON ({error})"))
    }
}

fn conform_fields(value: Value, parameters: &[Parameter]) -> Result<Value, String> {
    let names = || parameters.iter().map(|field| format!("`{}`", field.name)).collect::<Vec<_>>().join(", ");
    let Value::Object(mut given) = value else {
        return Err(format!("expected a JSON object with {}", names()));
    };
    let known = |name: &str| name == LABEL || parameters.iter().any(|field| field.name == name);
    if let Some(stray) = given.keys().find(|name| !known(name)) {
        return Err(format!("there is no argument `{}`, only {}", preview(stray, 40), names()));
    }
    let mut fields = Map::new();
    for field in parameters {
        // Models that must fill every field send null or "" for those they do not mean.
        match given.remove(field.name).filter(|value| !value.is_null() && (field.required || value != "")) {
            Some(value) => drop(fields.insert(field.name.to_owned(), conform(value, field)?)),
            None if field.required => return Err(format!("`{}` is missing", field.name)),
            None => {}
        }
    }
    Ok(fields.into())
}

fn conform(value: Value, field: &Parameter) -> Result<Value, String> {
    // Small models quote numbers, booleans and whole lists.
    let value = match (&field.kind, &value) {
        (Kind::Count | Kind::Switch | Kind::List(_), Value::String(text)) => {
            serde_json::from_str(text).unwrap_or(value)
        }
        _ => value,
    };
    let whole = value.as_f64().filter(|number| *number >= 0.0 && number.fract() == 0.0);
    let expected = match (&field.kind, value, whole) {
        (Kind::Text, value @ Value::String(_), _) | (Kind::Switch, value @ Value::Bool(_), _) => return Ok(value),
        (Kind::Count, _, Some(number)) => return Ok((number as u64).into()),
        (Kind::OneOf(values), Value::String(text), _) if values.contains(&&*text) => return Ok(text.into()),
        (Kind::List(fields), Value::Array(items), _) => {
            return items.into_iter().map(|item| conform_fields(item, fields)).collect();
        }
        (Kind::Text, ..) => "a string".to_owned(),
        (Kind::Count, ..) => "a whole number, not below 0".to_owned(),
        (Kind::Switch, ..) => "true or false".to_owned(),
        (Kind::OneOf(values), ..) => format!("one of {}", values.join(", ")),
        (Kind::List(_), ..) => "an array".to_owned(),
    };
    Err(format!("`{}` must be {expected}", field.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, arguments: &str) -> Result<Invocation, String> {
        Invocation::parse(&Call { id: "1".into(), name: name.into(), arguments: arguments.into() })
    }

    fn example(parameters: &[Parameter]) -> Value {
        let value = |field: &Parameter| match field.kind {
            Kind::Text => json!(field.name),
            Kind::Count => json!(7),
            Kind::Switch => json!(true),
            Kind::OneOf(values) => json!(values[1]),
            Kind::List(fields) => json!([example(fields)]),
        };
        parameters.iter().map(|field| (field.name, value(field))).collect()
    }

    #[test]
    fn every_declared_argument_reaches_the_invocation() {
        for tool in TOOLS {
            let arguments = example(tool.parameters);
            let invocation = parse(tool.name, &arguments.to_string()).unwrap();
            assert_eq!(serde_json::to_value(invocation).unwrap(), json!({tool.name: arguments}));
        }
    }

    #[test]
    fn harmless_slips_are_understood() {
        assert_eq!(parse("list", " "), Ok(Invocation::List { path: None }));
        assert_eq!(parse("list", r#"{"path": "", "description": "Look"}"#), Ok(Invocation::List { path: None }));
        assert_eq!(parse("job", r#"{"id": "3", "stop": "true"}"#), Ok(Invocation::Job { id: 3, stop: true }));
        assert_eq!(parse("job", r#"{"id": 3.0, "stop": null}"#), Ok(Invocation::Job { id: 3, stop: false }));
        assert_eq!(parse("todowrite", r#"{"todos": "[]"}"#), Ok(Invocation::TodoWrite { todos: Vec::new() }));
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
            let error = parse(name, arguments).unwrap_err();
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
            match Invocation::parse(&Call { id: "1".into(), name: name.into(), arguments: arguments.into() }) {
                Ok(invocation) => assert_eq!(serde_json::from_value(json!(invocation)).ok(), Some(invocation)),
                Err(problem) => assert!(problem.contains("did not run: ")),
            }
        });
    }
}
