//! CSV and TSV files. They are tokenised once and staged; types are decided afterwards, from all the rows of all files.

mod builder;
mod chunks;
mod layout;
mod levels;
mod quotes;
mod rows;
mod sample;
mod scan;
mod settings;
mod shape;
mod short_number;
mod text;
mod tokeniser;
mod verdict;

use arrow::array::new_null_array;
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field};
use indexmap::IndexMap;

use self::layout::Layout;
use self::scan::{Piece, Scan, Stage};
pub use self::settings::Settings;
use self::settings::{Dialect, Plan};
use self::text::Text;
use self::verdict::Witness;
use super::files::Found;
use super::logical_type;
use super::reading::Habits;
use super::spelling::Spelling;
use super::table::{Body, Table};
use crate::io::storage;
use crate::resources::Resources;
use crate::{ErrorKind, Result};

/// Files below this size are read side by side, on one thread each.
const LARGE_FILE: u64 = 4 << 20;

struct File<'a> {
    found: &'a Found,
    layout: Layout,
    plans: Vec<Plan>,
    scan: Scan,
    /// By plan. `None` for a column without a name or values.
    outcomes: Vec<Option<(DataType, Spelling)>>,
}

/// A table for each file, and how their columns spell numbers and dates.
pub fn open(found: &[&Found], settings: &Settings, resources: &Resources) -> Result<(Vec<Table>, Habits)> {
    let stage = Stage::new(resources);
    let mut files =
        each_file(found, resources, |index, threads| File::read(found[index], settings, None, &stage, threads))?;
    let habits = decide(&mut files, settings)?;
    let files: Vec<_> = files.into_iter().map(|file| parking_lot::Mutex::new(Some(file))).collect();
    let finish = |index: usize, threads| {
        files[index].lock().take().map(|file| file.finish(settings, &stage, threads)).transpose()
    };
    Ok((each_file(found, resources, finish)?.into_iter().flatten().collect(), habits))
}

