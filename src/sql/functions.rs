//! The functions that SQL may call: DataFusion's, with libm's in place of those whose bits depend on the machine.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use arrow::array::{Array, ArrayRef, AsArray, Float64Array};
use arrow::buffer::NullBuffer;
use arrow::datatypes::{DataType, Float64Type};
use datafusion::common::{TableReference, plan_err};
use datafusion::config::ConfigOptions;
use datafusion::error::Result;
use datafusion::functions::{core, datetime, math, regex, string, unicode};
use datafusion::logical_expr::planner::{ContextProvider, ExprPlanner};
use datafusion::logical_expr::{
    AggregateUDF, ColumnarValue, HigherOrderUDF, ScalarUDF, TableSource, Volatility, WindowUDF, create_udf,
};

use crate::arrays::{floats, nulled};
use crate::kernels::{logs, simd};

type Unary = fn(f64) -> f64;
type Binary = fn(f64, f64) -> f64;

const UNARY: &[(&str, Unary)] = &[
    ("acos", libm::acos),
    ("acosh", libm::acosh),
    ("asin", libm::asin),
    ("asinh", libm::asinh),
    ("atan", libm::atan),
    ("atanh", libm::atanh),
    ("cbrt", libm::cbrt),
    ("cos", libm::cos),
    ("cosh", libm::cosh),
    ("cot", |x| 1.0 / libm::tan(x)),
    ("exp", libm::exp),
    ("expm1", libm::expm1),
    ("log2", libm::log2),
    ("sin", libm::sin),
    ("sinh", libm::sinh),
    ("tan", libm::tan),
    ("tanh", libm::tanh),
];

const BINARY: &[(&str, Binary)] = &[
    ("atan2", libm::atan2),
    ("log", |base, x| if base > 0.0 { libm::log(x) / libm::log(base) } else { f64::NAN }),
    ("pow", libm::pow),
    ("power", libm::pow),
];

/// By lower-case name.
pub static FUNCTIONS: LazyLock<BTreeMap<String, Arc<ScalarUDF>>> = LazyLock::new(|| {
    let mut all = BTreeMap::new();
    // Named one by one, since Ballista turns on more of them and a recipe must mean the same in every build.
    let families = [
        core::functions,
        datetime::functions,
        math::functions,
        regex::functions,
        unicode::functions,
        string::functions,
    ];
    for function in families.iter().flat_map(|family| family()) {
        let names = function.aliases().iter().cloned().chain([function.name().to_owned()]);
        all.extend(names.map(|name| (name, function.clone())));
    }
    for &(name, f) in UNARY {
        all.insert(name.to_owned(), on_floats(name, 1, move |args| simd::map(floats(&args[0]), f)));
    }
    for &(name, f) in BINARY {
        all.insert(name.to_owned(), on_floats(name, 2, move |args| simd::zip(floats(&args[0]), floats(&args[1]), f)));
    }
    // The kernels of `transform`, inlined into their loops. DataFusion's `sqrt` raises an error for a negative number.
    macro_rules! vectorised {
        ($($name:literal => $f:path),*) => {$(
            let each = |args: &[ArrayRef]| simd::map(floats(&args[0]), #[inline(always)] |x: f64| $f(x) + 0.0);
            all.insert($name.to_owned(), on_floats($name, 1, each));
        )*};
    }
    vectorised!("ln" => logs::ln, "log10" => logs::log10, "log1p" => logs::ln_1p, "sqrt" => f64::sqrt);
    all
});

/// Makes NaN and infinity null, and -0 zero: SQL would sort NaN above all numbers, and -0 below zero.
pub static FINITE: LazyLock<Arc<ScalarUDF>> =
    LazyLock::new(|| on_floats("finite", 1, |args| simd::map(floats(&args[0]), |x| x + 0.0)));

/// A function of floats that is null where an argument is, or where its result is not finite.
fn on_floats(name: &str, arity: usize, f: impl Fn(&[ArrayRef]) -> Vec<f64> + Send + Sync + 'static) -> Arc<ScalarUDF> {
    let call = move |args: &[ColumnarValue]| {
        let args = ColumnarValue::values_to_arrays(args)?;
        let nulls = args.iter().fold(None, |nulls: Option<NullBuffer>, arg| {
            NullBuffer::union(nulls.as_ref(), arg.as_primitive::<Float64Type>().nulls())
        });
        Ok(ColumnarValue::Array(nulled(&(Arc::new(Float64Array::new(f(&args).into(), nulls)) as ArrayRef))))
    };
    let float = DataType::Float64;
    Arc::new(create_udf(name, vec![float.clone(); arity], float, Volatility::Immutable, Arc::new(call)))
}

/// All that planning an expression needs, at a fraction of a session's cost.
pub struct Context {
    options: ConfigOptions,
    planners: Vec<Arc<dyn ExprPlanner>>,
}

pub static CONTEXT: LazyLock<Context> = LazyLock::new(|| Context {
    options: ConfigOptions::default(),
    planners: vec![
        Arc::new(core::planner::CoreFunctionPlanner::default()),
        Arc::new(datetime::planner::DatetimeFunctionPlanner),
        Arc::new(unicode::planner::UnicodeFunctionPlanner),
    ],
});

impl ContextProvider for Context {
    fn get_table_source(&self, name: TableReference) -> Result<Arc<dyn TableSource>> {
        plan_err!("there is no table {name}")
    }

    fn get_expr_planners(&self) -> &[Arc<dyn ExprPlanner>] {
        &self.planners
    }

    fn get_function_meta(&self, name: &str) -> Option<Arc<ScalarUDF>> {
        FUNCTIONS.get(name).cloned()
    }

    fn get_higher_order_meta(&self, _: &str) -> Option<Arc<HigherOrderUDF>> {
        None
    }

    fn get_aggregate_meta(&self, _: &str) -> Option<Arc<AggregateUDF>> {
        None
    }

    fn get_window_meta(&self, _: &str) -> Option<Arc<WindowUDF>> {
        None
    }

    fn get_variable_type(&self, _: &[String]) -> Option<DataType> {
        None
    }

    fn options(&self) -> &ConfigOptions {
        &self.options
    }

    fn udf_names(&self) -> Vec<String> {
        FUNCTIONS.keys().cloned().collect()
    }

    fn higher_order_function_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn udaf_names(&self) -> Vec<String> {
        Vec::new()
    }

    fn udwf_names(&self) -> Vec<String> {
        Vec::new()
    }
}
