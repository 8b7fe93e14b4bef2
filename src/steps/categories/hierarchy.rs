use std::sync::Arc;

use arrow::array::{AsArray, Int64Array, StringArray};

use crate::steps::prelude::*;

const NAME: &str = "{column}_level{i}";
const MOST_PARTS: usize = 100;

/// Adds the coarser levels of a nested code, such as a postcode or a product path, as `{column}_level{i}` from 1. A
/// rare value can then borrow from its parent. A value that is too short stays whole, and missing stays null.
///
/// ```yaml
/// - hierarchy: {columns: [port], separator: /}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hierarchy {
    /// Level i is the first so many characters.
    #[schemars(length(min = 1), inner(range(min = 1)))]
    prefixes: Option<Vec<usize>>,
    /// Level i is the first i parts, up to the most that a training value has, which may be 100.
    #[schemars(length(min = 1))]
    separator: Option<String>,
}

impl Step for Hierarchy {
    fn signature(&self) -> Signature {
        Signature::named().may_add(NAME, Kind::Categorical).asks(if self.separator.is_some() {
            &["moments"]
        } else {
            &[]
        })
    }

    fn check(&self) -> Result<()> {
        if self.prefixes.is_some() == self.separator.is_some() {
            return Err(Error::recipe("give one of `prefixes` and `separator`"));
        }
        Ok(())
    }

    fn columns_made(&self, taken: usize) -> f64 {
        taken as f64 * self.prefixes.as_ref().map_or(1, Vec::len) as f64
    }
}

impl ColumnStep for Hierarchy {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let text = ops::text(&column.node);
        let prefixes: Vec<Prefix> = match &self.separator {
            None => self.prefixes.iter().flatten().map(|&count| Prefix::Characters(count)).collect(),
            Some(separator) => {
                let parts = Node::map(PartCount { separator: separator.clone() }, DataType::Int64, [text.clone()]);
                let depth = fit.stats.extent(&parts).await?.max.max(1.0) as usize;
                if depth > MOST_PARTS {
                    return Err(Error::data(format!("a value has {depth} parts, and the limit is {MOST_PARTS}")));
                }
                fit.learned(&column.name, json!({"depth": depth}));
                (1..=depth).map(|count| Prefix::Parts { count, separator: separator.clone() }).collect()
            }
        };
        for (prefix, level) in prefixes.into_iter().zip(1..) {
            let name = fit.name(NAME, &[("column", &column.name), ("i", &format!("{level}"))]);
            fit.add([column], name, Node::map(prefix, DataType::Utf8, [text.clone()]), Kind::Categorical);
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct PartCount {
    separator: String,
}

#[typetag::serde(name = "part_count")]
impl Op for PartCount {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let finder = memchr::memmem::Finder::new(&self.separator);
        block.memo.by_entry(&block.inputs[0], |values| {
            let count = |text: Option<&str>| Some(finder.find_iter(text?.as_bytes()).count() as i64 + 1);
            Ok(Arc::new(values.as_string::<i32>().iter().map(count).collect::<Int64Array>()))
        })
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Prefix {
    Characters(usize),
    Parts { count: usize, separator: String },
}

#[typetag::serde(name = "prefix")]
impl Op for Prefix {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        block.memo.by_entry(&block.inputs[0], |values| {
            let cut = |end: &dyn Fn(&str) -> Option<usize>| -> StringArray {
                let values = values.as_string::<i32>().iter();
                values.map(|text| text.map(|text| &text[..end(text).unwrap_or(text.len())])).collect()
            };
            Ok(Arc::new(match self {
                Self::Characters(count) => cut(&|text| Some(text.char_indices().nth(*count)?.0)),
                Self::Parts { count, separator } => {
                    let finder = memchr::memmem::Finder::new(separator);
                    cut(&|text| finder.find_iter(text.as_bytes()).nth(count - 1))
                }
            }))
        })
    }
}
