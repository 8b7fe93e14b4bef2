//! The executor's side: runs a job's units, and keeps the input open and its columns cached from one job to the next.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::{Mutex, RwLock};

use super::folder::Folder;
use super::job::{Job, Results, Ticket, from_json};
use crate::engine::{Pass, Workspace};
use crate::graph::Constant;
use crate::io::input::Dataset;
use crate::resources::Resources;
use crate::{Error, ErrorKind, Result};

/// As much as the engine's own threads have: a block is computed by recursion through the graph.
const STACK_BYTES: usize = 16 << 20;

/// Shared by an executor's threads, and by the commands that use it.
pub struct Worker {
    resources: Resources,
    sessions: Mutex<Sessions>,
    /// Held exclusively by a request that needs all the memory.
    turn: RwLock<()>,
}

/// By folder and input, each with the time of its last use.
type Sessions = HashMap<(Folder, u32), (Arc<Session>, Instant)>;

#[derive(Default)]
struct Session {
    workspace: OnceLock<Result<Workspace>>,
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    /// The latest, with its number.
    job: Option<(u32, Arc<Job>)>,
    tables: HashMap<String, Constant>,
}

impl Worker {
    pub fn new(resources: Resources) -> Self {
        Self { resources, sessions: Mutex::default(), turn: RwLock::default() }
    }

    /// Leaves the unit's results, or what went wrong, in the shared folder. It is safe to run twice, even at once.
    pub fn run(&self, ticket: &str, unit: usize) -> Result<()> {
        let ticket = Ticket::read(ticket)?;
        let (folder, name) = (&ticket.folder, ticket.results_file(unit));
        if !folder.has(&ticket.job_file())? {
            let advice = "give --shared-dir a folder that every machine sees under the same name";
            return Err(Error::new(ErrorKind::Io, format!("it cannot see {}; {advice}", folder.path().display())));
        }
        if folder.has(&name)? {
            return Ok(());
        }
        let results: Results = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let fault = |cause: &str| Error::new(ErrorKind::Io, cause);
            let thread = thread.spawn_scoped(scope, || self.compute(&ticket, unit));
            let outcome = thread.map_err(|_| fault("cannot start a thread"))?.join();
            outcome.map_err(|_| fault("a fault in featmill itself, please report it with the executor's messages"))?
        });
        folder.store(&name, &results.map_err(|error| error.context("on an executor")))
    }

    /// Lets go of inputs that no unit has needed for this long. A command that comes back only has to open its again.
    pub fn forget_idle(&self, idle: Duration) {
        self.sessions.lock().retain(|_, (session, used)| {
            if Arc::strong_count(session) > 1 {
                *used = Instant::now();
            }
            used.elapsed() < idle
        });
    }

    fn compute(&self, ticket: &Ticket, unit: usize) -> Results {
        let session = {
            let mut sessions = self.sessions.lock();
            let entry = sessions.entry((ticket.folder.clone(), ticket.input));
            let (session, used) = entry.or_insert_with(|| (Arc::default(), Instant::now()));
            *used = Instant::now();
            Arc::clone(session)
        };
        let workspace = session.workspace.get_or_init(|| self.open(ticket)).as_ref().map_err(Error::clone)?;
        let job = session.loaded.lock().job(ticket)?;
        let (pass, blocks) = (&job.passes[job.units[unit].pass], &job.units[unit].blocks);

        let mut results = {
            let _beside_others = self.turn.read();
            scan(pass, blocks, workspace)
        };
        for (result, request) in results.iter_mut().zip(&pass.requests) {
            if let Err(Error { kind: ErrorKind::Memory, .. }) = result {
                let (_alone, mut single) = (self.turn.write(), pass.clone());
                single.requests = vec![request.clone()];
                *result = scan(&single, blocks, workspace).remove(0);
            }
        }
        let locate = |error: Error| match error.kind {
            ErrorKind::Memory | ErrorKind::Io => error.context("on an executor"),
            _ => error,
        };
        Ok(results.into_iter().map(|result| result.map_err(locate)).collect())
    }

    fn open(&self, ticket: &Ticket) -> Result<Workspace> {
        let description = from_json(&ticket.folder.load::<String>(&ticket.input_file())?)?;
        // The driver could read it, so the data is not at fault.
        let dataset =
            Dataset::described(description, &self.resources).map_err(|error| Error { kind: ErrorKind::Io, ..error })?;
        Ok(Workspace::new(Arc::new(dataset), &self.resources, Arc::default(), usize::MAX))
    }
}

impl Loaded {
    fn job(&mut self, ticket: &Ticket) -> Result<Arc<Job>> {
        match &self.job {
            Some((number, job)) if *number == ticket.job => Ok(Arc::clone(job)),
            _ => Ok(Arc::clone(&self.job.insert((ticket.job, Arc::new(Job::load(ticket, &mut self.tables)?))).1)),
        }
    }
}

/// Each request's encoded partial result.
fn scan(pass: &Pass, blocks: &Range<usize>, workspace: &Workspace) -> Vec<Result<Bytes>> {
    match pass.scan(workspace, blocks.clone()) {
        Ok(results) => {
            let results = results.into_iter().zip(&pass.requests);
            results.map(|(held, request)| Ok(request.statistic.encode(&held?.0)?.into())).collect()
        }
        Err(error) => vec![Err(error); pass.requests.len()],
    }
}
