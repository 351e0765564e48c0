//! Turns the list of tools into the enums and tables that would otherwise each need a line for every tool.

macro_rules! tools {
    (
        executed { $($executed_file:ident::$Executed:ident,)* }
        served_by_the_engine { $($served_file:ident::$Served:ident,)* }
    ) => {
        $(pub mod $executed_file;)*
        $(pub mod $served_file;)*

        pub(crate) const BUILTINS: &[Builtin] = &[$($executed_file::BUILTIN,)* $($served_file::BUILTIN,)*];

        /// A call whose arguments have been understood.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Invocation {
            Operation(Operation),
            $($Served($served_file::$Served),)*
        }

        /// An understood call that is carried out outside the engine.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum Operation {
            $($Executed($executed_file::$Executed),)*
            Extension(ExtensionCall),
        }

        impl Invocation {
            /// A call of one of the [`BUILTINS`], whose `arguments` conform to its parameters.
            pub(super) fn of_builtin(name: &str, arguments: Value) -> serde_json::Result<Self> {
                $(if name == $executed_file::BUILTIN.name {
                    return Ok(Self::Operation(Operation::$Executed(serde_json::from_value(arguments)?)));
                })*
                $(if name == $served_file::BUILTIN.name {
                    return Ok(Self::$Served(serde_json::from_value(arguments)?));
                })*
                unreachable!("`{name}` is not a built-in tool")
            }

            pub fn tool(&self) -> &dyn Tool {
                match self {
                    $(Self::Operation(Operation::$Executed(tool)) => tool,)*
                    Self::Operation(Operation::Extension(tool)) => tool,
                    $(Self::$Served(tool) => tool,)*
                }
            }

            /// The name of the tool that is really called.
            pub fn name(&self) -> &str {
                match self {
                    $(Self::Operation(Operation::$Executed(_)) => $executed_file::BUILTIN.name,)*
                    Self::Operation(Operation::Extension(call)) => &call.name,
                    $(Self::$Served(_) => $served_file::BUILTIN.name,)*
                }
            }

            /// The arguments as they were understood.
            pub fn arguments(&self) -> Value {
                match self {
                    $(Self::Operation(Operation::$Executed(tool)) => json!(tool),)*
                    Self::Operation(Operation::Extension(call)) => call.arguments.clone(),
                    $(Self::$Served(tool) => json!(tool),)*
                }
            }
        }
    };
}

pub(super) use tools;
