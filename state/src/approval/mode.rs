//! How much the user wants to be asked.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A column of the approval table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApprovalMode {
    #[default]
    Default,
    Edit,
    Review,
    Audit,
    Full,
}

impl ApprovalMode {
    pub const ALL: [Self; 5] = [Self::Default, Self::Edit, Self::Review, Self::Audit, Self::Full];

    pub fn name(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Edit => "edit",
            Self::Review => "review",
            Self::Audit => "audit",
            Self::Full => "full",
        }
    }

    /// One line for a picker.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Default => "Reads pass; you are asked about edits and commands",
            Self::Edit => "Reads and edits pass; you are asked about commands",
            Self::Review => "Reads and edits pass; a model reviews commands",
            Self::Audit => "Reads pass; a model reviews edits and commands",
            Self::Full => "Everything passes but privileged calls",
        }
    }
}

impl fmt::Display for ApprovalMode {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.name().fmt(formatter)
    }
}

impl FromStr for ApprovalMode {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| format!("`{name}` is not an approval mode; use {}", Self::ALL.map(Self::name).join(", ")))
    }
}
