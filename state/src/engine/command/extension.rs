//! The commands that list extensions and switch them.

use super::report;
use super::words::{on_or_off, toggle};
use crate::effect::Preference;
use crate::engine::state::{Done, Engine};
use crate::extension::{DEFAULT_PROMPT_SET, ServerStatus, Texts};
use crate::front_end::{Ask, Topic};
use crate::query;
use crate::settings::Settings;
use crate::text::{count, preview};
use crate::tokens::{Tokens, estimate};
use crate::tool::Choice;

const SUMMARY_LENGTH: usize = 100;

/// A kind of extension that can be turned off.
struct Kind {
    title: &'static str,
    key: &'static str,
    switch: fn(&mut Settings) -> &mut bool,
    /// Where one is added.
    place: &'static str,
}

const SKILLS: Kind =
    Kind { title: "Skills", key: "skills", switch: |settings| &mut settings.skills, place: "skills/NAME/SKILL.md" };
const TOOLS: Kind = Kind {
    title: "External tools",
    key: "externalTools",
    switch: |settings| &mut settings.external_tools,
    place: "tools/NAME/tools.json",
};
const MCP: Kind = Kind { title: "MCP servers", key: "mcp", switch: |settings| &mut settings.mcp, place: "mcp.json" };
const PLUGINS: Kind = Kind {
    title: "Plugins",
    key: "plugins",
    switch: |settings| &mut settings.plugins,
    place: "plugins/NAME/plugin.json",
};

impl Kind {
    fn run(&self, engine: &mut Engine, argument: &str, rows: Vec<String>) -> Done {
        let Self { title, place, .. } = self;
        let on = (self.switch)(&mut engine.shared.setup.change().settings);
        let note = match argument.to_lowercase().as_str() {
            "" if !*on => format!("{title} are off."),
            "" if rows.is_empty() => format!("{title}: none. They go in {place}, in Crystal's home or in .crystal."),
            "" => rows.join("\n"),
            "reload" => {
                engine.loader.reload();
                "Extensions are being read again.".into()
            }
            _ => {
                *on = toggle(argument, *on).map_err(|_| format!("Expected on, off or reload, not `{argument}`."))?;
                let on = *on;
                engine.save_setting(&[self.key], Some(on));
                format!("{title} are {}.", on_or_off(on))
            }
        };
        engine.shared.note(note);
        Ok(())
    }
}

fn row(name: &str, summary: &str) -> String {
    if summary.is_empty() { name.into() } else { format!("{name}: {}", preview(summary, SUMMARY_LENGTH)) }
}

pub fn tools(engine: &mut Engine, argument: &str) -> Done {
    if argument.is_empty() { report::tools(engine) } else { TOOLS.run(engine, argument, Vec::new()) }
}

pub fn skills(engine: &mut Engine, argument: &str) -> Done {
    let rows =
        engine.shared.setup.extensions.skills.iter().map(|(name, skill)| row(name, &skill.description)).collect();
    SKILLS.run(engine, argument, rows)
}

pub fn plugins(engine: &mut Engine, argument: &str) -> Done {
    let rows = engine.shared.setup.extensions.plugins.iter().map(|(name, summary)| row(name, summary)).collect();
    PLUGINS.run(engine, argument, rows)
}

pub fn agents(engine: &mut Engine, _: &str) -> Done {
    let agents = engine.shared.setup.extensions.agents.iter();
    let rows = agents.map(|(name, agent)| row(name, &agent.description)).reduce(|rows, row| rows + "\n" + &row);
    engine
        .shared
        .note(rows.unwrap_or("Agents: none. They go in agents/NAME.md, in Crystal's home or in .crystal.".into()));
    Ok(())
}

pub fn import(engine: &mut Engine, argument: &str) -> Done {
    let (workspace, words) =
        (engine.shared.setup.workspace.path.clone(), argument.split_whitespace().map(String::from));
    engine.query(query::Import { workspace, words: words.collect() }, |engine, report: String| {
        engine.shared.note(report);
        engine.loader.reload();
        Ok(())
    })
}

