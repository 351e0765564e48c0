//! What one turn may spend. Subagents draw on the same account.

use super::Stop;
use crate::front_end::Ending;
use crate::scope::Scope;

pub fn spend_model_call(scope: &mut Scope) -> Result<(), Stop> {
    spend(&mut scope.shared.account.turn.model_calls, scope.shared.setup.budgets.model_calls)
        .map_err(|limit| spent(Ending::ModelCallLimit, limit, "model calls", "--model-calls"))
}

pub fn spend_tool_call(scope: &mut Scope) -> Result<(), Stop> {
    spend(&mut scope.shared.account.turn.tool_calls, scope.shared.setup.budgets.tool_calls)
        .map_err(|limit| spent(Ending::ToolCallLimit, limit, "tool calls", "--tool-calls"))
}

pub fn out_of_time(scope: &Scope) -> Stop {
    let seconds = scope.shared.setup.budgets.duration.unwrap_or_default().as_secs();
    spent(Ending::DurationLimit, seconds, "seconds", "--duration")
}

fn spend(spent: &mut u64, limit: Option<u64>) -> Result<(), u64> {
    if let Some(limit) = limit.filter(|limit| *spent >= *limit) {
        return Err(limit);
    }
    *spent += 1;
    Ok(())
}

fn spent(ending: Ending, limit: u64, unit: &str, flag: &str) -> Stop {
    Stop::because(
        ending,
        format!("The turn reached its budget of {unit} ({limit}). Continue the session, or raise {flag}."),
    )
}
