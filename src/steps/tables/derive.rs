use indexmap::IndexMap;

use super::scope;
use crate::column::{Presence, Role, Shape, Sketch};
use crate::sql::{self, Expression};
use crate::steps::prelude::*;
use crate::steps::{Edit, On};

/// Computes columns from the others in their row, in DataFusion's SQL. Use it for what you know of the domain: ratios,
/// rules and repairs. Later entries see earlier ones, and a name that exists is rewritten.
///
/// - Names are case-sensitive, and go in double quotes if they have spaces or dots. Strings go in single quotes.
/// - `/` divides as floats. Division by zero, and any other undefined number, gives null.
/// - A condition gives a flag, and a flag serves as a number or as a condition.
/// - Integer overflow or a failed `CAST`, in a row that no earlier step has set aside, is a data error.
/// - Refused: aggregates, windows, subqueries, functions that vary such as `now()` and `random()`, `log` with one
///   argument (write `ln` or `log10`), and more than 100 levels of nesting or 10,000 words and signs.
///
/// ```yaml
/// - derive:
///     columns:
///       density: weight / (carapace_width * carapace_length)
///       log_density: ln(density)
///       stage: CASE WHEN age < 2 THEN 'young' ELSE 'grown' END
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Derive {
    /// Each column's name, with its SQL expression.
    #[schemars(extend("minProperties" = 1))]
    columns: IndexMap<String, String>,
}

impl Derive {
    /// Goes on after an entry that fails, so that all errors are reported at once.
    fn each(&self, mut work: impl FnMut(&str, Expression) -> Result<()>) -> Result<()> {
        Error::all(self.columns.iter().filter_map(|(name, text)| {
            let error = Expression::parse(text).and_then(|expression| work(name, expression)).err()?;
            Some(error.context(format!("`{name}`")).in_option(name).in_option("columns"))
        }))
    }
}

/// `old` is the kind of the column that is rewritten, if any.
fn kind_of(data_type: &DataType, old: Option<Kind>) -> Kind {
    match data_type {
        DataType::Int8 => Kind::Flag,
        DataType::Utf8 if old == Some(Kind::Text) => Kind::Text,
        other => Kind::of(other),
    }
}

/// The type and kind of an entry, as far as they are known before the fit.
fn foresee(expression: &Expression, shape: &Shape, old: Option<&Sketch>) -> Result<(Option<DataType>, Option<Kind>)> {
    let sources = scope::sketches(expression, shape)?;
    if old.is_some_and(|old| old.role != Role::Feature) {
        return Err(Error::recipe("it is an id or the target, which no step may rewrite"));
    }
    if let Some(target) = sources.iter().find(|source| source.role == Role::Target) {
        return Err(Error::recipe(format!("a feature made from `{}` would show rows their own target", target.name)));
    }
    if expression.is_column() {
        return Ok((sources[0].data_type.clone(), sources[0].kind));
    }
    let Some(inputs) = scope::stand_ins(&sources) else { return Ok((None, None)) };
    let data_type = expression.value(&inputs)?.data_type().clone();
    let kind = old.map_or(Some(None), |old| old.kind.map(Some)).map(|old| kind_of(&data_type, old));
    Ok((Some(data_type), kind))
}

impl Step for Derive {
    fn signature(&self) -> Signature {
        Signature::new(On::Nothing)
    }

    fn check(&self) -> Result<()> {
        self.each(|name, _| if name.is_empty() { Err(Error::recipe("a column needs a name")) } else { Ok(()) })
    }

    fn reshape(&self, shape: &mut Shape, _: &[bool], id: &str) -> Result<()> {
        self.each(|name, expression| {
            let old = shape.columns.iter().rposition(|sketch| sketch.exact_name() == Some(name));
            let foreseen = foresee(&expression, shape, old.map(|old| &shape.columns[old]));
            let position = old.unwrap_or_else(|| {
                shape.columns.push(Sketch::made(name, Presence::Certain, None, id));
                shape.columns.len() - 1
            });
            let sketch = &mut shape.columns[position];
            (sketch.data_type, sketch.kind) = foreseen.clone().unwrap_or_default();
            sketch.presence = Presence::Certain;
            sketch.touched_by.extend(old.map(|_| id.to_owned()));
            foreseen.map(drop)
        })
    }
}

impl TableStep for Derive {
    async fn fit(&self, _: &[Column], fit: &Fit<'_>) -> Result<()> {
        let mut known = fit.table.columns.clone();
        self.each(|name, expression| {
            let sources = scope::columns(&expression, &known)?;
            let old = fit.table.columns.iter().find(|column| column.name == name);
            let mut new = if expression.is_column() {
                let copy = fit.made(&sources, name.to_owned(), sources[0].node.clone(), sources[0].kind);
                Column { declared: sources[0].declared.clone(), ..copy }
            } else {
                let node = expression.value(&scope::nodes(&sources))?;
                fit.refuse_faults(name, &node, sql::FAULT);
                let kind = kind_of(node.data_type(), old.map(|old| old.kind));
                fit.made(&sources, name.to_owned(), node, kind)
            };
            new.touched_by.splice(..0, old.iter().flat_map(|old| old.touched_by.clone()));
            known.push(new.clone());
            fit.edit(if old.is_some() { Edit::Replace(name.to_owned(), new) } else { Edit::Add(new) });
            Ok(())
        })
    }
}
