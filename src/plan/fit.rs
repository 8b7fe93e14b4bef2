//! Fits the steps in order. In a run of column steps each column goes its own way, and waits for no other.

use std::sync::Arc;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::edits::{self, Place, Placed};
use super::picker::Picker;
use super::{Plan, Planned, split};
use crate::column::{Column, RowSets, Table};
use crate::graph::{Node, ops};
use crate::io::input::Reading;
use crate::stats::Stats;
use crate::steps::{Check, Edit, Fit, Journal, Shared, SplitKeys, Watch};
use crate::{Error, Result};

/// A step and what it learned, for people.
#[derive(Clone, Serialize, Deserialize)]
pub struct StepRecord {
    pub id: String,
    pub step: String,
    pub options: Value,
    /// How many columns the table had after it.
    pub columns: usize,
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub learned: IndexMap<String, Value>,
}

/// What a step did to the table.
pub struct Effect {
    /// The columns that it learned from.
    pub studied: Vec<String>,
    pub edits: Vec<Edit>,
    /// Boolean: the rows that it kept.
    pub keeps: Vec<Node>,
}

/// The outcome of a fit.
#[derive(Default)]
pub struct Fitting {
    pub table: Table,
    pub steps: Vec<StepRecord>,
    /// One for each step.
    pub effects: Vec<Effect>,
    /// The rows that were left after each step.
    pub rows_after: Vec<RowSets>,
    /// By folder: the conditions that send a row there, and its columns unless they are the output's.
    pub exports: IndexMap<&'static str, (Vec<Node>, Option<Vec<Column>>)>,
    pub watches: Vec<Watch>,
    pub checks_at_apply: Vec<Check>,
    /// How each side table was read.
    pub side_readings: IndexMap<String, Reading>,
    pub warnings: Vec<String>,
    /// Each step's lines for the terminal.
    pub notes: Vec<Vec<String>>,
    /// The entries of the run folder's JSON files, by file stem.
    pub reports: IndexMap<&'static str, Vec<Value>>,
    /// By the id of their step.
    pub profiles: Vec<(String, crate::steps::profile::Profile)>,
    /// The columns that each step added, whether or not they reach the output.
    pub added: Vec<Vec<Column>>,
    pub target: Option<crate::steps::Target>,
}

/// What one step did to the columns of one lane.
#[derive(Default)]
struct Trace {
    /// Each fit's first column, with its place in the step's order.
    fits: Vec<(Place, Result<Journal>)>,
    taken: Vec<String>,
    /// The lane's columns afterwards.
    names: Vec<String>,
}

impl Plan<'_> {
    pub async fn fit(self, stats: &Stats) -> Result<Fitting> {
        let Self { recipe, source, source_journal, target, tables, steps, .. } = self;
        let side_readings = tables.iter().map(|(name, side)| (name.clone(), side.dataset.reading())).collect();
        let inputs = source.columns.iter().map(|column| column.name.clone()).collect();
        let mut shared = Shared { seed: recipe.seed, target, inputs, split: SplitKeys::default(), tables };
        let mut fitting =
            Fitting { table: source.clone(), watches: source_journal.watches, side_readings, ..Fitting::default() };
        let first_learner = steps.iter().position(|step| step.setting.signature.learns).unwrap_or(steps.len());
        let mut windows = Vec::new();
        for (part, steps) in [&steps[..first_learner], &steps[first_learner..]].into_iter().enumerate() {
            if part == 1 {
                shared.split = split::bind(recipe, &mut fitting.table, &source, shared.target.as_ref(), stats).await?;
            }
            for stage in steps.chunk_by(|before, step| step.follows_in_lane(before)) {
                if let Some(step) = stage.iter().find(|step| step.setting.signature.learns)
                    && stats.over(fitting.table.rows.training()).count().await? == 0
                {
                    return Err(step.blame(Error::data("there are no training rows to learn from")));
                }
                let (columns, traces) = fit_stage(stage, &fitting.table, &shared, stats).await;
                for (step, trace) in stage.iter().zip(traces) {
                    let width = trace.names.len();
                    let studied = if step.setting.signature.learns { trace.taken.clone() } else { Vec::new() };
                    let mut journal = step.judge(trace, &fitting.table).map_err(|error| step.blame(error))?;
                    let judged = Check::judge_all(&journal.checks_now, stats).await;
                    journal.warnings.extend(judged.map_err(|error| step.entry.at.locate(error))?);
                    windows.extend(journal.target_windows.drain(..).map(|window| (step, window)));
                    let keeps = journal.row_edits.iter().map(|edit| edit.keep.clone()).collect();
                    fitting.effects.push(Effect { studied, edits: std::mem::take(&mut journal.edits), keeps });
                    fitting.record(step, journal, width);
                }
                fitting.table.columns = columns;
            }
        }
        for (step, window) in windows.iter().filter(|_| recipe.split.is_some()) {
            split::check_window(window, &shared.split).map_err(|error| step.blame(error))?;
        }
        // Steps before the split was bound could not know the sides.
        let held_out = &fitting.table.rows.held_out;
        let row_sets = fitting.watches.iter_mut().map(|watch| &mut watch.rows).chain(&mut fitting.rows_after);
        row_sets.for_each(|rows| rows.held_out.clone_from(held_out));
        Ok(Fitting { target: shared.target, ..fitting })
    }
}

