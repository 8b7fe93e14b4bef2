//! Parses an expression, and refuses what no columns could make right.

use std::ops::ControlFlow;

use datafusion::functions_aggregate::all_default_aggregate_functions;
use datafusion::logical_expr::Volatility;
use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, Function, FunctionArguments, Ident, Query, VisitMut, VisitorMut,
};
use datafusion::sql::sqlparser::dialect::GenericDialect;
use datafusion::sql::sqlparser::parser::{Parser, ParserError};
use datafusion::sql::sqlparser::tokenizer::{Token, Tokenizer};
use indexmap::IndexSet;

use super::functions::FUNCTIONS;
use crate::error::nearest;
use crate::{Error, Result};

/// Each operator of a chain such as `a + b + c` is a level too.
const MOST_LEVELS: usize = 100;
const MOST_TOKENS: usize = 10_000;

pub struct Syntax {
    pub tree: Expr,
    pub columns: Vec<String>,
}

impl Syntax {
    pub fn parse(text: &str) -> Result<Self> {
        let unparsed = |error| match error {
            ParserError::RecursionLimitExceeded => too_deep(),
            ParserError::TokenizerError(cause) | ParserError::ParserError(cause) => {
                Error::recipe(format!("the SQL does not parse: {cause}"))
            }
        };
        let dialect = GenericDialect {};
        let tokens = Tokenizer::new(&dialect, text).tokenize_with_location().map_err(|e| unparsed(e.into()))?;
        if tokens.iter().filter(|token| !matches!(token.token, Token::Whitespace(_))).count() > MOST_TOKENS {
            return Err(Error::recipe(format!("the SQL is longer than the limit of {MOST_TOKENS} words and signs")));
        }
        let mut parser = Parser::new(&dialect).with_recursion_limit(MOST_LEVELS + 1).with_tokens_with_locations(tokens);
        let mut tree = parser.parse_expr().map_err(unparsed)?;
        if parser.peek_token().token != Token::EOF {
            return Err(Error::recipe(format!(
                "the SQL does not parse: `{}` follows a whole expression; a name with spaces goes in double quotes",
                parser.peek_token()
            )));
        }
        let mut survey = Survey::default();
        match tree.visit(&mut survey) {
            ControlFlow::Break(refusal) => Err(refusal),
            ControlFlow::Continue(()) => Ok(Self { tree, columns: survey.columns.into_iter().collect() }),
        }
    }

    pub fn is_column(&self) -> bool {
        matches!(self.tree, Expr::Identifier(_))
    }
}

fn too_deep() -> Error {
    Error::recipe(format!("the SQL nests deeper than the limit of {MOST_LEVELS} levels; derive it in parts"))
}

#[derive(Default)]
struct Survey {
    level: usize,
    columns: IndexSet<String>,
}

impl VisitorMut for Survey {
    type Break = Error;

    fn pre_visit_query(&mut self, _: &mut Query) -> ControlFlow<Error> {
        ControlFlow::Break(Error::recipe("a subquery reads other rows; use `join` or `group_stats`"))
    }

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Error> {
        self.level += 1;
        self.enter(expr).err().map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    fn post_visit_expr(&mut self, _: &mut Expr) -> ControlFlow<Error> {
        self.level -= 1;
        ControlFlow::Continue(())
    }
}

impl Survey {
    fn enter(&mut self, expr: &mut Expr) -> Result<()> {
        if self.level > MOST_LEVELS {
            return Err(too_deep());
        }
        // The parser takes a column called `user` for a function without brackets.
        if let Expr::Function(Function { name, args: FunctionArguments::None, .. }) = expr
            && !FUNCTIONS.contains_key(&name.to_string().to_lowercase())
        {
            *expr = Expr::Identifier(Ident::with_quote('"', name.to_string()));
        }
        let refusal = match expr {
            Expr::Identifier(name) => {
                self.columns.insert(name.value.clone());
                return Ok(());
            }
            Expr::Function(function) => return check_function(function),
            Expr::CompoundIdentifier(_) => format!("a name with a dot goes in double quotes: \"{expr}\""),
            Expr::BinaryOp { op: BinaryOperator::BitwiseXor, .. } => "`^` is no power in SQL; write power(x, y)".into(),
            Expr::BinaryOp { op: BinaryOperator::PGBitwiseShiftLeft, .. } => {
                "`<<` would lose bits unnoticed; multiply instead".into()
            }
            _ => return Ok(()),
        };
        Err(Error::recipe(refusal))
    }
}

fn check_function(call: &Function) -> Result<()> {
    let name = call.name.to_string().to_lowercase();
    let arguments = if let FunctionArguments::List(list) = &call.args { list.args.len() } else { 0 };
    let is_aggregate = || {
        all_default_aggregate_functions().iter().any(|known| known.name() == name || known.aliases().contains(&name))
    };
    Err(Error::recipe(match FUNCTIONS.get(&name) {
        _ if call.over.is_some() => "a window function reads other rows; use `lag` or `rolling`".to_owned(),
        Some(_) if name == "log" && arguments == 1 => {
            "`log` with one argument has another base in each database; write `ln` or `log10`".to_owned()
        }
        Some(known) if known.signature().volatility != Volatility::Immutable || name == "version" => {
            format!("`{name}` can change from run to run; pass the value in with `--var`, or use `sample`")
        }
        Some(_) => return Ok(()),
        None if is_aggregate() => {
            format!("`{name}` is an aggregate, which reads other rows; use `group_stats`, or `least` and `greatest`")
        }
        None => format!("there is no SQL function `{name}`{}", nearest(&name, FUNCTIONS.keys())),
    }))
}
