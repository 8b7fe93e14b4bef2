//! Says in words how two JSON values differ.

use std::collections::HashSet;
use std::fmt::Display;

use itertools::Itertools;
use serde_json::Value;

const MOST_LISTED: usize = 10;
const MOST_CHARACTERS: usize = 200;

/// The first few items, and how many more there are.
pub fn some<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let listed = items.by_ref().take(MOST_LISTED).join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

/// A value in one short line, with floats to six digits.
pub fn brief(value: &Value) -> String {
    match value {
        Value::Null => "none".to_owned(),
        Value::Number(number) if let Some(x) = number.as_f64().filter(|_| number.is_f64()) => {
            let rounded: f64 = format!("{x:.5e}").parse().unwrap_or(x);
            format!("{rounded:?}").trim_end_matches(".0").to_owned()
        }
        Value::Array(items) => format!("[{}]", some(items.iter().map(brief))),
        Value::Object(entries) => {
            format!("{{{}}}", some(entries.iter().map(|(key, it)| format!("{key}: {}", brief(it)))))
        }
        Value::String(text) if text.chars().nth(MOST_CHARACTERS).is_some() => {
            format!("{}...", Value::from(text.chars().take(MOST_CHARACTERS).collect::<String>()))
        }
        other => other.to_string(),
    }
}

/// A line for each thing that moved, starting with `path` and the keys that lead to it.
pub fn changes(path: &str, before: &Value, after: &Value) -> Vec<String> {
    let below = |key: &dyn Display| format!("{path} {key}").trim_start().to_owned();
    let change = match (before, after) {
        _ if before == after => return Vec::new(),
        (Value::Object(old), Value::Object(new)) => {
            let keys = old.keys().chain(new.keys()).unique();
            return keys.flat_map(|key| changes(&below(key), &before[key], &after[key])).collect();
        }
        (Value::Array(old), Value::Array(new)) if old.iter().chain(new).all(Value::is_string) => {
            membership(old, new).unwrap_or_else(|| format!("reordered, {}", arrow(before, after)))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() && brief(before) == brief(after) => {
            // What moved is out of sight, so show the first such item.
            let index = old.iter().zip(new).position(|(old, new)| old != new).unwrap_or(0);
            return changes(&below(&format_args!("[{index}]")), &old[index], &new[index]);
        }
        _ => arrow(before, after),
    };
    vec![format!("{path}: {change}")]
}

/// What one list has that the other lacks, if anything.
pub fn membership(before: &[Value], after: &[Value]) -> Option<String> {
    let only = |verb: &str, these: &[Value], those: &[Value]| {
        let those: HashSet<&Value> = those.iter().collect();
        let listed = some(these.iter().filter(|item| !those.contains(item)).map(brief));
        (!listed.is_empty()).then(|| format!("{verb} {listed}"))
    };
    only("gained", after, before).into_iter().chain(only("lost", before, after)).reduce(|a, b| format!("{a}; {b}"))
}

fn arrow(before: &Value, after: &Value) -> String {
    let (old, new) = (brief(before), brief(after));
    let (old, new) = if old == new { (before.to_string(), after.to_string()) } else { (old, new) };
    match before.as_f64().zip(after.as_f64()) {
        Some((from, to)) => {
            format!("{old} -> {new} ({}{})", if to > from { "+" } else { "" }, brief(&(to - from).into()))
        }
        None => format!("{old} -> {new}"),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::changes;

    #[test]
    fn names_each_thing_that_moved_and_by_how_much() {
        let before = json!({"same": 1, "fill": 3.0, "levels": ["a", "b"], "cuts": [1.0, 2.0], "tiny": [0.5, 1.0]});
        let after = json!({"same": 1, "fill": 1.5, "levels": ["b", "c"], "cuts": [1.0], "tiny": [0.5, 1f64.next_up()]});
        let want = [
            "x fill: 3 -> 1.5 (-1.5)",
            r#"x levels: gained "c"; lost "a""#,
            "x cuts: [1, 2] -> [1]",
            "x tiny [1]: 1.0 -> 1.0000000000000002 (+2.22045e-16)",
        ];
        assert_eq!(changes("x", &before, &after), want);
    }
}
