//! A pass as a DataFusion plan: our operator over a leaf that lists the units, one per partition.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use arrow::array::{AsArray, RecordBatch, UInt64Array};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt64Type};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::Result as PlanResult;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{
    DisplayAs, DisplayFormatType, ExecutionPlan, PhysicalExpr, PlanProperties, displayable, execute_stream_partitioned,
};
use futures::{StreamExt, TryStreamExt};
use parking_lot::Mutex;

use super::Workspace;
use super::pass::{Held, Pass};
use crate::{Error, ErrorKind, Result};

static UNITS: LazyLock<SchemaRef> = LazyLock::new(|| {
    Arc::new(Schema::new(["first_block", "end_block"].map(|name| Field::new(name, DataType::UInt64, false)).to_vec()))
});

type Scan = dyn Fn(Range<usize>) -> Result<()> + Send + Sync;

/// Scans the units that its input lists, and passes on those that are done.
#[derive(Clone)]
struct PassExec {
    units: Arc<dyn ExecutionPlan>,
    label: Arc<dyn Fn() -> String + Send + Sync>,
    scan: Arc<Scan>,
}

impl PassExec {
    fn over(
        units: &[Range<usize>],
        label: impl Fn() -> String + Send + Sync + 'static,
        scan: Arc<Scan>,
    ) -> Result<Self> {
        let partition = |unit: &Range<usize>| {
            let ends = [unit.start, unit.end].map(|end| Arc::new(UInt64Array::from(vec![end as u64])) as _);
            Ok(vec![RecordBatch::try_new(Arc::clone(&UNITS), ends.to_vec())?])
        };
        let partitions = units.iter().map(partition).collect::<Result<Vec<_>>>()?;
        let units = MemorySourceConfig::try_new_exec(&partitions, Arc::clone(&UNITS), None)?;
        Ok(Self { units, label: Arc::new(label), scan })
    }
}

/// Runs a pass on the runtime's threads, and returns each unit's results in block order.
pub(super) async fn execute(
    pass: Arc<Pass>,
    units: Vec<Range<usize>>,
    workspace: Arc<Workspace>,
    context: Arc<TaskContext>,
) -> Result<Vec<Vec<Result<Held>>>> {
    // Within one process, results are handed over as they are and never serialised.
    let done = Arc::new(Mutex::new(Vec::new()));
    let (scanned, outbox) = (Arc::clone(&pass), Arc::clone(&done));
    let scan = move |blocks: Range<usize>| {
        let results = scanned.scan(&workspace, blocks.clone())?;
        outbox.lock().push((blocks.start, results));
        Ok(())
    };
    let label = move || itertools::join(pass.requests.iter().map(|request| request.statistic.typetag_name()), ", ");
    let plan = Arc::new(PassExec::over(&units, label, Arc::new(scan))?);
    // No unit runs in this task: Tokio keeps a thread's newest task for that thread, so it would wait behind this one.
    let streams = execute_stream_partitioned(plan, context)?;
    let tasks: Vec<_> = streams.into_iter().map(|stream| tokio::spawn(stream.try_collect::<Vec<_>>())).collect();
    let mut outcomes = Vec::new();
    for task in tasks {
        outcomes.push(task.await.map_err(crashed).and_then(|batches| Ok(batches.map(drop)?)));
    }
    outcomes.into_iter().collect::<Result<()>>()?;
    let mut done = std::mem::take(&mut *done.lock());
    done.sort_by_key(|(first_block, _)| *first_block);
    Ok(done.into_iter().map(|(_, results)| results).collect())
}

pub(super) fn crashed(cause: tokio::task::JoinError) -> Error {
    Error::new(ErrorKind::Io, format!("a fault in featmill itself, please report it: {cause}"))
}

/// The plan of a pass over `units` units, as DataFusion prints it.
pub fn describe(label: String, units: usize) -> Result<String> {
    let units: Vec<_> = (0..units).map(|unit| unit..unit + 1).collect();
    let plan = PassExec::over(&units, move || label.clone(), Arc::new(|_| Ok(())))?;
    Ok(displayable(&plan).indent(false).to_string())
}

impl ExecutionPlan for PassExec {
    fn name(&self) -> &str {
        "PassExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.units.properties()
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.units]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> PlanResult<TreeNodeRecursion>,
    ) -> PlanResult<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, children: Vec<Arc<dyn ExecutionPlan>>) -> PlanResult<Arc<dyn ExecutionPlan>> {
        Ok(Arc::new(Self { units: Arc::clone(&children[0]), ..Self::clone(&self) }))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> PlanResult<SendableRecordBatchStream> {
        let scan = Arc::clone(&self.scan);
        let done = self.units.execute(partition, context)?.map(move |units| {
            let units = units?;
            let [firsts, ends] = [0, 1].map(|column| units.column(column).as_primitive::<UInt64Type>().values());
            firsts.iter().zip(ends).try_for_each(|(&first, &end)| scan(first as usize..end as usize))?;
            Ok(units)
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), done)))
    }
}

impl DisplayAs for PassExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

impl fmt::Debug for PassExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PassExec: {}", (self.label)())
    }
}
