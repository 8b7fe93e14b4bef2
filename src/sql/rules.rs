//! Where featmill's SQL differs from DataFusion's, as rewrites of one node whose children are done.

use arrow::datatypes::DataType;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, plan_err};
use datafusion::error::Result;
use datafusion::functions::core::expr_fn::nullif;
use datafusion::logical_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, Operator, binary_expr, cast, lit};

use super::functions::FINITE;
use super::is_fraction;
use crate::arrays::is_number;

/// `coalesce` repeats its arguments, so nesting it doubles their number at each level.
const MOST_TERMS: usize = 50_000;

/// Before types are coerced: `/` divides floats, nothing divides by zero, and a flag is a number or a condition as
/// its place asks.
pub fn arithmetic(expr: Expr, schema: &DFSchema) -> Result<Expr> {
    use DataType::{Boolean, Float64, Int64};
    let (left, op, right) = match expr {
        Expr::BinaryExpr(BinaryExpr { left, op, right }) => (*left, op, *right),
        // Unlike a subtraction, a negation cannot be told to fail on overflow.
        Expr::Negative(whole) if whole.get_type(schema)?.is_integer() => return Ok(lit(0i64) - *whole),
        other => return Ok(other),
    };
    let types = [left.get_type(schema)?, right.get_type(schema)?];
    let common = match op {
        _ if !types.iter().all(is_number) => None,
        Operator::Divide => Some(Float64),
        Operator::And | Operator::Or => Some(Boolean),
        _ if !types.contains(&Boolean) || types == [Boolean, Boolean] && !op.is_numerical_operators() => None,
        _ => Some(if types.iter().any(is_fraction) { Float64 } else { Int64 }),
    };
    let [left, right] = [left, right].map(|side| common.iter().cloned().fold(side, cast));
    let right = if op == Operator::Modulo { nullif(right, lit(0i64)) } else { right };
    Ok(binary_expr(left, op, right))
}

/// After coercion: spells out functions such as `coalesce`, which DataFusion cannot run as they are.
pub fn expand(expr: Expr, context: &SimplifyContext) -> Result<Expr> {
    let Expr::ScalarFunction(call) = &expr else { return Ok(expr) };
    let ExprSimplifyResult::Simplified(expanded) = call.func.simplify(call.args.clone(), context)? else {
        return Ok(expr);
    };
    let mut terms = 0;
    expanded.apply(|_| {
        terms += 1;
        Ok(TreeNodeRecursion::Continue)
    })?;
    if terms > MOST_TERMS {
        return plan_err!("it expands to more than the limit of {MOST_TERMS} terms; derive it in parts");
    }
    Ok(expanded)
}

/// After coercion: an undefined number is null at once, so that comparisons and `coalesce` see it as missing.
pub fn finite(expr: Expr, schema: &DFSchema) -> Result<Expr> {
    let computes = match &expr {
        Expr::BinaryExpr(_) | Expr::Negative(_) | Expr::ScalarFunction(_) | Expr::Literal(..) => true,
        Expr::Cast(cast) => !cast.expr.get_type(schema)?.is_integer(),
        Expr::TryCast(_) => true,
        _ => false,
    };
    if !computes || !expr.get_type(schema)?.is_floating() {
        return Ok(expr);
    }
    let data_type = expr.get_type(schema)?;
    FINITE.call(vec![expr.cast_to(&DataType::Float64, schema)?]).cast_to(&data_type, schema)
}
