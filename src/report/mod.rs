//! `report.html`: one file that opens offline. Templates write the text, and scripts draw charts from a block of JSON
//! as they scroll into view.

mod profile;
mod projections;
mod relations;
mod run;

use std::collections::BTreeMap;

use minijinja::Environment;
use serde_json::{Value, json};

pub use run::{Survey, run_page};

use crate::steps::profile::Profile;
use crate::{Error, ErrorKind, Result};

pub const FILE: &str = "report.html";

const TEMPLATES: [(&str, &str); 3] = [
    ("page.html", include_str!("page/page.html")),
    ("profile.html", include_str!("page/profile.html")),
    ("run.html", include_str!("page/run.html")),
];
const STYLE: &str = include_str!("page/page.css");
const SCRIPTS: &str = concat!(
    "<script>\n/*\n",
    include_str!("vendor/d3.LICENSE"),
    "*/\n",
    include_str!("vendor/d3.min.js"),
    "\n/*\n",
    include_str!("vendor/plot.LICENSE"),
    "*/\n",
    include_str!("vendor/plot.umd.min.js"),
    "\n</script>\n<script>\n\"use strict\";\n",
    include_str!("page/common.js"),
    include_str!("page/columns.js"),
    include_str!("page/relations.js"),
    include_str!("page/steps.js"),
    include_str!("page/learned.js"),
    include_str!("page/main.js"),
    "</script>\n</body>\n</html>\n",
);

/// A part of the page: what its template reads, and what its scripts do.
#[derive(Default)]
struct Section {
    text: Value,
    charts: Value,
}

/// The page of the `profile` command.
pub fn profile_page(title: &str, profile: &Profile, warnings: &[String]) -> Result<String> {
    page(title, warnings, Section::default(), vec![profile::section("", profile)])
}

fn page(title: &str, warnings: &[String], run: Section, profiles: Vec<Section>) -> Result<String> {
    let (texts, charts): (Vec<_>, Vec<_>) = profiles.into_iter().map(|one| (one.text, one.charts)).unzip();
    let context = minijinja::context! {
        title => title,
        version => env!("CARGO_PKG_VERSION"),
        warnings => for_template(json!(warnings)),
        run => for_template(run.text),
        profiles => for_template(texts.into()),
        style => minijinja::Value::from_safe_string(STYLE.to_owned()),
    };
    let render = || {
        let mut environment = Environment::new();
        environment.add_filter("grouped", grouped);
        TEMPLATES.iter().try_for_each(|(name, source)| environment.add_template(name, source))?;
        environment.get_template("page.html")?.render(context)
    };
    let text = render().map_err(|cause| Error::new(ErrorKind::Io, format!("cannot write {FILE}: {cause:#}")))?;
    // With no `<`, nothing in the data can end its element.
    let data = Value::Array(vec![run.charts, charts.into()]).to_string().replace('<', "\\u003c");
    Ok([&text, "\n<script type=\"application/json\" id=\"data\">", &data, "</script>\n", SCRIPTS].concat())
}

fn for_template(value: Value) -> minijinja::Value {
    match value {
        Value::Null => ().into(),
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.as_u64().map_or_else(|| number.as_f64().into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.into_iter().map(for_template).collect::<Vec<_>>().into(),
        Value::Object(entries) => {
            entries.into_iter().map(|(key, value)| (key, for_template(value))).collect::<BTreeMap<_, _>>().into()
        }
    }
}

/// With thousands separators.
fn grouped(count: u64) -> String {
    indicatif::HumanCount(count).to_string()
}

/// In six digits, which are plenty for a chart. NaN is null.
fn drawn(values: impl IntoIterator<Item = f64>) -> Value {
    let brief = |x: f64| match x.abs() {
        // Six digits are too few for times and serial numbers.
        1e-6..1e5 => {
            let scale = libm::exp10(5.0 - libm::log10(x.abs()).floor()).round();
            (x * scale).round() / scale
        }
        _ => x,
    };
    values.into_iter().map(brief).collect()
}
