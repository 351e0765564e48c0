//! `/compact` in all its forms, and `/economy`. Only a bare `/compact` summarises.

use super::helper;
use super::words::{first_word, on_or_off, toggle};
use crate::compaction::Compaction;
use crate::engine::state::{Done, Engine};
use crate::engine::work::{Work, between_turns};
use crate::helper::Helper;

pub fn compact(engine: &mut Engine, argument: &str) -> Done {
    let (form, rest) = first_word(argument);
    let (title, on) = match form.to_lowercase().as_str() {
        "" => {
            engine.refuse_if_busy("compact")?;
            engine.work =
                Work::compaction(between_turns(&mut engine.shared, &mut engine.conversation, Compaction::now), None);
            return Ok(());
        }
        "model" => return helper::model(engine, Helper::Summariser, rest),
        "thinking" => return helper::thinking(engine, Helper::Summariser, rest),
        "summary" => {
            let on = flip(&mut engine.shared.setup.change().settings.show_compaction_summary, rest)?;
            engine.save_setting(&["showCompactionSummary"], (!on).then_some(false));
            ("Showing the summary after /compact", on)
        }
        "auto" | "automatic" => {
            let on = flip(&mut engine.shared.setup.change().settings.show_automatic_compaction_summary, rest)?;
            engine.save_setting(&["showAutomaticCompactionSummary"], on.then_some(true));
            ("Showing the summary after automatic compaction", on)
        }
        "micro" => {
            engine.refuse_if_busy("compact micro")?;
            let on = flip(&mut engine.shared.setup.change().settings.micro_compaction.enabled, rest)?;
            engine.save_setting(&["microCompaction", "enabled"], Some(on));
            ("Microcompaction", on)
        }
        _ => {
            return Err(format!(
                "/compact takes nothing, or one of model, thinking, summary, auto and micro; not `{form}`."
            ));
        }
    };
    engine.shared.note(format!("{title} is {}.", on_or_off(on)));
    Ok(())
}

pub fn economy(engine: &mut Engine, argument: &str) -> Done {
    let on = flip(&mut engine.shared.setup.change().settings.economy, argument)?;
    engine.save_setting(&["economy"], on.then_some(true));
    engine.shared.note(format!("Economy is {}.", on_or_off(on)));
    Ok(())
}

fn flip(switch: &mut bool, argument: &str) -> Result<bool, String> {
    *switch = toggle(argument, *switch)?;
    Ok(*switch)
}
