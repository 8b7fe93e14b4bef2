//! Polls fits until they block, gathers their requests into passes, and keeps the threads busy.
//!
//! The newest requests go first. So a column's next step runs while the column is still in cache, and only when all
//! columns in progress are waiting does another one start.

use std::any::Any;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::ops::Range;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;

use datafusion::execution::TaskContext;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use futures::channel::oneshot;
use futures::future::{LocalBoxFuture, Shared, poll_fn};
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use indexmap::IndexMap;
use tokio::runtime::Builder;

use super::cluster::{Cluster, Driver};
use super::materialise::Materialised;
use super::order::Order;
use super::pass::{FlatPass, Held, Pass};
use super::{Progress, Workspace, exec};
use crate::graph::{Definition, Flat, Node, NodeId, Window};
use crate::io::input::Dataset;
use crate::resources::{BLOCK_ROWS, Reservation, Resources};
use crate::stats::{Answer, Request, Scanner, Stats};
use crate::{Error, ErrorKind, Result};

/// Counts are 32 bits wide.
const MOST_ROWS: usize = u32::MAX as usize;
/// Dividing a pass costs a merge and a second read of a dictionary, so a unit has at least this many blocks.
const LEAST_UNIT_BLOCKS: usize = 2;
const LEAST_PASS_ROWS: usize = 1 << 18;

/// Where a pass's units run.
#[derive(Clone, Copy, Default)]
pub enum Placement {
    #[default]
    Threads,
    /// One block at a time in an order drawn from this seed, with the pass and its results going through bytes, as
    /// they would between machines. It exists to prove that results do not depend on the placement.
    Scattered(u64),
}

type Pending<T> = Shared<LocalBoxFuture<'static, Result<T>>>;

struct Waiting {
    request: Request,
    reply: oneshot::Sender<Result<Answer>>,
}

/// The requests of one pass.
struct Group {
    waiting: Vec<Waiting>,
    /// It ran out of memory beside others, and gets one more try with all of it.
    alone: bool,
}

pub struct Engine {
    workspace: Arc<Workspace>,
    context: Arc<TaskContext>,
    placement: Placement,
    runtime: tokio::runtime::Runtime,
    submitted: RefCell<Vec<Waiting>>,
    answers: RefCell<HashMap<u128, Pending<Answer>>>,
    /// The memory of `answers`.
    remembered: Reservation,
    windows: RefCell<HashMap<NodeId, Pending<()>>>,
    /// By group and time.
    orders: RefCell<HashMap<[NodeId; 2], Pending<Arc<Order>>>>,
    fills_cache: Cell<bool>,
    /// On a cluster, it takes the requests.
    driver: OnceCell<Driver>,
}

impl Engine {
    /// `cache_bytes` caps the cache below what the memory limit gives it.
    pub fn new(
        dataset: Arc<Dataset>,
        resources: &Resources,
        progress: Arc<Progress>,
        cache_bytes: usize,
        placement: Placement,
    ) -> Result<Rc<Self>> {
        if dataset.rows() > MOST_ROWS {
            return Err(Error::data(format!("the input has {} rows, and the limit is {MOST_ROWS}", dataset.rows())));
        }
        let workspace = Arc::new(Workspace::new(dataset, resources, progress, cache_bytes));
        let environment = RuntimeEnvBuilder::new().with_memory_pool(Arc::clone(resources.memory.pool())).build_arc()?;
        // For one block, starting a thread would take longer than the work.
        let inline = resources.threads == 1 && workspace.dataset.rows() <= BLOCK_ROWS;
        let mut runtime = if inline { Builder::new_current_thread() } else { Builder::new_multi_thread() };
        let runtime = runtime.worker_threads(resources.threads).thread_stack_size(16 << 20).build();
        Ok(Rc::new(Self {
            workspace,
            context: Arc::new(TaskContext::default().with_runtime(environment)),
            placement,
            runtime: runtime.map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start threads: {cause}")))?,
            submitted: RefCell::default(),
            answers: RefCell::default(),
            remembered: resources.memory.reserve("remembered statistics"),
            windows: RefCell::default(),
            orders: RefCell::default(),
            fills_cache: Cell::new(true),
            driver: OnceCell::new(),
        }))
    }

    /// Has all passes run on a cluster, which is open.
    pub fn send_to(&self, cluster: &Arc<Cluster>) -> Result<()> {
        _ = self.driver.set(Driver::new(Arc::clone(cluster), Arc::clone(&self.workspace))?);
        Ok(())
    }

    pub fn stats(self: &Rc<Self>) -> Stats {
        Stats::new(Rc::clone(self) as _)
    }

