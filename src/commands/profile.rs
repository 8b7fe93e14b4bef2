//! Describes a data set, with no recipe.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use serde_json::json;

use super::{Runner, Summary, manifest};
use crate::Result;
use crate::engine::Engine;
use crate::io::input::{Dataset, InputSpec};
use crate::io::publish::{Command, Publication};
use crate::plan::{Fitting, Plan};
use crate::recipe::{Recipe, TargetSpec};
use crate::report;
use crate::steps::profile::{Profile, Severity, Study};

const FINDINGS_PRINTED: usize = 8;

#[derive(Default)]
pub struct ProfileOptions {
    pub target: Option<String>,
    /// Other data, to compare column by column.
    pub against: Option<InputSpec>,
    /// Leaves out `report.html`.
    pub no_report: bool,
}

/// Profiles a data set, and publishes nothing.
pub fn examine(dataset: &Arc<Dataset>, target: Option<&str>, runner: &Runner) -> Result<Profile> {
    study(dataset, &ProfileOptions { target: target.map(str::to_owned), against: None, no_report: true }, runner)
}

fn study(dataset: &Arc<Dataset>, options: &ProfileOptions, runner: &Runner) -> Result<Profile> {
    runner.progress.begin("profiling");
    let (engine, input) = bind(dataset, options.target.as_deref(), runner)?;
    let study = Study {
        target: input.target.as_ref(),
        salt: 0,
        draws: !options.no_report,
        compares: options.against.is_some(),
    };
    engine.drive(study.profile(&input.table.columns, &engine.stats()))
}

/// An engine, and the columns as a recipe with no steps sees them.
fn bind(dataset: &Arc<Dataset>, target: Option<&str>, runner: &Runner) -> Result<(Rc<Engine>, Fitting)> {
    let mut recipe = Recipe::parse(&json!({"input": "-", "steps": []}).to_string(), "profile".as_ref(), &[])?;
    recipe.target = target.map(|column| TargetSpec { column: column.to_owned(), ..Default::default() });
    // No file was written for errors to point into.
    recipe.at = Default::default();
    // No column but the target is needed again once it is described, so the cache need hold only those in progress.
    let held = runner.resources.threads + usize::from(target.is_some());
    let engine = runner.engine(dataset, held * 9 * dataset.rows())?;
    let input = engine.drive(Plan::new(&recipe, dataset, &runner.resources)?.fit(&engine.stats()))?;
    Ok((engine, input))
}

/// How the page and the findings call a data set.
fn title(input: &InputSpec) -> String {
    let path = input.paths.first().map_or(Path::new(""), |path| path);
    path.file_name().map_or(path, Path::new).display().to_string()
}

pub fn profile(input: InputSpec, options: &ProfileOptions, output: &Path, runner: &Runner) -> Result<Summary> {
    let started = Instant::now();
    let paths: Vec<_> = options.against.iter().chain([&input]).flat_map(|input| input.paths.clone()).collect();
    let publication = Publication::begin(output, Command::Profile, &paths)?;
    let dataset = runner.open(&input)?;
    if dataset.rows() == 0 {
        return Err(crate::Error::data("there are no rows to profile"));
    }
    let (mut profile, mut warnings) = (study(&dataset, options, runner)?, dataset.warnings());
    if let Some(against) = &options.against {
        runner.progress.begin("comparing");
        let other = Arc::new(Dataset::open(against, &runner.resources)?);
        let name = Some(title(against)).filter(|name| *name != title(&input));
        let name = name.unwrap_or_else(|| against.paths[0].display().to_string());
        if other.rows() == 0 {
            return Err(crate::Error::data(format!("{name} has no rows to compare with")));
        }
        let (engine, theirs) = bind(&other, None, runner)?;
        engine.drive(profile.compare(&name, &theirs.table.columns, &engine.stats()))?;
        warnings.extend(other.warnings().iter().map(|warning| format!("{name}: {warning}")));
    }

    let mut entry = serde_json::Map::from_iter([("step".to_owned(), "profile".into())]);
    entry.extend(json!(profile).as_object_mut().map(std::mem::take).unwrap_or_default());
    let entries = json!([entry]);
    publication.write_json("profile.json", &entries)?;
    if !options.no_report {
        publication.write(report::FILE, report::profile_page(&title(&input), &profile, &warnings)?)?;
    }
    let summary = Summary {
        status: "ok",
        rows: dataset.rows() as u64,
        columns: dataset.schema().fields().len(),
        output: Some(output.display().to_string()),
        digest: format!("{:016x}", xxhash_rust::xxh3::xxh3_64(entries.to_string().as_bytes())),
        warnings,
        notes: notes(&profile),
    };
    publication.commit(manifest(runner, &dataset, &[], &summary, started))?;
    Ok(summary)
}

/// The main findings: the first of each kind before the second of any, so that one kind cannot fill the screen.
fn notes(profile: &Profile) -> Vec<String> {
    let kinds = profile.findings.chunk_by(|a, b| a.kind == b.kind);
    let mut main: Vec<_> = kinds.flat_map(|kind| kind.iter().enumerate()).enumerate().collect();
    main.sort_by_key(|(_, (turn, finding))| (finding.severity == Severity::Low, *turn));
    main.truncate(FINDINGS_PRINTED);
    main.sort_by_key(|(position, _)| *position);

    let (rows, columns, findings) = (profile.rows, profile.columns.len(), profile.findings.len());
    let mut notes = vec![format!("rows: {rows}, columns: {columns}, findings: {findings}")];
    // Names come from the data, and must not steer the terminal.
    let tame = |text: &str| text.replace(char::is_control, "\u{fffd}");
    for (_, (_, finding)) in &main {
        let severity = format!("{:?}", finding.severity).to_lowercase();
        notes.push(format!("{severity:7} {}\n{:9} {}", tame(&finding.sentence), "", tame(&finding.suggestion)));
    }
    notes.extend((findings > main.len()).then(|| format!("and {} more in profile.json", findings - main.len())));
    notes
}