pub fn mcp(engine: &mut Engine, argument: &str) -> Done {
    let setup = &engine.shared.setup;
    let describe = |(name, server): (&String, &ServerStatus)| match server {
        ServerStatus::Starting => format!("{name}: starting"),
        ServerStatus::Failed(why) => format!("{name}: failed, as {why}"),
        ServerStatus::Ready { tools, .. } => {
            let tokens: Tokens = tools.iter().map(|tool| estimate(&tool.spec.declaration())).sum();
            let when = match tools.iter().any(|tool| setup.lead().prompt.on_demand.find(&tool.spec.name).is_some()) {
                _ if setup.lead().prompt.lean => ", left out of this small window",
                true => ", looked up on demand",
                false => "",
            };
            format!("{name}: {}, {tokens} tokens of schemas{when}", count(tools.len(), "tool"))
        }
    };
    let rows = setup.extensions.servers.iter().map(describe).collect();
    MCP.run(engine, argument, rows)
}

fn purposes(texts: &Texts) -> String {
    texts.keys().map(|purpose| format!("{purpose:?}")).collect::<Vec<_>>().join(", ")
}

/// Goes on with the option that `argument` names, or with none named, the one that the user picks.
fn pick(
    engine: &mut Engine,
    argument: &str,
    (topic, options, current): (Topic, Vec<Choice>, Option<usize>),
    then: fn(&mut Engine, String) -> Done,
) -> Done {
    let names: Vec<String> = options.iter().map(|option| option.label.clone()).collect();
    match names.iter().find(|name| name.eq_ignore_ascii_case(argument)) {
        _ if argument.is_empty() => engine.choose(Ask::Choice { topic, options, current }, names, then),
        Some(name) => then(engine, name.clone()),
        None => Err(format!("There is no `{argument}`. Choose from {}.", names.join(", "))),
    }
}

pub fn prompt_set(engine: &mut Engine, argument: &str) -> Done {
    let setup = &engine.shared.setup;
    let mut options = vec![Choice { label: DEFAULT_PROMPT_SET.into(), description: "The built-in prompts".into() }];
    let sets = setup.extensions.prompt_sets.iter();
    options.extend(sets.map(|(name, texts)| Choice { label: name.clone(), description: purposes(texts) }));
    let chosen = setup.settings.prompt_set.as_deref().unwrap_or(DEFAULT_PROMPT_SET);
    let current = options.iter().position(|option| option.label.eq_ignore_ascii_case(chosen));
    pick(engine, argument, (Topic::PromptSet, options, current), |engine, name| {
        engine.shared.note(format!("Prompt set: {name}."));
        let name = Some(name).filter(|name| name != DEFAULT_PROMPT_SET);
        engine.save_setting(&["promptSet"], name.clone());
        engine.shared.setup.change().settings.prompt_set = name;
        Ok(())
    })
}

pub fn prompt_attachment(engine: &mut Engine, argument: &str) -> Done {
    let setup = &engine.shared.setup;
    if !setup.settings.prompt_attachments {
        return Err("Prompt attachments are off, by --prompt-attachments or promptAttachments in config.json.".into());
    }
    let options = setup.extensions.attachments.iter().map(|(name, attachment)| Choice {
        label: name.clone(),
        description: format!("{} · {}", on_or_off(attachment.enabled), purposes(&attachment.texts)),
    });
    let options: Vec<_> = options.collect();
    if options.is_empty() {
        engine
            .shared
            .note("Prompt attachments: none. They go in prompt-attachments/NAME/, in Crystal's home or in .crystal.");
        return Ok(());
    }
    pick(engine, argument, (Topic::PromptAttachment, options, None), |Engine { shared, loader, .. }, name| {
        let attachments = &shared.setup.extensions.attachments;
        let attachment = attachments.get(&name).ok_or(format!("The attachment {name} has gone."))?;
        let (folder, enabled) = (attachment.folder.clone(), !attachment.enabled);
        shared.remember(Preference::Attachment { folder, enabled });
        shared.note(format!("The attachment {name} is {}.", on_or_off(enabled)));
        loader.reload();
        Ok(())
    })
}
