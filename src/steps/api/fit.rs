//! A step's view of the run while it fits, and its way of changing the table.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use arrow::datatypes::DataType;
use indexmap::IndexMap;
use itertools::Itertools;
use serde_json::Value;

use super::{
    Check, Edit, Export, Journal, RowEdit, Signature, Target, TargetWindow, Watch, fill_template, tick_nanoseconds,
};
use crate::arrays::is_number;
use crate::column::{Column, Kind, Role, RowSets, Table};
use crate::graph::{Definition, Node, Taint, Window, ops};
use crate::io::side::SideTable;
use crate::kernels::random::salted;
use crate::stats::Stats;
use crate::{Error, Result};

/// The columns that the `split` was made by.
#[derive(Clone, Default)]
pub struct SplitKeys {
    pub group: Option<Node>,
    pub time: Option<Node>,
}

/// What is the same for all steps.
pub struct Shared {
    pub seed: u64,
    pub target: Option<Target>,
    /// The names of the input's columns.
    pub inputs: Vec<String>,
    /// Empty until the split is bound, which is before the first step that learns.
    pub split: SplitKeys,
    /// Those that some step joins.
    pub tables: IndexMap<String, SideTable>,
}

/// One step's place in the recipe.
pub struct Setting {
    pub id: String,
    /// The id of the first earlier step that made or chose features by the target.
    pub after_supervised: Option<String>,
    pub signature: Signature,
    /// The `name` option.
    pub template: Option<String>,
    /// `columns` gave exact names.
    pub named: bool,
    pub keep_source: bool,
    /// That of the file that it was written in.
    pub folder: PathBuf,
}

pub struct Fit<'a> {
    /// Over the training rows.
    pub stats: Stats,
    pub shared: &'a Shared,
    pub setting: &'a Setting,
    /// The table before the step. A column step sees its columns only if its signature has `reads` or `needs_table`.
    pub table: &'a Table,
    /// Likewise, all the columns that the step takes.
    pub selected: &'a [Column],
    journal: RefCell<Journal>,
}

impl<'a> Fit<'a> {
    pub fn new(
        stats: &Stats,
        shared: &'a Shared,
        setting: &'a Setting,
        table: &'a Table,
        selected: &'a [Column],
    ) -> Self {
        Self { stats: stats.over(table.rows.training()), shared, setting, table, selected, journal: RefCell::default() }
    }

    pub fn into_journal(self) -> Journal {
        self.journal.into_inner()
    }