    /// Says that the passes to come are the last, so that they do not fill the cache and old answers can go.
    pub fn begin_last_passes(&self) {
        self.fills_cache.set(false);
        self.answers.take();
        self.remembered.shrink(self.remembered.size());
    }

    /// Frees the cached columns that `roots` do not need, so that the writer can use their memory.
    pub fn keep_only<'a>(&self, roots: impl IntoIterator<Item = &'a Node>) {
        self.workspace.cache.keep_only(roots);
    }

    pub(super) fn recall(&self, request: &Request) -> Option<Result<Answer>> {
        self.answers.borrow().get(&request.key())?.peek().cloned()
    }

    /// Runs `work` to its end, answering the requests that it makes.
    pub fn drive<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let result = match self.driver.get() {
            Some(driver) => driver.drive(work, || self.fills_cache.get()),
            None => self.drive_here(work),
        };
        if result.is_err() {
            // Unfinished futures hold the engine.
            drop((self.submitted.take(), self.answers.take(), self.windows.take(), self.orders.take()));
        }
        result
    }

    fn drive_here<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let (mut work, threads) = (pin!(work), self.workspace.resources.threads);
        let (mut queue, mut running) = (Vec::<Group>::new(), FuturesUnordered::new());
        let mut one_is_alone = false;
        let result = self.runtime.block_on(poll_fn(|context| {
            loop {
                if let Poll::Ready(result) = work.as_mut().poll(context) {
                    return Poll::Ready(result);
                }
                queue.extend(group(self.submitted.take(), self.rows(), threads).into_iter().rev());
                one_is_alone &= !running.is_empty();
                // One more than there are threads, so that none waits for this one to wake.
                while !one_is_alone
                    && running.len() <= threads
                    && let Some(next) = queue.pop_if(|next| !next.alone || running.is_empty())
                {
                    one_is_alone = next.alone;
                    let others_fill = queue.len() + running.len() >= threads;
                    let units = if next.alone || others_fill { 1 } else { threads };
                    running.push(self.launch(next, units));
                }
                match running.poll_next_unpin(context) {
                    Poll::Ready(Some(again)) => queue.extend(again),
                    _ => return Poll::Pending,
                }
            }
        }));
        // After a failure, units must not go on writing into a folder that is about to be removed.
        self.workspace.progress.stop(true);
        self.runtime.block_on(running.count());
        self.workspace.progress.stop(false);
        result
    }

    /// Starts a pass. The future replies to its requests, and returns those that deserve another try.
    fn launch(&self, Group { waiting, alone }: Group, units: usize) -> impl Future<Output = Vec<Group>> + use<> {
        let requests = waiting.iter().map(|one| one.request.clone()).collect();
        let pass = Arc::new(Pass { requests, fills_cache: self.fills_cache.get() });
        let units = pass.units(units.min(pass.blocks().len() / LEAST_UNIT_BLOCKS));
        let (workspace, context, placement) = (Arc::clone(&self.workspace), Arc::clone(&self.context), self.placement);
        workspace.progress.plan_pass(pass.blocks().len());
        let task = self.runtime.spawn(async move {
            let results = match placement {
                Placement::Threads => exec::execute(Arc::clone(&pass), units, workspace, context).await?,
                Placement::Scattered(seed) => scatter(&pass, &workspace, seed)?,
            };
            Ok(pass.finish(results))
        });
        async move {
            let answers = task.await.map_err(exec::crashed).flatten();
            let answers = answers.unwrap_or_else(|error| vec![Err(error); waiting.len()]);
            let mut again = Vec::new();
            for (one, answer) in waiting.into_iter().zip(answers) {
                match answer {
                    Err(Error { kind: ErrorKind::Memory, .. }) if !alone => {
                        again.push(Group { waiting: vec![one], alone: true })
                    }
                    answer => drop(one.reply.send(answer)),
                }
            }
            again
        }
    }

    async fn materialise(self: Rc<Self>, node: Node, window: Arc<dyn Window>) -> Result<()> {
        let [group, time, ..] = node.inputs() else { return Err(Error::data("a window lacks its group or time")) };
        let sort = || {
            let (group, time, stats, workspace) =
                (group.clone(), time.clone(), self.stats(), Arc::clone(&self.workspace));
            async move { Order::new(&group, &time, &stats, &workspace).await.map(Arc::new) }.boxed_local().shared()
        };
        let order = self.orders.borrow_mut().entry([group.id(), time.id()]).or_insert_with(sort).clone();
        let column = Materialised::new(&node, window.as_ref(), order.await?, &self.workspace)?;
        self.workspace.windows.write().insert(node.id(), Arc::new(column));
        Ok(())
    }

    async fn answer(self: Rc<Self>, request: Request) -> Result<Answer> {
        for node in Node::walk(request.nodes().filter(|node| node.has_window())) {
            if let Definition::Window(window) = node.definition() {
                let start = || Rc::clone(&self).materialise(node.clone(), Arc::clone(window)).boxed_local().shared();
                let done = self.windows.borrow_mut().entry(node.id()).or_insert_with(start).clone();
                done.await?;
            }
        }
        Node::hold_tables(request.nodes(), &self.workspace.resources.memory)?;
        let (reply, answer) = oneshot::channel();
        match self.driver.get() {
            Some(driver) => driver.submit(request, reply),
            None => self.submitted.borrow_mut().push(Waiting { request, reply }),
        }
        answer.await.map_err(|_| Error::new(ErrorKind::Io, "a pass was dropped"))?
    }

    /// Forgets an answer that there is no room for, and a failure.
    async fn answer_to_remember(self: Rc<Self>, request: Request, key: u128) -> Result<Answer> {
        let statistic = Arc::clone(&request.statistic);
        let answer = Rc::clone(&self).answer(request).await;
        let room = self.workspace.resources.memory.limit() / 4;
        let fits = |bytes| bytes <= room && self.remembered.resize(bytes).is_ok();
        if !answer.as_ref().is_ok_and(|answer| fits(self.remembered.size() + statistic.answer_bytes_any(answer))) {
            self.answers.borrow_mut().remove(&key);
        }
        answer
    }
}

