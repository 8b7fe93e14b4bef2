//! Ballista's scheduler and executor, with featmill's function and shorter time-outs.

use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ballista_core::utils::shutdown_signal;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_executor::health::ExecutorHealth;
use ballista_executor::metrics::ExecutorMetricCollectionPolicy;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::{SchedulerConfig, TaskDistributionPolicy};
use ballista_scheduler::scheduler_process::{create_scheduler, start_grpc_service_with_listener};
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tokio::net::{TcpListener, TcpSocket};
use tokio::time::sleep;
use tonic::transport::Endpoint;

use super::address::ANSWER_TIME;
use super::codec::codec;
use super::{Address, failure, runtime};
use crate::Result;
use crate::engine::cluster::Worker;
use crate::engine::cluster::folder::OwnFolder;
use crate::resources::Resources;

const GLANCE: Duration = Duration::from_millis(100);
/// How long an executor keeps an input's cached columns after its last unit.
const IDLE_TIME: Duration = Duration::from_secs(60);

/// Returns the address too, in which port 0 has become a free one.
fn listen(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        // Connections inherit this. Without it, each job would wait for delayed acknowledgements.
        socket.set_nodelay(true)?;
        socket.bind(address)?;
        let bound = socket.local_addr()?;
        Ok((socket.listen(1024)?, bound))
    };
    listen().map_err(|cause: std::io::Error| failure(format!("cannot listen on {address}: {cause}")))
}

/// As in a URL.
fn host(address: IpAddr) -> String {
    if address.is_ipv4() { address.to_string() } else { format!("[{address}]") }
}

/// Serves until a signal comes. An executor that is silent for `timeout_seconds` loses its units to the others.
pub fn serve_scheduler(address: SocketAddr, timeout_seconds: u64, listening: impl FnOnce(SocketAddr)) -> Result<()> {
    runtime()?.block_on(async {
        let (listener, address) = listen(address)?;
        let config = SchedulerConfig {
            external_host: host(address.ip()),
            bind_host: host(address.ip()),
            bind_port: address.port(),
            task_distribution: TaskDistributionPolicy::RoundRobin,
            executor_timeout_seconds: timeout_seconds,
            no_executors_grace_period_seconds: timeout_seconds,
            expire_dead_executor_interval_seconds: 1,
            // Nobody fetches a job's output, and a command can have thousands of jobs.
            finished_job_data_clean_up_interval_seconds: 10,
            finished_job_state_clean_up_interval_seconds: 60,
            override_physical_codec: Some(codec(None)),
            ..SchedulerConfig::default()
        };
        let state = BallistaCluster::new_from_config(&config).await.map_err(failure)?;
        let scheduler = create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(state, Arc::new(config));
        let served = start_grpc_service_with_listener(listener, scheduler.await.map_err(failure)?);
        tokio::select! {
            biased;
            _ = shutdown_signal() => Ok(()),
            ended = async { listening(address); served.await } => ended.map_err(failure),
        }
    })
}

/// Serves until a signal comes, or the scheduler is lost or gives it up. `joined` is told where it listens.
pub fn serve_executor(
    scheduler: &Address,
    address: SocketAddr,
    resources: Resources,
    spill_dir: &Path,
    joined: impl FnOnce(SocketAddr),
) -> Result<()> {
    let work_dir = OwnFolder::within(spill_dir);
    work_dir.create()?;
    let (vcores, worker, runtime) = (resources.threads, Arc::new(Worker::new(resources)), runtime()?);
    let outcome = runtime.block_on(async {
        // The two are often started together.
        let started = Instant::now();
        while let Err(silence) = scheduler.has_executors().await {
            if started.elapsed() > ANSWER_TIME {
                return Err(silence);
            }
            sleep(GLANCE).await;
        }
        // Ballista takes a port's number, not a socket.
        let (address, health) = (listen(address)?.1, ExecutorHealth::new());
        let endpoint = Endpoint::from_shared(scheduler.to_string()).map_err(|cause| scheduler.unreachable(cause))?;
        let config = ExecutorProcessConfig {
            bind_host: host(address.ip()),
            external_host: Some(address.ip()).filter(|ip| !ip.is_unspecified()).map(host),
            grpc_port: address.port(),
            scheduler_host: scheduler.host.clone(),
            scheduler_port: scheduler.port,
            vcores,
            work_dir: Some(work_dir.path().display().to_string()),
            executor_heartbeat_interval_seconds: 1,
            metric_collection_policy: ExecutorMetricCollectionPolicy::Off,
            // The worker has a pool of its own.
            memory_pool_size: Some(0),
            override_physical_codec: Some(codec(Some(Arc::clone(&worker)))),
            // Results go through shared storage, so the port for fetching them stays closed.
            override_arrow_flight_service: Some(Arc::new(|_, _, mut shutdown, _| {
                tokio::spawn(async move {
                    shutdown.recv().await;
                    Ok(())
                })
            })),
            // A scheduler does not know under which name it is reached, so tasks report to the one that was given.
            override_create_grpc_client_endpoint: Some(Arc::new(move |_| {
                Ok(endpoint.clone().connect_timeout(ANSWER_TIME).timeout(4 * ANSWER_TIME))
            })),
            health: health.clone(),
            ..ExecutorProcessConfig::default()
        };
        let tend = async {
            while !health.is_ready() {
                sleep(GLANCE).await;
            }
            joined(address);
            loop {
                sleep(IDLE_TIME / 4).await;
                worker.forget_idle(IDLE_TIME);
            }
        };
        let (mut served, mut signal) =
            (Box::pin(start_executor_process(Arc::new(config))), Box::pin(shutdown_signal()));
        tokio::select! {
            biased;
            // Ballista hears the signal too, and tells the scheduler, which then need not wait for the time-out.
            _ = &mut signal => drop(tokio::time::timeout(ANSWER_TIME, served).await),
            ended = &mut served => {
                ended.map_err(|cause| failure(format!("cannot join the scheduler at {scheduler}: {cause}")))?;
                return Err(failure(format!("the scheduler at {scheduler} is gone, or has given this executor up")));
            }
            () = tend => {}
        }
        Ok(())
    });
    runtime.shutdown_background();
    outcome
}