/// `work` gets a file's index, and how many threads it may use.
fn each_file<T: Send>(
    found: &[&Found],
    resources: &Resources,
    work: impl Fn(usize, usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let is_small = |index: usize| found[index].bytes < LARGE_FILE && found.len() >= resources.threads;
    let waiting = storage::side_by_side(resources, found.iter().map(|file| &*file.path));
    let small = waiting.map(found.len(), |index| is_small(index).then(|| work(index, 1)));
    let all = small.into_iter().enumerate().map(|(index, done)| {
        done.unwrap_or_else(|| work(index, resources.threads)).map_err(|error| match error.kind {
            ErrorKind::Data => error.context(found[index].path.display()),
            _ => error,
        })
    });
    all.collect()
}

fn decide(files: &mut [File], settings: &Settings) -> Result<Habits> {
    let mut columns: IndexMap<String, Vec<(usize, usize)>> = IndexMap::new();
    for (index, file) in files.iter().enumerate() {
        for (column, plan) in file.plans.iter().enumerate() {
            columns.entry(plan.name.clone()).or_default().push((index, column));
        }
    }
    let is_used = |&(index, column): &(usize, usize)| {
        let File { layout, plans, scan, .. } = &files[index];
        layout.is_named[plans[column].position] || scan.pieces[column].iter().any(|piece| !piece.data_type.is_null())
    };
    columns.retain(|_, places| settings.is_replay || places.iter().any(is_used));
    let usual_marks: Vec<_> = files.iter().map(|file| verdict::usual_mark(&file.scan.evidence)).collect();
    let mut habits = Habits::default();
    let mut errors = Vec::new();
    for (name, places) in columns {
        let witness = |&(index, column): &(usize, usize)| Witness {
            path: &files[index].found.path,
            evidence: &files[index].scan.evidence[column],
            is_comma_separated: matches!(files[index].layout.dialect.delimiter, b',' | Dialect::NO_DELIMITER),
            usual_mark: usual_marks[index],
        };
        let (first, column) = places[0];
        let verdict = match verdict::decide(
            &files[first].plans[column],
            &places.iter().map(witness).collect::<Vec<_>>(),
            settings,
        ) {
            Ok(verdict) => verdict,
            Err(error) => {
                errors.push(error);
                continue;
            }
        };
        files[first].layout.warnings.extend(verdict.warning);
        let mut spellings = verdict.spellings.into_iter();
        for (index, column) in places {
            files[index].outcomes[column] = Some((verdict.data_type.clone(), spellings.next().unwrap_or_default()));
        }
        habits.decimal_marks.extend(verdict.mark.map(|mark| (name.clone(), mark)));
        habits.date_orders.extend(verdict.order.map(|order| (name, order)));
    }
    crate::Error::all(errors.into_iter().take(10)).map(|()| habits)
}

impl<'a> File<'a> {
    fn read(
        found: &'a Found,
        settings: &Settings,
        plans: Option<Vec<Plan>>,
        stage: &Stage,
        threads: usize,
    ) -> Result<Self> {
        let mut text = Text::open(found, settings.encoding)?;
        let layout = layout::find(&mut text, settings, &found.path)?;
        let plans = plans.map_or_else(|| settings.plans(&layout), Ok)?;
        let scan = scan::scan(text, &layout, &plans, stage, threads)?;
        Ok(Self { found, layout, outcomes: vec![None; plans.len()], plans, scan })
    }

    /// Brings every piece to its column's type.
    fn finish(mut self, settings: &Settings, stage: &Stage, threads: usize) -> Result<Table> {
        self.recover_text(settings, stage, threads)?;
        let (mut fields, mut columns) = (Vec::new(), Vec::new());
        let resources = Resources { threads, ..stage.resources.clone() };
        for ((plan, outcome), pieces) in self.plans.iter().zip(self.outcomes).zip(self.scan.pieces) {
            let Some((data_type, spelling)) = outcome else { continue };
            // Empty pieces, and integers of another width, are converted when they are read.
            let is_ready = |piece: &Piece| {
                piece.data_type.is_null()
                    || logical_type(&piece.data_type) == data_type
                    || piece.data_type.is_numeric() && data_type.is_integer()
            };
            let convert = |group: usize| {
                let piece = &pieces[group];
                let converted = match piece.stored.get()? {
                    array if !piece.has_values => new_null_array(&DataType::Null, array.len()),
                    array if piece.data_type.is_numeric() => cast(&array, &data_type)?,
                    array => spelling
                        .parse(&array, &data_type)
                        .map_err(|error| error.context(format!("column `{}`", plan.name)))?,
                };
                stage.put(converted)
            };
            let unready: Vec<_> = (0..pieces.len()).filter(|&group| !is_ready(&pieces[group])).collect();
            let converted = resources.map(unready.len(), |index| convert(unready[index]));
            let mut stored: Vec<_> = pieces.into_iter().map(|piece| piece.stored).collect();
            for (group, piece) in unready.into_iter().zip(converted) {
                stored[group] = piece?.stored;
            }
            columns.push(stored);
            fields.push(Field::new(&plan.name, data_type, true));
        }
        let mut warnings = self.layout.warnings;
        warnings.extend(
            self.scan.quirks.warnings().iter().map(|warning| format!("{}: {warning}", self.found.path.display())),
        );
        let unread = self.layout.names.into_iter().filter(|_| settings.is_replay).collect();
        Ok(Table {
            file: self.found.clone(),
            fields: fields.into(),
            unread,
            group_rows: self.scan.group_rows,
            body: Body::Staged(columns),
            warnings,
        })
    }

    /// Reads again the columns in which cells that were staged as numbers have turned out to be something else.
    fn recover_text(&mut self, settings: &Settings, stage: &Stage, threads: usize) -> Result<()> {
        let is_misread = |piece: &Piece, (data_type, spelling): &(DataType, Spelling)| match piece.data_type {
            _ if !piece.data_type.is_numeric() => false,
            _ if *data_type == DataType::Utf8 => true,

            DataType::Float64 => *data_type != DataType::Float64 || spelling.mark != piece.mark,
            _ => piece.has_values && !data_type.is_numeric(),
        };
        let misread: Vec<_> = (0..self.plans.len())
            .filter(|&column| {
                self.outcomes[column]
                    .as_ref()
                    .is_some_and(|outcome| self.scan.pieces[column].iter().any(|piece| is_misread(piece, outcome)))
            })
            .collect();
        if !misread.is_empty() {
            let plans = misread.iter().map(|&column| Plan { as_text: true, ..self.plans[column].clone() }).collect();
            let again = Self::read(self.found, settings, Some(plans), stage, threads)?;
            misread.into_iter().zip(again.scan.pieces).for_each(|(column, pieces)| self.scan.pieces[column] = pieces);
        }
        Ok(())
    }
}
