//! Finds each row's match in a side table, and takes that row's values.

use std::sync::Arc;

use arrow::array::{Array, AsArray, Int32Array, Int64Array, new_null_array};
use arrow::buffer::NullBuffer;
use arrow::compute::{cast, take};
use arrow::datatypes::TimeUnit;
use itertools::Itertools;
use parking_lot::Mutex;

use crate::arrays::{Keys, LevelIndex, Memo, dictionary, mask, plain, present, spell};
use crate::graph::Constant;
use crate::kernels::simd;
use crate::steps::prelude::*;

/// A longer table would cost later steps and the writer more as a dictionary than it saves.
const MOST_ENTRIES: usize = 1 << 16;
const EXAMPLES: usize = 3;

/// The type in which the two tables' columns are compared. `option` is the one that names them.
pub fn compared_as(option: &str, name: &str, own: &DataType, theirs: &DataType) -> Result<DataType> {
    use DataType::*;
    let common = match (own, theirs) {
        (Null, other) | (other, Null) => Some(other.clone()),
        _ if own == theirs => Some(own.clone()),
        _ if own.is_integer() && theirs.is_integer() => Some(Int64),
        (Decimal128(_, 0), whole) | (whole, Decimal128(_, 0)) if whole.is_integer() => Some(Int64),
        _ if own.is_numeric() && theirs.is_numeric() => Some(Float64),
        (Timestamp(unit, zone), Timestamp(other_unit, other_zone)) if zone.is_some() == other_zone.is_some() => {
            Some(Timestamp(*unit.max(other_unit), zone.clone()))
        }
        (time @ Timestamp(..), Date32 | Date64) | (Date32 | Date64, time @ Timestamp(..)) => Some(time.clone()),
        (Date32 | Date64, Date32 | Date64) => Some(Timestamp(TimeUnit::Millisecond, None)),
        _ => None,
    };
    let problem = match common.filter(|common| !common.is_nested()) {
        None => {
            format!("`{name}` holds {own} here, but {theirs} in the side table; `cast` it, or set the table's `types`")
        }
        Some(common) if option == "on" || common.is_temporal() || common.is_numeric() => return Ok(common),
        Some(other) => format!("`{name}` holds {other}, but `as_of` needs dates, timestamps or numbers"),
    };
    Err(Error::recipe(problem).in_option(option))
}

/// Gives the side table's row for each row, or null. Its inputs and its tables are the keys, and then any time.
#[derive(Serialize, Deserialize)]
pub struct Matching {
    step: String,
    table: String,
    on: Vec<String>,
    types: Vec<DataType>,
    as_of: bool,
    /// With the ids of the tables that it is for, since one fit may be replayed with other tables.
    #[serde(skip)]
    index: Mutex<Option<(Vec<u128>, Arc<Index>)>>,
}

struct Index {
    /// For each key: its levels, and after the first, the levels of its pairs with the keys before it.
    keys: Vec<(LevelIndex, Option<LevelIndex>)>,
    /// The rows with the code `c` are `rows[starts[c]..starts[c + 1]]`, in order of time.
    starts: Vec<u32>,
    rows: Vec<(i64, i32)>,
}

fn pairs(first: &[i32], second: &[i32]) -> ArrayRef {
    Arc::new(Int64Array::from(simd::zip(first, second, |a, b| i64::from(a) << 32 | i64::from(b))))
}

impl Index {
    /// A code for each row's keys.
    fn codes(&self, keys: &[ArrayRef], rows: usize, memos: &mut [Memo]) -> Result<Vec<i32>> {
        let mut codes = vec![0; rows];
        for (((levels, paired), key), memo) in self.keys.iter().zip(keys).zip(memos) {
            let own = levels.find(key, memo)?;
            codes = match paired {
                Some(paired) => paired.find(&pairs(&codes, &own), &mut Memo::default())?,
                None => own,
            };
        }
        Ok(codes)
    }
}

impl Matching {
    pub fn new(step: &str, table: &str, on: Vec<String>, types: Vec<DataType>, as_of: bool) -> Self {
        Self { step: step.to_owned(), table: table.to_owned(), on, types, as_of, index: Mutex::default() }
    }

    /// Refuses repeated keys.
    pub fn node(self, own: Vec<Node>, theirs: Vec<Constant>) -> Result<Node> {
        self.index(&theirs)?;
        Ok(Node::map_with(self, DataType::Int32, own, theirs))
    }

    /// The keys in their common types, the times, and the rows that have all of them.
    fn compared(&self, columns: &[ArrayRef]) -> Result<(Vec<ArrayRef>, Option<Int64Array>, Option<NullBuffer>)> {
        let common = |(column, to): (&ArrayRef, &DataType)| match crate::io::input::logical_type(column.data_type()) {
            from if from == *to => Ok(column.clone()),
            _ => Ok(cast(&plain(column)?, to)?),
        };
        let mut keys = columns.iter().zip(&self.types).map(common).collect::<Result<Vec<_>>>()?;
        let whole = keys.iter().fold(None, |whole, key| NullBuffer::union(whole.as_ref(), present(key).as_ref()));
        let times = keys.pop_if(|_| self.as_of).map(|times| match Keys::of(&plain(&times)?)? {
            Keys::Words(times) => Ok(times),
            Keys::Text(_) => Err(Error::recipe("`as_of` needs dates, timestamps or numbers")),
        });
        Ok((keys, times.transpose()?, whole))
    }