    pub fn target(&self) -> Result<&'a Target> {
        self.shared.target.as_ref().ok_or_else(|| Error::recipe("it needs a `target` in the recipe"))
    }

    /// Where a path among the step's options leads.
    pub fn path(&self, written: &Path) -> PathBuf {
        self.setting.folder.join(written)
    }

    /// A seed for one random purpose of this step.
    pub fn salt(&self, purpose: &str) -> u64 {
        salted(salted(self.shared.seed, purpose), &self.setting.id)
    }

    /// The node of a column that groups, orders or folds rows.
    pub fn key(&self, name: &str) -> Result<Node> {
        let column = self.table.find(name)?;
        if column.node.taint().any() {
            return Err(Error::recipe(format!(
                "`{name}` comes from the target, so it cannot group, order or fold rows"
            )));
        }
        Ok(column.node.clone())
    }

    /// One node for the groups that some columns form.
    pub fn group_key(&self, names: &[String]) -> Result<Node> {
        Ok(ops::group_key(names.iter().map(|name| self.key(name)).collect::<Result<_>>()?))
    }

    /// A column computed from each group's rows in time order. `window` must read values that come from the target
    /// (see [`Taint::any`]) only in rows at strictly earlier times.
    pub fn window(
        &self,
        window: impl Window,
        data_type: DataType,
        by: &[String],
        time: &str,
        values: Vec<Node>,
    ) -> Result<Node> {
        if values.iter().any(|node| node.taint().folded) {
            return Err(Error::recipe("a window over a folded encoding would show rows their own targets"));
        }
        let (time, past_targets) = (self.key(time)?, values.iter().any(|node| node.taint().any()));
        if !is_number(time.data_type()) && tick_nanoseconds(time.data_type()).is_none() {
            let message = format!("`time` must hold dates, timestamps or numbers, not {}", time.data_type());
            return Err(Error::recipe(message).in_option("time"));
        }
        let on_other_clock = |node: &Node| match (node.definition(), node.inputs()) {
            (Definition::Window(_), [_, own_time, read @ ..]) => {
                own_time.id() != time.id() && read.iter().any(|value| value.taint().any())
            }
            _ => false,
        };
        if Node::walk(&values).into_iter().any(on_other_clock) {
            let message =
                "it reads earlier targets that were ordered by another `time`, and so could show rows their own";
            return Err(Error::recipe(message).in_option("time"));
        }
        if past_targets {
            let by = by.iter().map(|name| Ok(self.key(name)?.id())).collect::<Result<_>>()?;
            self.journal.borrow_mut().target_windows.push(TargetWindow { time: time.id(), by });
        }
        let node = Node::window(window, data_type, self.group_key(by)?, time, values);
        Ok(node.with_taint(Taint { past_targets, ..Taint::default() }))
    }

    /// Fills in one of the signature's templates, or the `name` option if that replaces it.
    pub fn name(&self, template: &str, values: &[(&str, &str)]) -> String {
        let first = self.setting.signature.makes.first().is_some_and(|first| first.template == template);
        let template = self.setting.template.as_deref().filter(|_| first).unwrap_or(template);
        let value =
            |key: &str| values.iter().find(|(known, _)| *known == key).map_or("", |(_, value)| value).to_owned();
        fill_template(template, value, str::to_owned)
    }

    /// A feature that this step makes from `sources`, not yet in the table.
    pub fn made<'c>(
        &self,
        sources: impl IntoIterator<Item = &'c Column>,
        name: String,
        node: Node,
        kind: Kind,
    ) -> Column {
        let (id, sources) = (&self.setting.id, sources.into_iter().collect_vec());
        Column {
            touched_by: vec![id.clone()],
            lineage: sources.iter().flat_map(|source| &source.lineage).chain([id]).unique().cloned().collect(),
            made_from: sources.iter().map(|source| source.name.clone()).collect(),
            ..Column::new(name, node, kind)
        }
    }

    /// Appends a feature.
    pub fn add<'c>(&self, sources: impl IntoIterator<Item = &'c Column>, name: String, node: Node, kind: Kind) {
        self.edit(Edit::Add(self.made(sources, name, node, kind)));
    }

    /// Appends a feature whose template has `{column}` alone to fill in.
    pub fn derive(&self, source: &Column, template: &str, node: Node, kind: Kind) {
        self.add([source], self.name(template, &[("column", &source.name)]), node, kind);
    }

    /// Gives a column new values or, under the `name` option, appends them.
    pub fn rewrite(&self, column: &Column, node: Node, kind: Kind) {
        self.replace(column, self.remade(column, node, kind));
    }

    /// The first half of [`Self::rewrite`].
    pub fn remade(&self, column: &Column, node: Node, kind: Kind) -> Column {
        self.made([column], self.name("{column}", &[("column", &column.name)]), node, kind)
    }

    /// Its second half.
    pub fn replace(&self, column: &Column, mut new: Column) {
        if new.name != column.name {
            return self.edit(Edit::Add(new));
        }
        new.touched_by.splice(..0, column.touched_by.iter().cloned());
        new.made_from.clone_from(&column.made_from);
        self.edit(Edit::Replace(column.name.clone(), new));
    }

    pub fn drop(&self, column: &Column) {
        self.edit(Edit::Drop(column.name.clone()));
    }

    /// Follows `keep_source` for the columns that options other than `columns` name.
    pub fn drop_unless_kept<'c>(&self, sources: impl IntoIterator<Item = &'c Column>) {
        let unwanted = sources.into_iter().filter(|source| source.role == Role::Feature && !self.setting.keep_source);
        unwanted.for_each(|source| self.drop(source));
    }

    pub fn edit(&self, edit: Edit) {
        if let Edit::Add(column) = &edit {
            self.journal.borrow_mut().added.push(column.clone());
        }
        self.journal.borrow_mut().edits.push(edit);
    }

    /// Keeps the training rows where `keep` is true, and with `everywhere` the held-out and applied ones too.
    pub fn keep_rows(&self, keep: Node, everywhere: bool) {
        self.journal.borrow_mut().row_edits.push(RowEdit { keep, everywhere });
    }

    /// Writes the training rows where `rows` is true to a folder of the run.
    pub fn export(&self, folder: &'static str, rows: &Node, as_output: bool) {
        let rows = ops::all_of(self.stats.rows().0.iter().chain([rows]).cloned().collect());
        self.journal.borrow_mut().exports.push(Export { folder, rows, as_output });
    }

    /// Warns of the rows in which `node`, a map, is undefined. `problem` completes "3 values of `x` ...", and
    /// starts with are, were, have, do, lie, or a verb that suits one value too.
    pub fn warn_of_faults(&self, column: &str, node: &Node, problem: impl Into<String>) {
        self.watch(column, node, problem.into(), false);
    }

    /// Likewise, but any such row is a data error.
    pub fn refuse_faults(&self, column: &str, node: &Node, problem: impl Into<String>) {
        self.watch(column, node, problem.into(), true);
    }

    fn watch(&self, column: &str, node: &Node, problem: String, fatal: bool) {
        let (step, rows): (_, RowSets) = (self.setting.id.clone(), self.table.rows.clone());
        let watch = Watch { step, column: column.to_owned(), node: node.clone(), rows, problem, fatal };
        self.journal.borrow_mut().watches.push(watch);
    }

    /// Has checks judged before the next step, over the rows that are live on either side of the split.
    pub fn check_now(&self, checks: &[Check]) {
        let over_live_rows = |check: &Check| Check { rows: self.table.rows.live(), ..check.clone() };
        self.journal.borrow_mut().checks_now.extend(checks.iter().map(over_live_rows));
    }

    /// Stores checks for each `apply` to judge.
    pub fn check_at_apply(&self, checks: Vec<Check>) {
        self.journal.borrow_mut().checks_at_apply.extend(checks);
    }

    pub fn warn(&self, message: impl std::fmt::Display) {
        self.journal.borrow_mut().warnings.push(format!("{}: {message}", self.setting.id));
    }

    /// Adds a line under the step's own on the terminal.
    pub fn tell(&self, line: impl std::fmt::Display) {
        self.journal.borrow_mut().notes.push(line.to_string());
    }

    /// Records what was learned of a column, for people: it is stored, but `apply` does not use it. Keep it short.
    pub fn learned(&self, column: &str, facts: Value) {
        self.journal.borrow_mut().learned.push((column.to_owned(), facts));
    }

    /// Adds an entry, an object, to `STEM.json` in the run folder. `step` is put first.
    pub fn report(&self, stem: &'static str, entry: Value) {
        let mut whole = serde_json::Map::from_iter([("step".to_owned(), self.setting.id.as_str().into())]);
        whole.extend(if let Value::Object(entry) = entry { entry } else { Default::default() });
        self.journal.borrow_mut().reports.push((stem, whole.into()));
    }

    /// Puts a profile on the run's page.
    pub fn show(&self, profile: crate::steps::profile::Profile) {
        self.journal.borrow_mut().profiles.push(profile);
    }

    /// Refuses ids and the target among the columns of a step that chooses between features.
    pub fn require_features(&self, columns: &[Column]) -> Result<()> {
        match columns.iter().find(|column| column.role != Role::Feature) {
            Some(other) => Err(Error::recipe(format!("`{}` is not a feature", other.name)).in_option("columns")),
            None => Ok(()),
        }
    }
}
