//! What masking changes in real repositories, and what it costs: `cargo bench -p crystal-io --bench masking -- DIR…`.

use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

use crystal_io::home::Home;
use crystal_io::tool::Toolbox;
use crystal_io::{Cancel, Secrets};
use crystal_state::id::{ArchiveId, SessionId};
use crystal_state::settings::Settings;
use crystal_state::tool::{Allowance, Execution, Invocation};
use serde_json::json;

/// The largest result that the model is sent whole, and a flood.
const SIZES: [usize; 2] = [Allowance::BYTES, 10 << 20];
/// How much a pipe brings at once.
const PIECE: usize = 64 << 10;

fn main() -> anyhow::Result<()> {
    for repository in env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        let repository = PathBuf::from(repository).canonicalize()?;
        let secrets = Secrets::default().for_tools(env::vars_os());
        let began = Instant::now();
        secrets.look_around(&repository);
        let (first_look, next_look) = (began.elapsed(), fastest(|| secrets.look_around(&repository)));

        let (mut files, mut all) = (0, String::new());
        let walk =
            ignore::WalkBuilder::new(&repository).hidden(false).filter_entry(|it| it.file_name() != ".git").build();
        for path in walk.flatten().map(ignore::DirEntry::into_path) {
            let Ok(text) = fs::read_to_string(&path) else { continue };
            for (line, masked) in text.lines().zip(secrets.mask(&text).lines()).filter(|(line, masked)| line != masked)
            {
                println!(
                    "  {}: {:.100} → {:.100}",
                    path.strip_prefix(&repository)?.display(),
                    line.trim(),
                    masked.trim()
                );
            }
            (files, all) = (files + 1, all + &text);
        }
        println!(
            "{}: {files} files, {} MB, first look {first_look:.1?}, next {next_look:.1?}",
            repository.display(),
            all.len() >> 20
        );

        for size in SIZES {
            let large = all.repeat(size.div_ceil(all.len().max(1)));
            let large = &large[..large.floor_char_boundary(size)];
            let (whole, masking) = (printing(&repository, large)?, fastest(|| mask_as_output(&secrets, large)));
            let share = 100.0 * masking.div_duration_f64(whole.saturating_sub(masking));
            println!(
                "  printing {} KiB of it takes {whole:.1?}; masking adds {masking:.1?}, or {share:.0}%",
                size >> 10
            );
        }
    }
    Ok(())
}

/// Output is masked as it comes, and what the model is sent of it is masked once more.
fn mask_as_output(secrets: &Secrets, mut text: &str) {
    black_box(secrets.mask(&text[..text.floor_char_boundary(Allowance::BYTES)]));
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE));
        black_box(secrets.mask_start(piece));
        text = rest;
    }
}

/// How long the `bash` tool takes over a command that prints `text`.
fn printing(workspace: &Path, text: &str) -> anyhow::Result<Duration> {
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join("large");
    fs::write(&file, text)?;
    let toolbox = Toolbox::new(&Home::at(scratch.path().join("home")), &Settings::default(), Secrets::default());
    let arguments = json!({ "command": format!("cat {}", file.display()) });
    let Ok(Invocation::Operation(operation)) = Invocation::parse("bash", &arguments.to_string()) else {
        anyhow::bail!("bash is no operation");
    };
    let execution = Execution {
        archive: ArchiveId { session: SessionId("bench".into()), child: None },
        root: workspace.to_owned(),
        workspace: workspace.to_owned(),
        operation,
        judged: Default::default(),
        expected: Default::default(),
        encodings: Default::default(),
        allowance: Allowance { tokens: 25_000 },
        sandboxed: false,
        bounds: Default::default(),
        timeout: None,
    };
    Ok(fastest(|| assert!(toolbox.run(&execution, &Cancel::default(), &|_| {}).success)))
}

fn fastest(mut work: impl FnMut()) -> Duration {
    let mut timed = || {
        let began = Instant::now();
        work();
        began.elapsed()
    };
    (0..15).map(|_| timed()).min().unwrap_or_default()
}
