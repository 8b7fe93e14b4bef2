//! Hive partitions: folders named `key=value`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use chrono::{Days, NaiveDate};
use itertools::Itertools;

use super::files::Found;
use super::{Literal, PartitionPick};
use crate::error::nearest;
use crate::{Error, Result};

/// The keys of the folders between `root` and `file`, and of the partition that `root` itself names. A `key=value`
/// folder further up is where the table happens to be kept, and no part of it.
pub fn keys(file: &Path, root: &Path) -> Vec<(String, Option<String>)> {
    let folders = file.ancestors().skip(1).map(|folder| (folder, key_of(folder)));
    let within = folders.take_while(|(folder, key)| key.is_some() || folder.starts_with(root) && *folder != root);
    let mut keys: Vec<_> = within.filter_map(|(_, key)| key).unique_by(|(key, _)| key.clone()).collect();
    keys.reverse();
    keys
}

fn key_of(folder: &Path) -> Option<(String, Option<String>)> {
    let (key, value) = folder.file_name()?.to_str()?.split_once('=').filter(|(key, _)| !key.is_empty())?;
    let unescape = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
    Some((unescape(key), (!matches!(value, "" | "__HIVE_DEFAULT_PARTITION__")).then(|| unescape(value))))
}

/// Keeps the files that the `partitions` option asks for. Every partition that it names must be there.
pub fn pick(mut files: Vec<Found>, picks: &BTreeMap<String, PartitionPick>) -> Result<Vec<Found>> {
    let mut asked = Vec::new();
    for (key, pick) in picks {
        let blame = |error: Error| error.in_option(key).in_option("partitions");
        if let Some(file) = files.iter().find(|file| file.partition.iter().all(|(name, _)| name != key)) {
            let known = nearest(key, file.partition.iter().map(|(name, _)| name));
            let message = format!("`partitions`: {} is in no folder named `{key}=...`{known}", file.path.display());
            return Err(blame(Error::recipe(message)));
        }
        let values = values(pick).map_err(blame)?;
        files.retain(|file| value_of(file, key).is_some_and(|value| values.contains(&value)));
        asked.push((key, values));
    }
    for (key, values) in asked {
        let present: BTreeSet<_> = files.iter().filter_map(|file| value_of(file, key)).collect();
        let absent: Vec<_> = values.difference(&present).collect();
        if !absent.is_empty() {
            let named = absent.iter().take(5).map(|value| format!("{key}={value}")).join(", ");
            let more = if absent.len() > 5 { format!(" and {} more", absent.len() - 5) } else { String::new() };
            return Err(Error::data(format!("`partitions` asks for {named}{more}, which the input lacks")));
        }
    }
    Ok(files)
}

fn values(pick: &PartitionPick) -> Result<BTreeSet<String>> {
    match pick {
        PartitionPick::Values(values) if values.as_slice().is_empty() => {
            Err(Error::recipe("`partitions` lists no value"))
        }
        PartitionPick::Values(values) => Ok(values.as_slice().iter().map(|value| plain(&value.to_string())).collect()),
        PartitionPick::Window { last, until } => window(last.get(), until),
    }
}

fn window(last: u32, until: &Literal) -> Result<BTreeSet<String>> {
    const MAX_DAYS: u32 = 100_000;
    let wrong = || Error::recipe(format!("`until` must be a date such as 2026-01-31, not `{until}`"));
    let until = date(&until.to_string()).ok_or_else(wrong)?;
    if last > MAX_DAYS {
        return Err(Error::recipe(format!("`last` is {last} days, and the limit is {MAX_DAYS}")));
    }
    Ok((0..last).filter_map(|back| until.checked_sub_days(Days::new(back.into()))).map(|day| day.to_string()).collect())
}

fn value_of(file: &Found, key: &str) -> Option<String> {
    file.partition.iter().find(|(name, _)| name == key)?.1.as_deref().map(plain)
}

/// One spelling for each value, so that 1 finds `month=01`, and 2026-01-31 finds `day=20260131`.
fn plain(value: &str) -> String {
    let number = || value.parse::<i64>().ok().map(|number| number.to_string());
    date(value).map(|day| day.to_string()).or_else(number).unwrap_or_else(|| value.to_owned())
}

fn date(text: &str) -> Option<NaiveDate> {
    NaiveDate::parse_from_str(text, if text.len() == 8 { "%Y%m%d" } else { "%Y-%m-%d" }).ok()
}
