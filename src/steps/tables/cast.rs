use arrow::array::{Array, AsArray, StringArray};
use arrow::buffer::BooleanBuffer;
use arrow::compute::kernels::cmp::distinct;
use arrow::compute::{cast, nullif};
use indexmap::IndexMap;

use super::scope;
use crate::arrays::{is_number, nulled, plain, present, spell};
use crate::column::{Role, Shape};
use crate::io::input::ColumnType;
use crate::steps::On;
use crate::steps::prelude::*;

/// Changes columns' types. Use it to treat a code as a category, or to read numbers from strings once a `filter` has
/// removed those that are none. A value that the type cannot hold, such as 2.5 for `int`, is a data error. Dates are
/// read as `2026-01-31`, and a blank string is missing.
///
/// ```yaml
/// - cast: {columns: {age: string, caught: date, tagged: int}}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Cast {
    /// Each column, with its new type. `string` makes a category, and `text` free text.
    #[schemars(extend("minProperties" = 1))]
    columns: IndexMap<String, ColumnType>,
}

fn kind_of(to: ColumnType) -> Kind {
    if to == ColumnType::Text { Kind::Text } else { Kind::of(&to.data_type()) }
}

fn blame(name: &str, error: Error) -> Error {
    error.in_option(name).in_option("columns")
}

/// Arrow would also take a number for a date.
fn result_type(name: &str, from: &DataType, to: ColumnType) -> Result<DataType> {
    let (is_time, plain) = (|of: &DataType| Kind::of(of) == Kind::Time, to.data_type());
    match (from, &plain) {
        (DataType::Timestamp(..), DataType::Timestamp(..)) => Ok(from.clone()),
        (DataType::Utf8 | DataType::Null, _) => Ok(plain),
        (_, DataType::Utf8) if !from.is_nested() => Ok(plain),
        _ if is_number(from) && is_number(&plain) || is_time(from) && is_time(&plain) => Ok(plain),
        _ => Err(Error::recipe(format!("`{name}` holds {from}, which has no one meaning as {plain}; use `derive`"))),
    }
}

impl Step for Cast {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing)
    }

    fn reshape(&self, shape: &mut Shape, _: &[bool], id: &str) -> Result<()> {
        let positions = scope::positions(self.columns.keys(), shape)?;
        Error::all(positions.into_iter().zip(&self.columns).filter_map(|(position, (name, &to))| {
            let sketch = &mut shape.columns[position];
            sketch.kind = Some(kind_of(to));
            sketch.touched_by.push(id.to_owned());
            let cast = match sketch.data_type.take() {
                _ if sketch.role != Role::Feature => Err(Error::recipe(format!(
                    "`{name}` is an id or the target, which no step may rewrite; set its type under `input.types`"
                ))),
                from => from.map(|from| result_type(name, &from, to)).transpose(),
            };
            cast.map(|data_type| sketch.data_type = data_type).err().map(|error| blame(name, error))
        }))
    }
}

impl TableStep for Cast {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        for (name, &to) in &self.columns {
            let column = fit.table.find(name).map_err(|error| blame(name, error))?;
            let from = column.node.data_type();
            let node = match result_type(name, from, to).map_err(|error| blame(name, error))? {
                DataType::Float64 if is_number(from) => column.node.number(),
                DataType::Utf8 => ops::text(&column.node),
                same if same == *from => column.node.clone(),
                other => {
                    let source = if from.is_floating() { column.node.number() } else { column.node.clone() };
                    let node = Node::map(Convert, other, [source]);
                    let problem = format!("cannot be cast to {}", json!(to).as_str().unwrap_or_default());
                    fit.refuse_faults(&column.name, &node, problem);
                    node
                }
            };
            fit.rewrite(column, node, kind_of(to));
        }
        Ok(())
    }
}

/// Null where the result's type cannot hold a value.
#[derive(Serialize, Deserialize)]
struct Convert;

fn convert(values: &ArrayRef, to: &DataType) -> Result<ArrayRef> {
    let values = nulled(values);
    if let Some(strings) = values.as_string_opt::<i32>() {
        let bare = |text| match str::trim(text).split_once('.') {
            Some((whole, zeros)) if to.is_integer() && zeros.bytes().all(|digit| digit == b'0') => whole,
            _ => str::trim(text),
        };
        return Ok(cast(&strings.iter().map(|text| text.map(bare)).collect::<StringArray>(), to)?);
    }
    if to.is_temporal() || !values.data_type().is_numeric() {
        return Ok(cast(&values, to)?);
    }
    let whole = cast(&cast(&values, &DataType::Int64)?, to)?;
    let back = cast(&cast(&whole, &DataType::Int64)?, values.data_type())?;
    Ok(nullif(&whole, &distinct(&values, &back)?)?)
}

#[typetag::serde(name = "cast")]
impl Op for Convert {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let converted = block.memo.by_entry(&block.inputs[0], |values| convert(values, block.data_type))?;
        if *block.data_type == DataType::Boolean { plain(&converted) } else { Ok(converted) }
    }

    /// A string that spells a missing value is no fault.
    fn faults(&self, inputs: &[ArrayRef], result: &ArrayRef) -> Option<BooleanBuffer> {
        let (converted, given) = (present(result)?, present(&inputs[0]));
        let spells_missing = |text: &str| {
            let word = text.trim().trim_start_matches(['+', '-']).to_lowercase();
            text.trim().is_empty() || ["nan", "inf", "infinity"].contains(&word.as_str())
        };
        Some(BooleanBuffer::collect_bool(result.len(), |row| {
            converted.is_null(row)
                && given.as_ref().is_none_or(|given| given.is_valid(row))
                && !spells_missing(&spell(&inputs[0], row))
        }))
    }
}