impl Scanner for Engine {
    fn submit(self: Rc<Self>, request: Request) -> LocalBoxFuture<'static, Result<Answer>> {
        if !request.statistic.is_remembered() {
            return self.answer(request).boxed_local();
        }
        let mut answers = self.answers.borrow_mut();
        let key = request.key();
        let start = || Rc::clone(&self).answer_to_remember(request, key).boxed_local().shared();
        answers.entry(key).or_insert_with(start).clone().boxed_local()
    }

    fn rows(&self) -> usize {
        self.workspace.dataset.rows()
    }

    fn resources(&self) -> &Resources {
        &self.workspace.resources
    }
}

/// Requests share a pass if they start from the same input column. So do all that cover the same part of the output.
/// On a small input, where starting a pass costs as much as scanning, neighbouring columns share one too.
fn group(submitted: Vec<Waiting>, rows: usize, threads: usize) -> Vec<Group> {
    let mut groups = IndexMap::<(Range<usize>, Option<NodeId>), Vec<Waiting>>::new();
    for one in submitted {
        let mut first = one.request.inputs.first().or(one.request.rows.0.as_ref());
        while let Some(input) = first.and_then(|node| node.inputs().first()) {
            first = Some(input);
        }
        let source = first.filter(|_| one.request.statistic.is_divisible()).map(Node::id);
        groups.entry((one.request.blocks.clone(), source)).or_default().push(one);
    }
    let together = (LEAST_PASS_ROWS / rows.max(1)).min(groups.len().div_ceil(threads)).max(1);
    let mut passes: Vec<Group> = Vec::new();
    for ((blocks, _), waiting) in groups {
        match passes.last_mut().filter(|last| last.waiting.len() < together && last.waiting[0].request.blocks == blocks)
        {
            Some(last) => last.waiting.extend(waiting),
            None => passes.push(Group { waiting, alone: false }),
        }
    }
    passes
}

/// See [`Placement::Scattered`].
fn scatter(pass: &Pass, workspace: &Workspace, seed: u64) -> Result<Vec<Vec<Result<Held>>>> {
    let lost = |cause| Error::new(ErrorKind::Io, cause);
    let mut graph = Flat::default();
    let bytes = serde_json::to_vec(&(FlatPass::new(pass, &mut graph), &graph)).map_err(lost)?;
    let (sent, graph): (FlatPass, Flat) = serde_json::from_slice(&bytes).map_err(lost)?;
    let sent = sent.build(&graph.build()?)?;
    let mut units = sent.units(usize::MAX);
    units.sort_by_key(|unit| crate::kernels::random::word(seed, unit.start as u64));
    let mut done = Vec::new();
    for unit in units {
        let results = sent.scan(workspace, unit.clone())?.into_iter().zip(sent.requests.iter().zip(&pass.requests));
        let carry = |(held, (there, here)): (Result<Held>, (&Request, &Request))| {
            let partial: Box<dyn Any + Send> = here.statistic.decode(&there.statistic.encode(&held?.0)?)?;
            Ok((partial, None))
        };
        done.push((unit.start, results.map(carry).collect()));
    }
    done.sort_by_key(|(first_block, _)| *first_block);
    Ok(done.into_iter().map(|(_, results)| results).collect())
}
