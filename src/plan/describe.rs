//! What is known of a run before it is fitted.

use itertools::Itertools;
use serde::Serialize;

use super::{Plan, Planned};
use crate::column::{Presence, Sketch};

#[derive(Serialize)]
pub struct Description {
    pub name: String,
    pub input: Vec<Sketch>,
    pub steps: Vec<StepOutline>,
    pub passes: Vec<PassOutline>,
    pub output: Vec<Sketch>,
}

#[derive(Serialize)]
pub struct StepOutline {
    pub id: String,
    pub step: &'static str,
    /// The ids of the steps whose columns it may take; `input` stands for the input.
    pub after: Vec<String>,
    pub takes: Vec<Sketch>,
    pub makes: Vec<Sketch>,
}

/// Requests that share their scans: once per column for column steps, and for all their columns otherwise.
#[derive(Serialize)]
pub struct PassOutline {
    pub steps: Vec<String>,
    pub statistics: Vec<&'static str>,
    pub by_column: bool,
}

pub fn describe(plan: &Plan<'_>) -> Description {
    let outline = |step: &Planned<'_>| {
        let last = |sketch: &Sketch| sketch.touched_by.last().map_or("input", String::as_str).to_owned();
        let mut after = step.takes.iter().map(last).unique().collect_vec();
        after.extend(after.is_empty().then(|| "input".to_owned()));
        StepOutline {
            id: step.entry.id.clone(),
            step: step.entry.name,
            after,
            takes: step.takes.clone(),
            makes: step.makes.clone(),
        }
    };
    let pass = |stage: &[Planned<'_>]| {
        let asking = stage.iter().filter(|step| !step.setting.signature.asks.is_empty()).collect_vec();
        (!asking.is_empty()).then(|| PassOutline {
            steps: asking.iter().map(|step| step.entry.id.clone()).collect(),
            statistics: asking.iter().flat_map(|step| step.setting.signature.asks.iter().copied()).unique().collect(),
            by_column: stage[0].entry.step.by_column,
        })
    };
    Description {
        name: plan.recipe.name.clone(),
        input: plan.source.columns.iter().map(Sketch::from).collect(),
        steps: plan.steps.iter().map(outline).collect(),
        passes: plan.steps.chunk_by(|before, step| step.follows_in_lane(before)).filter_map(pass).collect(),
        output: plan.shape.columns.clone(),
    }
}

/// Some names, with a mark on those that are known only after fit.
fn list(columns: &[Sketch]) -> String {
    const SHOWN: usize = 8;
    let name =
        |sketch: &Sketch| format!("{}{}", sketch.name, if sketch.presence == Presence::Certain { "" } else { "?" });
    let more = (columns.len() > SHOWN).then(|| format!("and {} more", columns.len() - SHOWN));
    columns.iter().take(SHOWN).map(name).chain(more).join(", ")
}

impl Description {
    /// `plans` has the DataFusion plan of each pass, and then of the one that writes the output.
    pub fn text(&self, rows: usize, plans: &[String]) -> String {
        let mut lines = vec![
            format!("{}: {} of {}", self.name, crate::error::counted(rows, "row"), list(&self.input)),
            "\nSteps (? is known after fit)".to_owned(),
        ];
        for step in &self.steps {
            let kind = if step.id == step.step { String::new() } else { format!(" ({})", step.step) };
            lines.push(format!("  {}{kind}, after {}", step.id, step.after.join(", ")));
            let columns =
                [("takes", &step.takes), ("makes", &step.makes)].into_iter().filter(|(_, columns)| !columns.is_empty());
            lines.extend(columns.map(|(verb, columns)| format!("    {verb} {}", list(columns))));
        }
        lines.push("\nPasses".to_owned());
        let title = |pass: &PassOutline| {
            format!("{}{}", pass.steps.join(", "), if pass.by_column { ", a column at a time" } else { "" })
        };
        let titles = self.passes.iter().map(title).chain([format!("write {}", list(&self.output))]);
        for ((number, title), plan) in (1..).zip(titles).zip(plans) {
            lines.push(format!("  {number}. {title}"));
            lines.extend(plan.lines().map(|line| format!("     {line}")));
        }
        lines.join("\n")
    }

    pub fn mermaid(&self) -> String {
        // Entity codes keep an id from being read as Mermaid or HTML.
        let quoted = |id: &str| {
            id.chars()
                .map(|c| if c.is_alphanumeric() || c == '_' { c.into() } else { format!("#{};", c as u32) })
                .join("")
        };
        let node = |id: &String| {
            self.steps.iter().position(|step| step.id == *id).map_or("input".to_owned(), |index| format!("s{index}"))
        };
        let mut lines = vec!["flowchart TD".to_owned(), "  input[(input)]".to_owned()];
        for (index, step) in self.steps.iter().enumerate() {
            lines.push(format!("  s{index}[\"{}\"]", quoted(&step.id)));
            lines.extend(step.after.iter().map(|id| format!("  {} --> s{index}", node(id))));
        }
        let input = "input".to_owned();
        let last = self.output.iter().map(|sketch| sketch.touched_by.last().unwrap_or(&input)).unique();
        lines.extend(last.map(|id| format!("  {} --> output[(output)]", node(id))));
        lines.join("\n")
    }
}
