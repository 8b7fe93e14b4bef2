//! One client for each bucket. It gives up soon on a server that never answered, and waits for one that dropped out.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use futures::FutureExt;
use object_store::aws::AmazonS3;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Handle, Runtime};
use tokio::sync::Semaphore;

use super::Pending;
use super::fault::Fault;
use super::settings::Settings;
use crate::{Error, ErrorKind, Result};

pub const MOST_READS: usize = 48;
const FIRST_ANSWER: Duration = Duration::from_secs(20);
const PAUSE: Duration = Duration::from_millis(250);
/// For this long after one request has given up, others fail at once, so that the command ends.
const DESPAIR: Duration = Duration::from_secs(5);

static CLIENTS: Mutex<BTreeMap<String, Arc<Client>>> = Mutex::new(BTreeMap::new());

/// Apart from the engine's, whose threads block on it.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).clamp(2, 8);
    Builder::new_multi_thread().worker_threads(threads).thread_name("s3").enable_all().build()
});

pub struct Client {
    pub bucket: String,
    pub patience: Duration,
    /// Turns for ranged reads, of which any number may be asked for ahead.
    pub reads: Semaphore,
    store: AmazonS3,
    settings: Settings,
    runtime: Handle,
    contact: Mutex<Contact>,
}

#[derive(Default)]
struct Contact {
    has_answered: bool,
    gave_up: Option<(Instant, Fault)>,
}

impl Client {
    pub fn of(bucket: &str) -> Result<Arc<Self>> {
        let mut clients = CLIENTS.lock();
        if let Some(client) = clients.get(bucket) {
            return Ok(Arc::clone(client));
        }
        let settings = Settings::from_environment();
        let runtime =
            RUNTIME.as_ref().map_err(|cause| Error::new(ErrorKind::Io, format!("cannot start threads: {cause}")));
        let client = Arc::new(Self {
            bucket: bucket.to_owned(),
            patience: settings.patience()?,
            reads: Semaphore::new(MOST_READS),
            store: settings.connect(bucket)?,
            settings,
            runtime: runtime?.handle().clone(),
            contact: Mutex::default(),
        });
        clients.insert(bucket.to_owned(), Arc::clone(&client));
        Ok(client)
    }

    pub fn spawn<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Pending<T> {
        // Tokio's own handle would count against the budget of the engine's task, and then never be ready in it.
        let (work, outcome) = work.remote_handle();
        self.runtime.spawn(work);
        Pending(outcome.boxed())
    }

    /// Repeats a request while its failure may pass. It must be safe to repeat.
    pub async fn persist<T, F>(&self, request: impl Fn(AmazonS3) -> F) -> Result<T, Fault>
    where
        F: Future<Output = object_store::Result<T>>,
    {
        let mut failing_since = None;
        loop {
            if let Some((_, fault)) = self.contact.lock().gave_up.as_ref().filter(|(then, _)| then.elapsed() < DESPAIR)
            {
                return Err(fault.clone());
            }
            let limit = if self.is_patient() { Duration::MAX } else { FIRST_ANSWER };
            let fault = match tokio::time::timeout(limit, request(self.store.clone())).await {
                Ok(Ok(answer)) => {
                    self.contact.lock().has_answered = true;
                    return Ok(answer);
                }
                Ok(Err(error)) => Fault::of(&error, |words| self.settings.censor(words)),
                Err(_) => Fault::silence("it does not answer"),
            };
            if !fault.may_pass {
                return Err(fault);
            }
            if !self.is_patient() || failing_since.get_or_insert_with(Instant::now).elapsed() >= self.patience {
                self.contact.lock().gave_up = Some((Instant::now(), fault.clone()));
                return Err(fault);
            }
            tokio::time::sleep(PAUSE).await;
        }
    }

    fn is_patient(&self) -> bool {
        self.contact.lock().has_answered
    }
}
