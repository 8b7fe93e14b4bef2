//! A job as Ballista sees it: a leaf with one partition for each unit, and a function over it that runs the unit.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, RecordBatch, StringArray, UInt64Array};
use arrow::datatypes::{DataType, UInt64Type};
use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::exec_datafusion_err;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::Result as PlanResult;
use datafusion::execution::TaskContext;
use datafusion::logical_expr::{ColumnarValue, ScalarUDF, Volatility, create_udf};
use datafusion::physical_expr::expressions::col;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion_proto::bytes::physical_plan_to_bytes_with_extension_codec;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};

use crate::engine::cluster::Worker;

/// Encloses an executor's own words in the report of a failed task, which Ballista wraps in layers of its own.
pub const QUOTE: char = '\u{a6}';

/// Only an executor has a worker.
fn run_unit(worker: Option<Arc<Worker>>) -> ScalarUDF {
    let run = move |arguments: &[ColumnarValue]| {
        let worker = worker.as_ref().ok_or_else(|| exec_datafusion_err!("only an executor runs units"))?;
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        for (ticket, &unit) in arrays[0].as_string::<i32>().iter().zip(arrays[1].as_primitive::<UInt64Type>().values())
        {
            let outcome = tokio::task::block_in_place(|| worker.run(ticket.unwrap_or_default(), unit as usize));
            outcome.map_err(|error| exec_datafusion_err!("{QUOTE}{}{QUOTE}", error.problems[0].message))?;
        }
        Ok(arguments[1].clone())
    };
    let types = vec![DataType::Utf8, DataType::UInt64];
    create_udf("featmill_unit", types, DataType::UInt64, Volatility::Volatile, Arc::new(run))
}

/// `units` is not empty.
pub fn encode(ticket: &str, units: &[usize]) -> PlanResult<Vec<u8>> {
    let partition = |&unit: &usize| {
        let (ticket, unit) = (StringArray::from(vec![ticket]), UInt64Array::from(vec![unit as u64]));
        Ok(vec![RecordBatch::try_from_iter([("ticket", Arc::new(ticket) as ArrayRef), ("unit", Arc::new(unit))])?])
    };
    let partitions = units.iter().map(partition).collect::<PlanResult<Vec<_>>>()?;
    let schema = partitions[0][0].schema();
    let arguments = vec![col("ticket", &schema)?, col("unit", &schema)?];
    let call: Arc<dyn PhysicalExpr> =
        Arc::new(ScalarFunctionExpr::try_new(Arc::new(run_unit(None)), arguments, &schema, Arc::default())?);
    let leaf = MemorySourceConfig::try_new_exec(&partitions, schema, None)?;
    let plan = Arc::new(ProjectionExec::try_new([(call, "done".to_owned())], leaf)?);
    Ok(physical_plan_to_bytes_with_extension_codec(plan, codec(None).as_ref())?.into())
}

/// Ballista's own, with the function.
#[derive(Debug)]
struct JobCodec {
    ballista: BallistaPhysicalExtensionCodec,
    run_unit: Arc<ScalarUDF>,
}

pub fn codec(worker: Option<Arc<Worker>>) -> Arc<dyn PhysicalExtensionCodec> {
    Arc::new(JobCodec { ballista: Default::default(), run_unit: Arc::new(run_unit(worker)) })
}

impl PhysicalExtensionCodec for JobCodec {
    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        bytes: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> PlanResult<()> {
        self.ballista.try_encode(node, bytes, converter)
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> PlanResult<Arc<dyn ExecutionPlan>> {
        self.ballista.try_decode(bytes, inputs, context, converter)
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> PlanResult<Arc<ScalarUDF>> {
        if name == self.run_unit.name() {
            Ok(Arc::clone(&self.run_unit))
        } else {
            self.ballista.try_decode_udf(name, bytes)
        }
    }
}