/// Fits one table step, or a run of column steps in a lane per column. Returns the columns, and each step's trace.
async fn fit_stage(stage: &[Planned<'_>], table: &Table, shared: &Shared, stats: &Stats) -> (Vec<Column>, Vec<Trace>) {
    let placed =
        table.columns.iter().cloned().enumerate().map(|(index, column)| Placed { place: vec![0, index], column });
    let all: Vec<Placed> = placed.collect();
    let selected: Vec<Column> = stage[0].take(&all).into_iter().map(|placed| placed.column).collect();
    let lanes = if stage[0].entry.step.by_column { all.into_iter().map(|one| vec![one]).collect() } else { vec![all] };
    let rows_alone = Table { columns: Vec::new(), rows: table.rows.clone() };

    let run_lane = async |mut lane: Vec<Placed>| {
        let mut traces = Vec::new();
        for (index, step) in stage.iter().enumerate() {
            let (table, selected) = if index == 0 { (table, &selected[..]) } else { (&rows_alone, &[][..]) };
            let trace =
                step.fit_lane(index + 1, &mut lane, || Fit::new(stats, shared, &step.setting, table, selected)).await;
            let failed = trace.fits.iter().any(|(_, journal)| journal.is_err());
            traces.push(trace);
            if failed {
                break;
            }
        }
        (lane, traces)
    };
    let done: Vec<_> = lanes.into_iter().map(run_lane).collect::<FuturesOrdered<_>>().collect().await;

    let (mut columns, mut traces) = (Vec::new(), stage.iter().map(|_| Trace::default()).collect::<Vec<_>>());
    for (lane, lane_traces) in done {
        columns.extend(lane);
        for (whole, part) in traces.iter_mut().zip(lane_traces) {
            whole.fits.extend(part.fits);
            whole.taken.extend(part.taken);
            whole.names.extend(part.names);
        }
    }
    columns.sort_by(|a, b| a.place.cmp(&b.place));
    (columns.into_iter().map(|placed| placed.column).collect(), traces)
}

impl Planned<'_> {
    pub(super) fn follows_in_lane(&self, before: &Self) -> bool {
        let signature = &self.setting.signature;
        let waits = signature.needs_table || !signature.reads.is_empty() || before.setting.signature.removes_rows;
        before.entry.step.by_column && self.entry.step.by_column && !waits
    }

    /// The columns that it takes, in its own order, which their places now give.
    fn take(&self, columns: &[Placed]) -> Vec<Placed> {
        let ranked = |Placed { place, column }: &Placed| {
            Some(Placed { place: [&[self.picker.rank(column)?], &place[..]].concat(), column: column.clone() })
        };
        let mut taken: Vec<_> = columns.iter().filter_map(ranked).collect();
        taken.sort_by(|a, b| a.place.cmp(&b.place));
        taken
    }

    /// `position` is its own in the stage, from 1.
    async fn fit_lane<'a>(&self, position: usize, lane: &mut Vec<Placed>, new_fit: impl Fn() -> Fit<'a>) -> Trace {
        let (places, taken): (Vec<_>, Vec<_>) = self.take(lane).into_iter().map(|one| (one.place, one.column)).unzip();
        let groups: Vec<(Place, &[Column])> = match &self.picker {
            _ if self.entry.step.by_column => places.into_iter().zip(taken.chunks(1)).collect(),
            Picker::Names(names) if names.len() > taken.len() => Vec::new(),
            Picker::Nothing => vec![(Place::new(), &[])],
            _ => (!taken.is_empty()).then(|| (Place::new(), &taken[..])).into_iter().collect(),
        };
        let fit_group = async |columns: &[Column]| {
            edits::check_width(&self.entry.step, columns.len())?;
            let fit = new_fit();
            self.entry.step.fit(columns, &fit).await?;
            let (memory, journal) = (Arc::clone(&fit.stats.resources().memory), fit.into_journal());
            Node::hold_tables(journal.added.iter().map(|column| &column.node), &memory).map(|()| journal)
        };
        let journals = futures::future::join_all(groups.iter().map(|(_, columns)| fit_group(columns))).await;

        let mut trace = Trace { taken: taken.iter().map(|column| column.name.clone()).collect(), ..Trace::default() };
        for ((place, columns), journal) in groups.into_iter().zip(journals) {
            let unwanted = if self.setting.keep_source { &[] } else { columns };
            let journal = journal.and_then(|journal| {
                edits::apply(lane, journal.edits.clone(), unwanted, &[&[position], &place[..]].concat())?;
                Ok(journal)
            });
            let named = |error: Error| {
                if self.entry.step.by_column { error.context(format!("`{}`", columns[0].name)) } else { error }
            };
            trace.fits.push((place, journal.map_err(named)));
        }
        trace.names = lane.iter().map(|placed| placed.column.name.clone()).collect();
        trace
    }

    /// The checks that need all lanes. Returns the step's whole journal.
    fn judge(&self, mut trace: Trace, before: &Table) -> Result<Journal> {
        if let Picker::Names(names) = &self.picker
            && names.len() > trace.taken.len()
            && let Some((name, rank)) =
                names.iter().filter(|(name, _)| !trace.taken.contains(name)).min_by_key(|(_, rank)| **rank)
        {
            let hint = match before.find(name) {
                Ok(column) if column.name == *name => "; an earlier step dropped it".to_owned(),
                _ => crate::error::nearest(name, &trace.names),
            };
            return Err(Error::recipe(format!("there is no column `{name}`{hint}"))
                .in_option(rank)
                .in_option("columns"));
        }
        if trace.fits.is_empty() && !self.entry.optional {
            return Err(self.picker.found_nothing(self.setting.signature.instead));
        }
        trace.fits.sort_by(|a, b| a.0.cmp(&b.0));
        let mut whole = Journal::default();
        for (_, journal) in trace.fits {
            whole.append(journal?);
        }
        edits::check_names(trace.names.iter())?;
        Ok(whole)
    }
}

