//! `scheduler`, `executor` and `--cluster`. A build without the feature knows them, and says how to get them.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use featmill::Result;
use featmill::engine::cluster::Cluster;

use super::options::Limits;

/// Starts a Ballista scheduler, which hands the work of `--cluster` commands to executors.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill scheduler --bind 10.0.0.1")]
pub struct Scheduler {
    /// The address to listen on. Whoever can reach it can read and write files as the cluster's user.
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// The port to listen on; 0 takes a free one.
    #[arg(long, default_value_t = 50050)]
    port: u16,
    /// How long an executor may be silent before its work goes to the others.
    #[arg(long, value_name = "SECONDS", default_value_t = 15, value_parser = clap::value_parser!(u64).range(3..=86_400))]
    executor_timeout: u64,
}

/// Starts a Ballista executor, which reads and writes shared storage for `--cluster` commands.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill executor --scheduler http://10.0.0.1:50050 --bind 10.0.0.2")]
pub struct Executor {
    /// The scheduler to work for.
    #[arg(long, value_name = "URL", default_value = "http://127.0.0.1:50050")]
    scheduler: String,
    /// The address to listen on, which the scheduler must reach. So must nobody whom you do not trust.
    #[arg(long, value_name = "IP", default_value = "127.0.0.1")]
    bind: IpAddr,
    /// The port to listen on; 0 takes a free one.
    #[arg(long, default_value_t = 0)]
    port: u16,
    #[command(flatten)]
    limits: Limits,
}

#[derive(Args)]
pub struct OnCluster {
    /// Runs the passes on the executors of this scheduler, such as http://10.0.0.1:50050.
    #[arg(long, value_name = "URL")]
    cluster: Option<String>,
    /// Where jobs and results are exchanged; every executor must see it [default: the spill folder]
    #[arg(long, value_name = "FOLDER", requires = "cluster")]
    shared_dir: Option<PathBuf>,
}

impl OnCluster {
    pub fn choose(&self, spill_dir: &Path) -> Result<Option<Arc<Cluster>>> {
        let shared = self.shared_dir.as_deref().unwrap_or(spill_dir);
        self.cluster.as_deref().map(|url| built::cluster(url, shared).map(Arc::new)).transpose()
    }
}

impl Scheduler {
    pub fn execute(self) -> Result<()> {
        built::scheduler((self.bind, self.port).into(), self.executor_timeout)
    }
}

impl Executor {
    pub fn execute(self) -> Result<()> {
        built::executor(&self.scheduler, (self.bind, self.port).into(), &self.limits)
    }
}

#[cfg(feature = "cluster")]
mod built {
    use std::net::SocketAddr;

    use featmill::engine::cluster::ballista::{Address, Client, serve_executor, serve_scheduler};

    use super::{Cluster, Limits, Path, Result};
    use crate::cli::say;

    pub fn cluster(url: &str, shared: &Path) -> Result<Cluster> {
        Ok(Cluster::new(Client::new(Address::parse(url)?)?, shared))
    }

    pub fn scheduler(address: SocketAddr, timeout_seconds: u64) -> Result<()> {
        serve_scheduler(address, timeout_seconds, |address| say(format_args!("listening on http://{address}")))
    }

    pub fn executor(url: &str, address: SocketAddr, limits: &Limits) -> Result<()> {
        let scheduler = Address::parse(url)?;
        let joined = |address| say(format_args!("listening on {address}, working for {scheduler}"));
        serve_executor(&scheduler, address, limits.resources(), &limits.spill_dir(), joined)
    }
}

#[cfg(not(feature = "cluster"))]
mod built {
    use std::net::SocketAddr;

    use super::{Cluster, Limits, Path, Result};

    fn absent<T>() -> Result<T> {
        Err(featmill::Error::recipe(
            "this featmill was built without cluster support; \
             in its source folder, run `cargo install --locked --path . --features cluster`",
        ))
    }

    pub fn cluster(_: &str, _: &Path) -> Result<Cluster> {
        absent()
    }

    pub fn scheduler(_: SocketAddr, _: u64) -> Result<()> {
        absent()
    }

    pub fn executor(_: &str, _: SocketAddr, _: &Limits) -> Result<()> {
        absent()
    }
}
