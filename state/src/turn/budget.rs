//! What one turn may spend. Subagents draw on the same account.

use std::fmt::Display;

use super::Stop;
use crate::front_end::Ending;
use crate::scope::{Scope, Shared};

pub fn spend_model_call(scope: &mut Scope) -> Result<(), Stop> {
    check_cost(scope.shared)?;
    spend(&mut scope.shared.account.turn.model_calls, scope.shared.setup.budgets.model_calls)
        .map_err(|limit| spent(Ending::ModelCallLimit, limit, "model calls", "--model-calls"))
}

pub fn spend_tool_call(scope: &mut Scope) -> Result<(), Stop> {
    spend(&mut scope.shared.account.turn.tool_calls, scope.shared.setup.budgets.tool_calls)
        .map_err(|limit| spent(Ending::ToolCallLimit, limit, "tool calls", "--tool-calls"))
}

/// A cost is known only after its request, so the one that passes the limit is the last.
pub fn check_cost(shared: &Shared) -> Result<(), Stop> {
    let (Some(limit), turn) = (shared.setup.budgets.cost, &shared.account.turn) else { return Ok(()) };
    match &turn.unpriced {
        Some(model) => Err(Stop::because(
            Ending::CostLimit,
            format!(
                "--max-cost cannot be kept, as {model} has no price or reports no usage. \
                 Give it a `price` in providers.json, or limit --model-calls instead."
            ),
        )),
        None if turn.usage.cost >= Some(limit) => Err(spent(Ending::CostLimit, limit, "dollars", "--max-cost")),
        None => Ok(()),
    }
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

fn spent(ending: Ending, limit: impl Display, unit: &str, flag: &str) -> Stop {
    Stop::because(
        ending,
        format!("The turn reached its budget of {unit} ({limit}). Continue the session, or raise {flag}."),
    )
}