impl Fitting {
    fn record(&mut self, step: &Planned<'_>, journal: Journal, columns: usize) {
        let rows = &mut self.table.rows;
        for (rows, only_if_everywhere) in [(&mut rows.kept_in_training, false), (&mut rows.kept_elsewhere, true)] {
            let edits = journal.row_edits.iter().filter(|edit| edit.everywhere || !only_if_everywhere);
            let conditions: Vec<Node> = edits.map(|edit| edit.keep.clone()).collect();
            if !conditions.is_empty() {
                *rows = rows.and(&ops::all_of(conditions));
            }
        }
        for export in journal.exports {
            let first = || (Vec::new(), (!export.as_output).then(|| self.table.columns.clone()));
            self.exports.entry(export.folder).or_insert_with(first).0.push(export.rows);
        }
        for (stem, entry) in journal.reports {
            self.reports.entry(stem).or_default().push(entry);
        }
        self.profiles.extend(journal.profiles.into_iter().map(|profile| (step.entry.id.clone(), profile)));
        self.added.push(journal.added);
        self.notes.push(journal.notes);
        self.watches.extend(journal.watches);
        self.checks_at_apply.extend(journal.checks_at_apply);
        self.warnings.extend(journal.warnings);
        self.rows_after.push(self.table.rows.clone());
        let (id, options, learned) =
            (step.entry.id.clone(), step.entry.options.clone(), journal.learned.into_iter().collect());
        self.steps.push(StepRecord { id, step: step.entry.name.to_owned(), options, columns, learned });
    }
}
