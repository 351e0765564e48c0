//! `crystal usage`: the tokens and the cost of all saved sessions, by day, model and workspace.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use argh::{ArgsInfo, FromArgs};
use crystal_io::home::Home;
use crystal_io::store::{Store, UsageKey};
use crystal_state::usage::Usage;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde_json::json;

use crate::printable::printable;
use crate::{cli, words};

/// Sum the tokens and the cost of all saved sessions by day, model and workspace.
#[derive(ArgsInfo, FromArgs)]
pub struct Flags {
    /// count only this many days, up to today
    #[argh(option, arg_name = "N", from_str_fn(cli::positive))]
    days: Option<u64>,
    /// what to print: default or json
    #[argh(option, default = "false", long = "format", arg_name = "FORMAT", from_str_fn(is_json))]
    json: bool,
    /// the folder of settings and sessions (default ~/.crystal)
    #[argh(option, arg_name = "DIR")]
    home: Option<PathBuf>,
}

type Sums = BTreeMap<UsageKey<Date>, Usage>;

fn is_json(word: &str) -> Result<bool, String> {
    cli::choice(word, &[("default", false), ("json", true)])
}

pub fn usage(flags: Flags) -> Result<()> {
    let (store, zone) = (Store::new(Home::locate(flags.home)?), TimeZone::system());
    let mut sums = store.usage(|time| zone.to_datetime(words::instant(time)).date())?;
    if let Some(before) = flags.days.and_then(|days| days_ago(days, &zone)) {
        sums.retain(|key, _| key.day > before);
    }
    if flags.json {
        let rows = sums.iter().map(|(UsageKey { day, model, workspace }, usage)| {
            json!({ "day": day.to_string(), "model": model.to_string(), "workspace": workspace, "usage": usage })
        });
        cli::print(&serde_json::to_string(&rows.collect::<Vec<_>>())?)?;
    } else if sums.is_empty() {
        cli::warn("No saved session has any usage to show.");
    } else {
        cli::print(&report(&sums))?;
    }
    Ok(())
}

/// `None` if that is before the calendar begins.
fn days_ago(days: u64, zone: &TimeZone) -> Option<Date> {
    zone.to_datetime(Timestamp::now()).date().checked_sub(Span::new().try_days(i64::try_from(days).ok()?).ok()?).ok()
}

fn report(sums: &Sums) -> String {
    let home = std::env::home_dir();
    let rows = [
        section("DAY", sums, |key| key.day.to_string()),
        section("MODEL", sums, |key| key.model.to_string()),
        section("WORKSPACE", sums, |key| words::path(&key.workspace, home.as_deref())),
        section("", sums, |_| "Total".into()).split_off(1),
    ];
    let mut text = words::table(&rows.join(&<[String; 5]>::default()), 1..5);
    if sums.values().any(|usage| usage.cost.is_none()) {
        text += "\nThe costs leave out models that had no price. You can give one in providers.json.";
    }
    text
}

/// A heading, and a row for each name that `name_of` gives.
fn section(title: &str, sums: &Sums, name_of: impl Fn(&UsageKey<Date>) -> String) -> Vec<[String; 5]> {
    let mut by_name = BTreeMap::<String, Usage>::new();
    sums.iter().for_each(|(key, usage)| by_name.entry(name_of(key)).or_default().add(usage));
    let rows = by_name.into_iter().map(|(name, usage)| {
        let [input, cached, output] = [usage.input, usage.cache_read, usage.output].map(words::tokens);
        [printable(&name).replace('\n', " "), input, cached, output, usage.cost.map_or("-".into(), words::cost)]
    });
    [[title, "INPUT", "CACHED", "OUTPUT", "COST"].map(String::from)].into_iter().chain(rows).collect()
}
