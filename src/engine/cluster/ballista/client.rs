//! Submits a job's units to the scheduler, and waits for its verdict. Results never come this way.

use std::time::{Duration, Instant};

use ballista_core::config::BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK;
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{ExecuteQueryParams, KeyValuePair};
use tokio::runtime::Runtime;
use tonic::transport::{Channel, Endpoint};

use super::address::ANSWER_TIME;
use super::codec::{self, QUOTE};
use super::{Address, failure, root_cause, runtime};
use crate::engine::cluster::{Executors, Outcome};
use crate::{Error, Result};

/// How long a job waits while the scheduler is silent or has no executor.
const PATIENCE: Duration = Duration::from_secs(15);

pub struct Client {
    address: Address,
    scheduler: SchedulerGrpcClient<Channel>,
    runtime: Runtime,
}

impl Client {
    /// Connects when it is first used.
    pub fn new(address: Address) -> Result<Self> {
        let runtime = runtime()?;
        let endpoint = Endpoint::from_shared(address.to_string()).map_err(|cause| address.unreachable(cause))?;
        let channel = runtime.block_on(async { endpoint.connect_timeout(ANSWER_TIME).connect_lazy() });
        Ok(Self { address, scheduler: SchedulerGrpcClient::new(channel), runtime })
    }

    async fn submit(&self, plan: Vec<u8>) -> Result<Outcome, tonic::Status> {
        // A task of several units would hold all their threads until the slowest is done.
        let key = BALLISTA_SCHEDULER_MAX_PARTITIONS_PER_TASK.to_owned();
        let mut request = tonic::Request::new(ExecuteQueryParams {
            session_id: "featmill".to_owned(),
            settings: vec![KeyValuePair { key, value: Some("1".to_owned()) }],
            query: Some(Query::PhysicalPlan(plan)),
            ..Default::default()
        });
        ballista_core::version::insert_version_header(request.metadata_mut());
        let mut updates = self.scheduler.clone().execute_query_push(request).await?.into_inner();
        while let Some(update) = updates.message().await? {
            match update.status.and_then(|job| job.status) {
                Some(Status::Successful(_)) => return Ok(Outcome::Done),
                Some(Status::Failed(job)) => {
                    let quoted = job.error.split(QUOTE).nth(1).map(|words| format!("an executor says: {words}"));
                    return Ok(Outcome::Broken(quoted.unwrap_or(job.error)));
                }
                _ => {}
            }
        }
        Ok(Outcome::Broken("the scheduler did not say how a job ended".to_owned()))
    }

    /// Ends only if there is no hope: Ballista would keep a job waiting for ever.
    async fn watch(&self) -> Error {
        let mut last_well = Instant::now();
        loop {
            tokio::time::sleep(Duration::from_secs(1)).await;
            let trouble = match self.address.has_executors().await {
                Ok(true) => {
                    last_well = Instant::now();
                    continue;
                }
                Ok(false) => {
                    let address = &self.address;
                    failure(format!(
                        "the scheduler has no executor; start one with `featmill executor --scheduler {address}`"
                    ))
                }
                Err(silence) => silence,
            };
            if last_well.elapsed() > PATIENCE {
                return trouble;
            }
        }
    }
}

impl Executors for Client {
    fn reach(&self) -> Result<()> {
        self.runtime.block_on(self.address.has_executors()).map(drop)
    }

    fn run(&self, ticket: &str, units: &[usize]) -> Result<Outcome> {
        let plan = codec::encode(ticket, units).map_err(failure)?;
        let outcome = self.runtime.block_on(async {
            tokio::select! {
                outcome = self.submit(plan) => Ok(outcome),
                trouble = self.watch() => Err(trouble),
            }
        });
        outcome?.or_else(|status| self.reach().map(|()| Outcome::Broken(root_cause(&status))))
    }
}
