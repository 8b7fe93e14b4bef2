//! Writes docs/steps.md from the steps' option structs and their doc comments.

use featmill::steps::{On, REGISTRY, Registration};
use itertools::Itertools;
use serde_json::Value;

use crate::contract::catch::example_steps;
use crate::generated::assert_fresh;
use crate::mill::Mill;

/// The folders under src/steps whose titles are more than their names.
const TITLES: &[(&str, &str)] = &[
    ("cleaning", "Missing values and outliers"),
    ("time", "Time and place"),
    ("learned", "Projections and learned features"),
];

const INTRODUCTION: &str = "\
<!-- Generated from the steps' doc comments by `UPDATE_GENERATED=1 cargo test generated`. -->

# Steps

Each step of a [recipe](recipes.md), with its options. The examples work on a table of crabs whose target is
`full_roe`. What a step takes and makes is given for the options in its example.
";

#[test]
fn the_generated_step_reference_is_fresh() {
    let families = REGISTRY.iter().into_group_map_by(|step| family(step));
    let titles = REGISTRY.iter().map(family).unique().collect_vec();
    let mut page = format!("{INTRODUCTION}\n| family | steps |\n|---|---|\n");
    for title in &titles {
        let links = families[title].iter().map(|step| format!("[`{0}`](#{0})", step.name)).join(", ");
        page += &format!("| {title} | {links} |\n");
    }
    let definitions = &featmill::recipe::json_schema()["definitions"];
    page += "\n## Options of every step\n\n| option | meaning |\n|---|---|\n";
    for option in ["columns", "id", "name", "keep_source", "optional"] {
        page += &format!("| `{option}` | {} |\n", cell(&definitions[option]["description"]));
    }
    for title in &titles {
        page += &format!("\n## {title}\n");
        page.extend(families[title].iter().map(|step| section(step)));
    }
    assert_fresh("docs/steps.md", &page);
}

fn family(step: &Registration) -> String {
    let folder = (step.type_name)().split("::").nth(2).unwrap();
    let titled = TITLES.iter().find(|(known, _)| *known == folder).map(|(_, title)| (*title).to_owned());
    titled.unwrap_or_else(|| folder[..1].to_uppercase() + &folder[1..])
}

fn section(step: &Registration) -> String {
    let settings = schemars::generate::SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let schema = (step.schema)(&mut settings.into_generator()).to_value();
    let manual = schema["description"].as_str().unwrap();
    let mut section = format!("\n### {}\n\n{manual}\n{}", step.name, takes_and_makes(step));
    let rows = option_rows(&schema, "");
    if !rows.is_empty() {
        section += &format!("\n| option | value | default | meaning |\n|---|---|---|---|\n{rows}");
    }
    section
}

fn takes_and_makes(step: &Registration) -> String {
    let example = example_steps(step);
    let recipe = Mill::empty().recipe(&format!("steps:\n{example}")).unwrap_or_else(|error| panic!("{error}"));
    let signature = recipe.steps.iter().rfind(|entry| entry.name == step.name).unwrap().step.signature();
    let mut facts = Vec::from_iter(match signature.on {
        On::Kinds(kinds) => Some(format!("Takes {} features by default.", kinds.iter().join(" and "))),
        On::Features => Some("Takes all features by default.".to_owned()),
        On::Everything => Some("Takes all columns by default.".to_owned()),
        On::Named => Some("Needs `columns`.".to_owned()),
        On::Nothing => None,
    });
    let (rewritten, added): (Vec<_>, Vec<_>) = signature.makes.iter().partition(|make| make.template == "{column}");
    facts.extend((!rewritten.is_empty()).then(|| "Rewrites them.".to_owned()));
    if !added.is_empty() {
        let names = added.iter().map(|make| format!("`{}`", make.template)).unique().join(", ");
        facts.push(format!("Adds {names}{}.", if signature.keeps_source { "" } else { ", and drops its sources" }));
    }
    facts.extend(signature.needs_target.then(|| "Needs a `target`.".to_owned()));
    if facts.is_empty() { String::new() } else { format!("\n{}\n", facts.join(" ")) }
}

/// The schemas of which a value has to meet one.
fn forms(schema: &Value) -> Vec<&Value> {
    match ["anyOf", "oneOf", "allOf"].iter().find_map(|keyword| schema[keyword].as_array()) {
        Some(alternatives) => alternatives.iter().flat_map(forms).collect(),
        None => vec![schema],
    }
}

/// A row for each option, and for each described option inside one.
fn option_rows(schema: &Value, prefix: &str) -> String {
    let mut rows = String::new();
    for (name, option) in schema["properties"].as_object().into_iter().flatten() {
        if option["description"].is_null() {
            continue;
        }
        let default = match &option["default"] {
            _ if schema["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into())) => {
                "required".into()
            }
            Value::Null => String::new(),
            Value::Array(none) if none.is_empty() => String::new(),
            value => literal(value),
        };
        let described = |form: &&Value| form["const"].is_string() && form["description"].is_string();
        let choices = forms(option).into_iter().flat_map(|form| [vec![form], forms(&form["items"])].concat());
        let choices = choices.filter(described).unique_by(|form| form["const"].to_string());
        let choices = choices.map(|form| format!("<br>{}: {}", literal(&form["const"]), cell(&form["description"])));
        let meaning = cell(&option["description"]) + &choices.collect::<String>();
        rows += &format!("| `{prefix}{name}` | {} | {default} | {meaning} |\n", values(option));
        rows.extend(forms(option).into_iter().map(|form| option_rows(form, &format!("{prefix}{name}."))));
    }
    rows
}

/// What an option takes, in words.
fn values(schema: &Value) -> String {
    let of_form = |form: &Value| -> Vec<String> {
        if let Some(choices) = form["enum"].as_array().cloned().or_else(|| Some(vec![form.get("const")?.clone()])) {
            return choices.iter().filter(|choice| !choice.is_null()).map(literal).collect();
        }
        if let Some(examples) = form["examples"].as_array() {
            return vec![format!("such as {}", examples.iter().map(literal).join(", "))];
        }
        let types = form["type"].as_array().cloned().unwrap_or_else(|| vec![form["type"].clone()]);
        types.iter().filter(|name| *name != "null").map(|name| of_type(name.as_str(), form)).collect()
    };
    forms(schema).into_iter().flat_map(of_form).unique().join(", ")
}

fn of_type(name: Option<&str>, form: &Value) -> String {
    match name {
        Some(number @ ("number" | "integer")) => {
            let limits =
                [("minimum", "from"), ("exclusiveMinimum", "above"), ("maximum", "to"), ("exclusiveMaximum", "below")];
            let given =
                limits.iter().filter_map(|(keyword, word)| Some(format!(" {word} {}", form[keyword].as_f64()?)));
            number.to_owned() + &given.collect::<String>()
        }
        Some("array") => format!("[{}]", values(&form["items"])),
        Some("object") => match form["properties"].as_object() {
            Some(keys) => format!("`{{{}}}`", keys.keys().join(", ")),
            None => format!("{{name: {}}}", values(&form["additionalProperties"])),
        },
        other => other.unwrap_or("value").to_owned(),
    }
}

fn literal(value: &Value) -> String {
    format!("`{}`", value.to_string().replace('"', "").replace(',', ", ").replace('|', "\\|"))
}

fn cell(description: &Value) -> String {
    description.as_str().unwrap().split_whitespace().join(" ").replace('|', "\\|")
}
