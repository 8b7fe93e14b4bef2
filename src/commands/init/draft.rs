//! A recipe's text, with a comment above each part.

use itertools::Itertools;
use serde_json::Value;

const WIDTH: usize = 100;

#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub steps: usize,
}

impl Draft {
    pub fn comment(&mut self, indent: &str, text: &str) {
        // A name with a line end in it must not end the comment.
        let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
        self.wrap(&format!("{indent}#"), &format!("{indent}#"), words);
    }

    pub fn key(&mut self, key: &str, value: &Value, why: &str) {
        self.comment("", why);
        self.wrap(&format!("{key}:"), " ", flow(value).lines());
    }

    pub fn step(&mut self, name: &str, options: Value, why: &str) {
        self.text.push_str(if self.steps == 0 { "steps:\n" } else { "" });
        self.steps += 1;
        self.comment("  ", why);
        self.wrap(&format!("  - {name}:"), "     ", flow(&options).lines());
    }

    fn wrap<'a>(&mut self, first: &str, later: &str, words: impl Iterator<Item = &'a str>) {
        let (mut line, mut is_bare) = (first.to_owned(), true);
        for word in words {
            if !std::mem::take(&mut is_bare) && line.chars().count() + word.chars().count() >= WIDTH {
                self.text += &(std::mem::replace(&mut line, later.to_owned()) + "\n");
            }
            line = line + " " + word;
        }
        if !is_bare {
            self.text += &(line + "\n");
        }
    }
}

/// YAML's flow style, with a line end wherever a line may be broken.
fn flow(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(&text.replace("${", "$${")),
        Value::Array(items) => format!("[{}]", items.iter().map(flow).join(",\n")),
        Value::Object(all) => format!("{{{}}}", all.iter().map(|(key, it)| scalar(key) + ": " + &flow(it)).join(",\n")),
        other => other.to_string(),
    }
}

/// Bare where no YAML reader could take it for anything but a string.
fn scalar(text: &str) -> String {
    let word = text.starts_with(|c: char| c.is_alphabetic() || c == '/')
        && text.chars().all(|c| c.is_alphanumeric() || "_./-".contains(c));
    let reserved = ["true", "false", "null", "yes", "no", "on", "off"].contains(&text.to_lowercase().as_str());
    if word && !reserved { text.to_owned() } else { Value::from(text).to_string() }
}
