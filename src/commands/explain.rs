//! Where a column comes from, and what was learned on the way.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::Result;
use crate::column::find_name;
use crate::fitted::changes::{brief, some};
use crate::fitted::{Fitted, Output, Replay};
use crate::plan::StepRecord;

/// Describes one column of a run, be it an output, an input or one that was dropped, or else lists all outputs.
pub fn explain(run: &Path, column: Option<&str>) -> Result<String> {
    let fitted = Fitted::load(run)?;
    let graph = fitted.replay()?;
    let Some(column) = column else { return Ok(overview(&fitted, &graph)) };
    let outputs = fitted.outputs.iter().flat_map(|output| output.via.iter().chain([output.field.name()]));
    let studied = fitted.steps.iter().flat_map(|step| step.learned.keys());
    let known = outputs.chain(studied).map(String::as_str).unique().collect_vec();
    let name = known[find_name(column, known.iter().copied())?];

    let output = fitted.outputs.iter().find(|output| output.field.name() == name);
    let mut lines = match output {
        Some(output) => vec![
            format!("{name}: {}", nature(output)),
            format!("from the input's {}", graph.inputs_of(output).join(", ")),
        ],
        None => vec![format!("{name}: not in the output")],
    };
    let (via, on_the_way) = output.map_or((&[][..], &[][..]), |output| (&output.via, &output.steps));
    for step in &fitted.steps {
        // A step that did not touch the column may still have judged it, as `select` does.
        let touched = on_the_way.contains(&step.id);
        let names = via.iter().map(String::as_str).filter(|_| touched).chain([name]).unique();
        let facts = names.filter_map(|name| Some(format!("  {name}: {}", bare(step.learned.get(name)?)))).collect_vec();
        if touched || !facts.is_empty() {
            lines.extend([heading(step)].into_iter().chain(facts));
        }
    }
    let fed = fitted.outputs.iter().filter(|output| output.via.iter().any(|via| via == name));
    let fed = some(fed.map(|output| output.field.name()).filter(|fed| *fed != name));
    lines.extend((!fed.is_empty()).then(|| format!("feeds {fed}")));
    Ok(lines.join("\n"))
}

fn overview(fitted: &Fitted, graph: &Replay<'_>) -> String {
    let width = fitted.outputs.iter().map(|output| output.field.name().chars().count()).max().unwrap_or(0);
    let column = |output: &Output| {
        let path = [some(graph.inputs_of(output))].iter().chain(&output.steps).join(" -> ");
        format!("  {:width$}  {:30}  {path}", output.field.name(), nature(output))
    };
    let steps = fitted.steps.iter().map(|step| format!("  {}", heading(step)));
    let title = |text: &str| [format!("{text} of {}", fitted.name)].into_iter();
    title("steps").chain(steps).chain(title("columns")).chain(fitted.outputs.iter().map(column)).join("\n")
}

fn nature(output: &Output) -> String {
    format!("{} {}, {}", output.kind, json!(output.role).as_str().unwrap_or_default(), output.type_name())
}

fn heading(step: &StepRecord) -> String {
    let mut options = step.options.as_object().cloned().unwrap_or_default();
    options.shift_remove("id");
    let name = if step.id == step.step { step.id.clone() } else { format!("{} ({})", step.id, step.step) };
    if options.is_empty() { name } else { format!("{name} {}", brief(&options.into())) }
}

/// Without the braces around a mapping.
fn bare(facts: &Value) -> String {
    let entries = facts.as_object().map(|all| all.iter().map(|(key, it)| format!("{key} {}", brief(it))).join(", "));
    entries.unwrap_or_else(|| brief(facts))
}
