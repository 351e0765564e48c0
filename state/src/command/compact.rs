//! `/compact` in all its forms. Only the bare one summarises.

use super::{Done, first_word, helper, on_or_off, refuse_if_busy, remember, toggle};
use crate::Engine;
use crate::compaction::Compaction;
use crate::engine::Work;
use crate::setup::Helper;

pub fn compact(engine: &mut Engine, argument: &str) -> Done {
    let (form, rest) = first_word(argument);
    let (title, on) = match form.to_lowercase().as_str() {
        "" => {
            refuse_if_busy(engine, "compact")?;
            engine.work = Work::compaction(Compaction::now(&mut engine.cx, &mut engine.conversation), None);
            return Ok(());
        }
        "model" => return helper::model(engine, Helper::Summariser, rest),
        "thinking" => return helper::thinking(engine, Helper::Summariser, rest),
        "summary" => {
            let on = flip(&mut engine.cx.setup.settings.show_compaction_summary, rest)?;
            remember(engine, &["showCompactionSummary"], (!on).then_some(false));
            ("Showing the summary after /compact", on)
        }
        "auto" | "automatic" => {
            let on = flip(&mut engine.cx.setup.settings.show_automatic_compaction_summary, rest)?;
            remember(engine, &["showAutomaticCompactionSummary"], on.then_some(true));
            ("Showing the summary after automatic compaction", on)
        }
        "micro" => {
            refuse_if_busy(engine, "compact micro")?;
            let on = flip(&mut engine.cx.setup.settings.micro_compaction.enabled, rest)?;
            remember(engine, &["microCompaction", "enabled"], Some(on));
            ("Microcompaction", on)
        }
        _ => {
            return Err(format!(
                "/compact takes nothing, or one of model, thinking, summary, auto and micro; not `{form}`."
            ));
        }
    };
    engine.cx.note(format!("{title} is {}.", on_or_off(on)));
    Ok(())
}

fn flip(switch: &mut bool, argument: &str) -> Result<bool, String> {
    *switch = toggle(argument, *switch)?;
    Ok(*switch)
}
