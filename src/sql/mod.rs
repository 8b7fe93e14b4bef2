//! Row-wise SQL as a node of the graph. The text is what is stored; DataFusion plans it wherever it runs.

mod functions;
mod op;
mod program;
mod rules;
mod syntax;

use arrow::datatypes::DataType;
use datafusion::error::DataFusionError;

use self::program::Program;
use self::syntax::Syntax;
use crate::graph::Node;
use crate::{Error, Result};

/// Completes "3 values of `x` (such as ...)" in a watch on an expression's node.
pub const FAULT: &str = "cannot be computed; guard the expression with CASE or TRY_CAST, or compute in floats";

/// One SQL expression that parses, and uses nothing but its own row.
pub struct Expression {
    text: String,
    syntax: Syntax,
}

impl Expression {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(Self { text: text.to_owned(), syntax: Syntax::parse(text)? })
    }

    /// The columns that it reads, in the order in which they first appear.
    pub fn columns(&self) -> &[String] {
        &self.syntax.columns
    }

    /// Whether it is a column's name and nothing more.
    pub fn is_column(&self) -> bool {
        self.syntax.is_column()
    }

    /// Its value, from a node for each of [`Self::columns`]: Float64, Int64, a string, a time, or the Int8 of a flag.
    /// A row in which it fails, as by integer overflow, is null, and a fault to any watch on the node.
    pub fn value(&self, inputs: &[Node]) -> Result<Node> {
        self.node(inputs, false)
    }

    /// Likewise, as a Boolean.
    pub fn condition(&self, inputs: &[Node]) -> Result<Node> {
        self.node(inputs, true)
    }

    fn node(&self, inputs: &[Node], condition: bool) -> Result<Node> {
        let as_computed = |node: &Node| if is_fraction(node.data_type()) { node.number() } else { node.clone() };
        let inputs: Vec<Node> = inputs.iter().map(as_computed).collect();
        let types: Vec<DataType> = inputs.iter().map(|node| computed_as(node.data_type())).collect();
        let program = Program::new(&self.syntax, &types, condition)?;
        let could_be_float = |&input: &usize| {
            let mut types = types.clone();
            std::mem::replace(&mut types[input], DataType::Float64).is_integer()
                && program.only_computes_with(&self.columns()[input])
                && Program::new(&self.syntax, &types, condition).is_ok_and(|other| other.result == program.result)
        };
        let any_number = (0..inputs.len()).filter(could_be_float).collect();
        Ok(op::node(op::Sql { text: self.text.clone(), condition, any_number }, program.result, inputs))
    }
}

/// The value of `text`, over the nodes that `named` gives for the columns in it.
pub fn node(text: &str, named: impl Fn(&str) -> Result<Node>) -> Result<Node> {
    let expression = Expression::parse(text)?;
    expression.value(&expression.columns().iter().map(|name| named(name)).collect::<Result<Vec<_>>>()?)
}

fn is_fraction(data_type: &DataType) -> bool {
    data_type.is_numeric() && !data_type.is_integer()
}

/// Narrow integers are widened, so that a sum of flags cannot overflow.
fn computed_as(data_type: &DataType) -> DataType {
    match crate::io::input::logical_type(data_type) {
        whole if whole.is_integer() && whole != DataType::UInt64 => DataType::Int64,
        fraction if is_fraction(&fraction) => DataType::Float64,
        other => other,
    }
}

/// What went wrong, without the names of DataFusion's layers.
fn reason(error: &DataFusionError) -> String {
    let message = match error.find_root() {
        DataFusionError::ArrowError(cause, _) => {
            let text = cause.to_string();
            text.split_once(": ").map_or(text.as_str(), |(_, rest)| rest).to_owned()
        }
        root => root.message().into_owned(),
    };
    message.lines().next().unwrap_or_default().to_owned()
}

fn refusal(error: DataFusionError) -> Error {
    Error::recipe(format!("the SQL cannot be used: {}", reason(&error)))
}
