//! An expression, planned for its columns' types.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, ScalarValue, plan_err};
use datafusion::error::Result;
use datafusion::logical_expr::execution_props::ExecutionProps;
use datafusion::logical_expr::simplify::SimplifyContext;
use datafusion::logical_expr::{Expr, ExprSchemable, lit};
use datafusion::optimizer::simplify_expressions::ExprSimplifier;
use datafusion::physical_expr::expressions::BinaryExpr;
use datafusion::physical_expr::{PhysicalExpr, create_physical_expr};
use datafusion::sql::planner::{ParserOptions, PlannerContext, SqlToRel};

use super::functions::CONTEXT;
use super::syntax::Syntax;
use super::{computed_as, refusal, rules};
use crate::arrays::is_number;

pub struct Program {
    pub schema: SchemaRef,
    pub result: DataType,
    logical: Expr,
    physical: Arc<dyn PhysicalExpr>,
}

impl Program {
    pub fn new(syntax: &Syntax, types: &[DataType], condition: bool) -> crate::Result<Self> {
        let fields = syntax.columns.iter().zip(types).map(|(name, of)| Field::new(name, of.clone(), true));
        Self::plan(syntax, Arc::new(Schema::new(fields.collect::<Vec<_>>())), condition).map_err(refusal)
    }

    fn plan(syntax: &Syntax, arrow_schema: SchemaRef, condition: bool) -> Result<Self> {
        let schema = &Arc::new(DFSchema::try_from(arrow_schema.clone())?);
        let options =
            ParserOptions { enable_ident_normalization: false, map_string_types_to_utf8view: false, ..<_>::default() };
        let planner = SqlToRel::new_with_options(&*CONTEXT, options);
        let context = SimplifyContext::builder().with_schema(schema.clone()).build();

        let expr = planner.sql_to_expr(syntax.tree.clone(), schema, &mut PlannerContext::new())?;
        let expr = rewritten(expr, |expr| rules::arithmetic(expr, schema))?;
        // DataFusion's simplifier is not run: it would let constants wrap, and change the order of float operations.
        let logical = ExprSimplifier::new(context.clone()).coerce(expr, schema)?;
        let result = result_type(logical.get_type(schema)?, condition)?;
        let expr = rewritten(logical.clone().cast_to(&result, schema)?, |expr| {
            folded(rules::finite(rules::expand(expr, &context)?, schema)?)
        })?;
        Ok(Self { physical: physical(&expr, schema)?, schema: arrow_schema, logical, result })
    }

    pub fn run(&self, columns: Vec<ArrayRef>, rows: usize) -> Result<ArrayRef> {
        evaluate(&self.physical, self.schema.clone(), columns, rows)
    }

    /// Whether nothing but numbers and conditions is made of a column: as a string, 2 differs from 2.0.
    pub fn only_computes_with(&self, column: &str) -> bool {
        let spells_it = |schema: DFSchema| {
            let reads_it = |expr: &Expr| expr.column_refs().iter().any(|read| read.name == column);
            self.logical.exists(|expr| Ok(reads_it(expr) && !is_number(&expr.get_type(&schema)?)))
        };
        DFSchema::try_from(self.schema.clone()).and_then(spells_it).is_ok_and(|spelled| !spelled)
    }
}

fn rewritten(expr: Expr, rule: impl Fn(Expr) -> Result<Expr>) -> Result<Expr> {
    Ok(expr.transform_up(|expr| rule(expr).map(Transformed::yes))?.data)
}

fn result_type(computed: DataType, condition: bool) -> Result<DataType> {
    Ok(match computed_as(&computed) {
        DataType::Boolean | DataType::Int64 if condition => DataType::Boolean,
        other if condition => return plan_err!("it gives {other}, not true or false"),
        DataType::Boolean => DataType::Int8,
        DataType::Null => DataType::Float64,
        time @ (DataType::Date32 | DataType::Date64 | DataType::Timestamp(..)) => time,
        plain if plain.is_numeric() || plain == DataType::Utf8 => plain,
        DataType::Duration(_) | DataType::Interval(_) => {
            return plan_err!("it gives a length of time; for seconds, write date_part('epoch', ...) around it");
        }
        other => return plan_err!("it gives {other}, not a number, a string, a flag or a time"),
    })
}

/// A part that reads no column is computed now, so that a misspelt date is the recipe's fault.
fn folded(expr: Expr) -> Result<Expr> {
    if matches!(expr, Expr::Literal(..)) || expr.any_column_refs() {
        return Ok(expr);
    }
    let value = evaluate(&physical(&expr, &DFSchema::empty())?, Arc::new(Schema::empty()), Vec::new(), 1)?;
    Ok(lit(ScalarValue::try_from_array(&value, 0)?))
}

fn physical(expr: &Expr, schema: &DFSchema) -> Result<Arc<dyn PhysicalExpr>> {
    let checked = |expr: Arc<dyn PhysicalExpr>| {
        Ok(match expr.downcast_ref::<BinaryExpr>() {
            Some(binary) => Transformed::yes(Arc::new(binary.clone().with_fail_on_overflow(true)) as _),
            None => Transformed::no(expr),
        })
    };
    Ok(create_physical_expr(expr, schema, &ExecutionProps::new(), &Default::default())?.transform_up(checked)?.data)
}

fn evaluate(expr: &Arc<dyn PhysicalExpr>, schema: SchemaRef, columns: Vec<ArrayRef>, rows: usize) -> Result<ArrayRef> {
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    expr.evaluate(&RecordBatch::try_new_with_options(schema, columns, &options)?)?.into_array(rows)
}
