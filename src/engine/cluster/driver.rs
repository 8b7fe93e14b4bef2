//! The driver's side: turns each round of requests into a job, sees it run, and merges its results.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;

use futures::channel::oneshot;

use super::job::{Job, Results, ShippedColumns, Ticket, Unit, to_json};
use super::{Cluster, Outcome, shipped, units};
use crate::engine::pass::Held;
use crate::engine::{Pass, Workspace};
use crate::graph::{Definition, Node};
use crate::stats::{Answer, Request};
use crate::{Error, ErrorKind, Result};

/// How often a job may break without one more unit having finished.
const MOST_FRUITLESS_TRIES: usize = 3;
/// Keeps the list of units well within one message.
const MOST_UNITS_AT_ONCE: usize = 4096;

pub struct Driver {
    cluster: Arc<Cluster>,
    workspace: Arc<Workspace>,
    /// The number of the input's description.
    input: u32,
    /// Whether executors can open the input themselves.
    reads_there: bool,
    waiting: RefCell<Vec<(Request, oneshot::Sender<Result<Answer>>)>>,
    shipped: RefCell<ShippedColumns>,
    tables: RefCell<HashSet<u128>>,
}

impl Driver {
    pub fn new(cluster: Arc<Cluster>, workspace: Arc<Workspace>) -> Result<Self> {
        let (input, description) = (cluster.next_number(), workspace.dataset.description()?);
        let ticket = Ticket { folder: cluster.folder.clone(), input, job: 0 };
        cluster.folder.store(&ticket.input_file(), &to_json(&description)?)?;
        let reads_there = description.origin.is_some();
        let (waiting, shipped, tables) = Default::default();
        Ok(Self { cluster, workspace, input, reads_there, waiting, shipped, tables })
    }

    /// The request joins the next job.
    pub fn submit(&self, request: Request, reply: oneshot::Sender<Result<Answer>>) {
        self.waiting.borrow_mut().push((request, reply));
    }

    /// Runs `work` to its end. A job costs far more to start than a local pass, so it waits until all fits do.
    pub fn drive<T>(&self, work: impl Future<Output = Result<T>>, fills_cache: impl Fn() -> bool) -> Result<T> {
        let alarm = Arc::new(Alarm { has_rung: AtomicBool::new(false), thread: std::thread::current() });
        let (mut work, waker) = (pin!(work), Waker::from(Arc::clone(&alarm)));
        loop {
            if let Poll::Ready(result) = work.as_mut().poll(&mut Context::from_waker(&waker)) {
                return result;
            }
            if alarm.has_rung.swap(false, SeqCst) {
                continue;
            }
            let (mut requests, mut replies) = (Vec::new(), Vec::new());
            let waiting = self.waiting.take();
            if waiting.is_empty() {
                std::thread::park();
            }
            for (request, reply) in waiting {
                match self.ship_columns(&request) {
                    Ok(()) => {
                        requests.push(request);
                        replies.push(reply);
                    }
                    Err(error) => drop(reply.send(Err(error))),
                }
            }
            if !requests.is_empty() {
                let answers = self.answer(&requests, fills_cache())?;
                replies.into_iter().zip(answers).for_each(|(reply, answer)| drop(reply.send(answer)));
            }
        }
    }

    /// Writes out the columns that the request needs and executors cannot compute.
    fn ship_columns(&self, request: &Request) -> Result<()> {
        let (mut waiting, mut seen): (Vec<&Node>, _) = (request.nodes().collect(), HashSet::new());
        while let Some(node) = waiting.pop() {
            if self.reads_there && !node.has_window() || !seen.insert(node.id()) {
                continue;
            }
            if let Definition::Map(_) = node.definition() {
                waiting.extend(node.inputs());
            } else if !self.shipped.borrow().contains_key(&node.id()) {
                let column = self.cluster.next_number();
                let stand_in = shipped::ship(node, column, &self.workspace, &self.cluster.folder)?;
                self.shipped.borrow_mut().insert(node.id(), stand_in);
            }
        }
        Ok(())
    }