    fn index(&self, tables: &[Constant]) -> Result<Arc<Index>> {
        let (mut held, ids) = (self.index.lock(), tables.iter().map(Constant::id).collect_vec());
        if let Some((_, index)) = held.as_ref().filter(|(known, _)| *known == ids) {
            return Ok(Arc::clone(index));
        }
        let index = Arc::new(self.build(&tables.iter().map(|table| table.array().clone()).collect_vec())?);
        *held = Some((ids, Arc::clone(&index)));
        Ok(index)
    }

    fn build(&self, columns: &[ArrayRef]) -> Result<Index> {
        let (keys, times, whole) = self.compared(columns)?;
        let (size, mut levels) = (columns[0].len(), Vec::new());
        let mut codes = vec![0; size];
        for key in &keys {
            let own = LevelIndex::new(key)?;
            let found = own.find(key, &mut Memo::default())?;
            let pairs = (!levels.is_empty()).then(|| pairs(&codes, &found));
            let paired = pairs.as_ref().map(LevelIndex::new).transpose()?;
            let of_pairs = paired.as_ref().zip(pairs).map(|(index, pairs)| index.find(&pairs, &mut Memo::default()));
            codes = of_pairs.transpose()?.unwrap_or(found);
            levels.push((own, paired));
        }
        let usable = (0..size).filter(|&row| whole.as_ref().is_none_or(|whole| whole.is_valid(row)));
        let mut sorted = usable
            .map(|row| (codes[row], times.as_ref().map_or(0, |times| times.value(row)), row as i32))
            .collect_vec();
        sorted.sort_unstable();

        let repeated = sorted.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).filter(|same| same.len() > 1);
        let repeated = repeated.map(|same| same[0].2 as usize).sorted().collect_vec();
        if !repeated.is_empty() {
            let key = |row: &usize| format!("`{}`", columns.iter().map(|column| spell(column, *row)).join(", "));
            return Err(Error::data(format!(
                "the table `{}` repeats {} of `{}` (such as {}), so a row would have several matches",
                self.table,
                crate::error::counted(repeated.len(), "value"),
                self.on.join("`, `"),
                repeated.iter().take(EXAMPLES).map(key).join(", ")
            )));
        }
        // After the levels come the codes for missing and unseen.
        let mut starts = vec![0; size + 3];
        sorted.iter().for_each(|&(code, ..)| starts[code as usize + 1] += 1);
        (1..starts.len()).for_each(|code| starts[code] += starts[code - 1]);
        Ok(Index { keys: levels, starts, rows: sorted.into_iter().map(|(_, time, row)| (time, row)).collect() })
    }
}

#[typetag::serde(name = "matching")]
impl Op for Matching {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let held = block.memo.get(&[], || {
            let memos = self.types.iter().map(|_| Memo::default()).collect_vec();
            Ok((self.index(block.tables).map_err(|error| error.context(&self.step))?, Mutex::new(memos)))
        })?;
        let ((index, memos), (keys, times, whole)) = (&*held, self.compared(block.inputs)?);
        let codes = index.codes(&keys, block.rows, &mut memos.lock())?;
        let of_key =
            |code: i32| &index.rows[index.starts[code as usize] as usize..index.starts[code as usize + 1] as usize];
        let last = |rows: &[(i64, i32)]| rows.last().map_or(-1, |(_, row)| *row);
        let rows: Vec<i32> = match &times {
            None => codes.iter().map(|&code| last(of_key(code))).collect(),
            Some(times) => {
                let until = |rows: &[(i64, i32)], time| last(&rows[..rows.partition_point(|row| row.0 <= time)]);
                codes.iter().zip(times.values()).map(|(&code, &time)| until(of_key(code), time)).collect()
            }
        };
        let matched = NullBuffer::union(whole.as_ref(), Some(&mask(&rows, |row| row >= 0).into()));
        let matched = matched.filter(|matched| matched.null_count() > 0);
        Ok(Arc::new(Int32Array::new(simd::map(&rows, |row| row.max(0)).into(), matched)))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// A side table's `values` in the `rows` that a [`Matching`] found.
pub fn take_rows(rows: &Node, values: Constant) -> Node {
    Node::map_with(TakeRows, values.array().data_type().clone(), [rows.clone()], [values])
}

#[derive(Serialize, Deserialize)]
struct TakeRows;

#[typetag::serde(name = "take_rows")]
impl Op for TakeRows {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let (rows, values): (&Int32Array, _) = (block.inputs[0].as_primitive(), block.tables[0].array());
        match values.data_type() {
            _ if values.is_empty() => Ok(new_null_array(block.data_type, block.rows)),
            DataType::Utf8 | DataType::Float64 | DataType::Int64 if values.len() <= MOST_ENTRIES => {
                dictionary(rows.clone(), values.clone())
            }
            _ => Ok(take(values, rows, None)?),
        }
    }
}
