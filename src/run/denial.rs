//! What a script's author is told of a call that nobody was there to approve.

use crystal_state::approval::Grant;
use crystal_state::front_end::{ApprovalAsk, Sandboxing};
use crystal_state::text::preview;
use crystal_state::tool::Detail;

/// Names the call, and the narrowest flags that would let it run.
pub fn note(ApprovalAsk { call, concern, sandboxing, .. }: &ApprovalAsk) -> String {
    let mut flags: Vec<String> = concern.grants.iter().map(flag_for).collect();
    flags.dedup();
    // A change outside the sandbox's folders is privileged only until its folder is added.
    let adds_a_folder = concern.grants.iter().any(|grant| matches!(grant, Grant::Folder(_)));
    let is_command = matches!(call.heading.detail, Some(Detail::Command { .. }));
    let advice = match (concern.is_privileged && !adds_a_folder, sandboxing) {
        (true, Sandboxing::Outside) => "To allow it, add --sandbox off --approval full".into(),
        (true, _) => "No approval mode allows it unasked, so do it in the chat".into(),
        (false, _) if flags.is_empty() && is_command && concern.warning.is_none() => {
            "Its text does not show what it will run, as with a variable or a shell, so no rule for its program \
             covers it. To allow it, add --approval full"
                .into()
        }
        (false, _) if flags.is_empty() => "To allow it, add --approval full".into(),
        (false, _) => format!("To allow it, add {}", flags.join(" ")),
    };
    let why = concern.warning.as_ref().map(|warning| format!(" {}.", preview(warning, 200))).unwrap_or_default();
    format!(
        "Denied, as nobody is there to approve it: {} {}.{why} {advice}",
        call.tool,
        preview(&call.heading.subject, 120)
    )
}

fn flag_for(grant: &Grant) -> String {
    let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    match grant {
        Grant::Command(name) => format!("--allow {}", quoted(&format!("Bash({name}:*)"))),
        Grant::Exact(script) => format!("--allow {}", quoted(&format!("Bash({script})"))),
        Grant::Input(_) => "--allow Bash".into(),
        Grant::Tool(name) => format!("--allow {name}"),
        Grant::Site(site) => format!("--allow {}", quoted(&format!("WebFetch(domain:{site})"))),
        Grant::Edits => "--approval edit".into(),
        Grant::Reading(folder) => format!("--allow {}", quoted(&format!("Read(/{}/**)", folder.display()))),
        Grant::Folder(folder) => format!("--add-dir {}", quoted(&folder.to_string_lossy())),
        Grant::FullApproval => "--approval full".into(),
    }
}