    /// An error is the cluster's, and ends the command; a request's own is among the answers.
    fn answer(&self, requests: &[Request], fills_cache: bool) -> Result<Vec<Result<Answer>>> {
        let (Workspace { resources, progress, .. }, folder) = (&*self.workspace, &self.cluster.folder);
        let (mut job, mut members, mut own_units) = (Job { passes: vec![], units: vec![] }, Vec::new(), Vec::new());
        for (pass, positions, cuts) in units::pack(requests, fills_cache) {
            progress.plan_pass(pass.blocks().len());
            own_units.push(job.units.len()..job.units.len() + cuts.len());
            job.units.extend(cuts.into_iter().map(|blocks| Unit { pass: job.passes.len(), blocks }));
            job.passes.push(pass);
            members.extend(positions);
        }
        let ticket = Ticket { folder: (*folder).clone(), input: self.input, job: self.cluster.next_number() };
        job.store(&ticket, &self.shipped.borrow(), |table| self.tables.borrow_mut().insert(table))?;
        for units in (0..job.units.len()).collect::<Vec<_>>().chunks(MOST_UNITS_AT_ONCE) {
            self.run(&ticket, units.to_vec())?;
        }
        folder.discard([ticket.job_file()]);

        let workspace = &*self.workspace;
        let finish = |pass: usize| merge(&job.passes[pass], own_units[pass].clone(), &ticket, workspace);
        let mut answers = resources.map(job.passes.len(), finish).into_iter().collect::<Result<Vec<_>>>()?;
        for (pass, answers) in answers.iter_mut().enumerate() {
            // A merge that ran out of memory beside others gets one more try with all of it.
            if answers.iter().any(|answer| matches!(answer, Err(Error { kind: ErrorKind::Memory, .. }))) {
                answers.clear();
                *answers = finish(pass)?;
            }
        }
        folder.discard((0..job.units.len()).map(|unit| ticket.results_file(unit)));
        let mut answers: Vec<_> = members.into_iter().zip(answers.into_iter().flatten()).collect();
        answers.sort_by_key(|(position, _)| *position);
        Ok(answers.into_iter().map(|(_, answer)| answer).collect())
    }

    /// Submits the units until each has left its results.
    fn run(&self, ticket: &Ticket, mut units: Vec<usize>) -> Result<()> {
        let mut fruitless = 0;
        while !units.is_empty()
            && let Outcome::Broken(reason) = self.cluster.executors.run(&ticket.spell()?, &units)?
        {
            let tried = std::mem::take(&mut units);
            for &unit in &tried {
                units.extend((!ticket.folder.has(&ticket.results_file(unit))?).then_some(unit));
            }
            fruitless = if units.len() < tried.len() { 0 } else { fruitless + 1 };
            if fruitless == MOST_FRUITLESS_TRIES {
                return Err(Error::new(ErrorKind::Io, format!("the cluster failed: {reason}")));
            }
        }
        Ok(())
    }
}

/// Takes in one unit's results at a time, in block order, so that memory does not grow with the number of units.
fn merge(pass: &Pass, units: Range<usize>, ticket: &Ticket, workspace: &Workspace) -> Result<Vec<Result<Answer>>> {
    let mut wholes: Vec<Result<Option<Held>>> = pass.requests.iter().map(|_| Ok(None)).collect();
    for name in units.map(|unit| ticket.results_file(unit)) {
        let results = ticket.folder.load::<Results>(&name)??;
        for ((whole, encoded), Request { statistic, .. }) in wholes.iter_mut().zip(results).zip(&pass.requests) {
            *whole = std::mem::replace(whole, Ok(None)).and_then(|whole| {
                let later = statistic.decode(&encoded?)?;
                let (partial, held) = match whole {
                    Some((mut partial, held)) => statistic.merge_any(&mut partial, later).map(|()| (partial, held))?,
                    None => (later, None),
                };
                let held = held.unwrap_or_else(|| workspace.resources.memory.reserve(statistic.typetag_name()));
                held.resize(statistic.bytes_any(Some(&partial)))?;
                Ok(Some((partial, Some(held))))
            });
        }
    }
    pass.blocks().for_each(|_| workspace.progress.finish_block());
    Ok(pass.finish(vec![wholes.into_iter().filter_map(Result::transpose).collect()]))
}

/// Tells a future that has only yielded from one that waits.
struct Alarm {
    has_rung: AtomicBool,
    thread: Thread,
}

impl Wake for Alarm {
    fn wake(self: Arc<Self>) {
        self.has_rung.store(true, SeqCst);
        self.thread.unpark();
    }
}
