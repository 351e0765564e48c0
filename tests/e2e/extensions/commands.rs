//! Commands, skills that are called as commands, and named agents.

use super::*;

fn said(mock: &Mock) -> String {
    mock.last().texts(Kind::User).concat()
}

#[test]
fn commands_and_skills_are_called_by_the_names_that_their_files_have() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    for (index, (path, name)) in [
        (".claude/commands/ship.md", "ship"),
        (".claude/commands/Git/Sync Up.MD", "git:sync-up"),
        (".claude/commands/1.speckit.plan.md", "1.speckit.plan"),
        (".crystal/commands/发布.md", "发布"),
        (".claude/commands/model.md", "my:model"),
        (".agents/skills/backend/db/migrate/SKILL.md", "migrate"),
    ]
    .into_iter()
    .enumerate()
    {
        scratch
            .write(path, &as_saved(&format!("---\ndescription: Any\n---\nStep {index}:\nmove $1 to $2."))[index % 3]);
        scratch.run_command(name, &["a b"]).exits(0);
        assert!(said(&mock).ends_with(&format!("Step {index}:\nmove a to b.")), "{name}: {}", said(&mock));
    }
    assert!(mock.last().system().contains("- migrate: Any"));
}

#[test]
fn inline_commands_are_approved_as_any_other_and_files_are_attached() {
    let mock = Mock::new(|_| Reply::text("Done."));
    let scratch = Scratch::with(&mock);
    scratch.write("notes.txt", "FROM-FILE");
    scratch.write(".claude/commands/look.md", "Has !`ls $1`, see @notes.txt");
    scratch.write(".claude/commands/make.md", "Made !`touch made && echo it`.");
    scratch.run_command("look", &["notes.txt"]).exits(0);
    assert!(said(&mock).contains("Has notes.txt, see") && said(&mock).contains("FROM-FILE"), "{}", said(&mock));

    assert_ne!(scratch.run_command("make", &[]).says("Nothing was sent").code, Some(0));
    scratch.run_command("make", &["--approval", "full", "--deny", "Bash(touch:*)"]).says("Nothing was sent");
    assert!(!scratch.exists("made") && mock.requests().len() == 1);
    scratch.run_command("make", &["--approval", "full"]).exits(0);
    assert!(scratch.exists("made") && said(&mock).ends_with("Made it."));
}

#[test]
fn a_named_agent_has_its_own_prompt_tools_and_model() {
    for saved in as_saved("---\nname: Auditor\ndescription: Audits.\ntools: Read, Grep\nmodel: haiku\n---\nYou audit.")
    {
        let mock = Mock::replying([
            Reply::call("Task", json!({"subagent_type": "auditor", "prompt": "Audit it.", "description": "x"})),
            Reply::call("edit", json!({"path": "a", "old_string": "1", "new_string": "2"})),
            Reply::text("Audited."),
            Reply::call("agent", json!({"subagent_type": "auditer", "task": "Again."})),
            Reply::text("Done."),
        ]);
        let scratch =
            Scratch::with(&mock).providers(json!({"mock": {"models": {"a-haiku": {"contextWindow": 100_000}}}}));
        scratch.write(".claude/agents/team/a.md", saved);
        scratch.task(&[]).exits(0);
        assert!(mock.request(0).system().contains("# Agents\n\n- auditor: Audits."));
        let own = mock.request(2);
        assert!(own.system().starts_with("You audit.\n") && own.results()[0].contains("There is no tool `edit`"));
        assert_eq!((&*own.model, own.tools.join(" ")), ("a-haiku", "read grep recall".into()));
        assert_results(&mock, &["Audited.", "The nearest is `auditor`"]);
    }
}
