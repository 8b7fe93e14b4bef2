//! A job as it lies in the shared folder: passes over one graph, and the units that they are cut into.

use std::collections::HashMap;
use std::ops::Range;

use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::shipped;
use crate::engine::pass::{FlatPass, Pass};
use crate::graph::{Constant, Flat, FlatNode, Node, NodeId};
use crate::{Error, ErrorKind, Result};

/// A larger table has a file of its own, which is written once and read once by each executor.
const SMALL_TABLE_BYTES: usize = 16 << 10;

/// All that passes through the scheduler, with a unit's number.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub folder: Folder,
    pub input: u32,
    pub job: u32,
}

/// A unit's encoded partial result for each request of its pass.
pub type Results = Result<Vec<Result<Bytes>>>;

const VERSION: &str = env!("CARGO_PKG_VERSION");

impl Ticket {
    pub fn spell(&self) -> Result<String> {
        Ok(format!("{VERSION} {}", to_json(self)?))
    }

    pub fn read(text: &str) -> Result<Self> {
        match text.split_once(' ').unwrap_or_default() {
            (VERSION, ticket) => from_json(ticket),
            (other, _) => Err(Error::new(ErrorKind::Io, format!("it is featmill {VERSION}, and the driver {other}"))),
        }
    }

    pub fn input_file(&self) -> String {
        format!("input-{}", self.input)
    }

    pub fn job_file(&self) -> String {
        format!("job-{}", self.job)
    }

    pub fn results_file(&self, unit: usize) -> String {
        format!("results-{}-{unit}", self.job)
    }
}

pub fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::new(ErrorKind::Io, format!("cannot send a job: {cause}")))
}

pub fn from_json<T: DeserializeOwned>(text: &str) -> Result<T> {
    let unknown = |cause| format!("cannot read the job, which may come from another build of featmill: {cause}");
    serde_json::from_str(text).map_err(|cause| Error::new(ErrorKind::Io, unknown(cause)))
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unit {
    pub pass: usize,
    pub blocks: Range<usize>,
}

pub struct Job {
    pub passes: Vec<Pass>,
    pub units: Vec<Unit>,
}

/// The stand-in of each column that the driver has written out.
pub type ShippedColumns = HashMap<NodeId, Node>;

#[derive(Serialize, Deserialize)]
struct Stored {
    /// The nodes and passes. Operations and statistics need a format that describes itself.
    json: String,
    tables: Vec<Table>,
    units: Vec<Unit>,
}

#[derive(Serialize, Deserialize)]
enum Table {
    Here(Constant),
    File(String),
}

impl Job {
    /// `is_new` is asked once for each large table, and says whether its file is still to be written.
    pub fn store(&self, ticket: &Ticket, shipped: &ShippedColumns, mut is_new: impl FnMut(u128) -> bool) -> Result<()> {
        let mut graph = Flat::default();
        shipped.iter().for_each(|(&node, stand_in)| graph.substitute(node, stand_in));
        let passes: Vec<_> = self.passes.iter().map(|pass| FlatPass::new(pass, &mut graph)).collect();
        let json = to_json(&(&graph.nodes, passes))?;
        let place = |table: Constant| {
            if table.array().get_buffer_memory_size() <= SMALL_TABLE_BYTES {
                return Ok(Table::Here(table));
            }
            let name = format!("table-{:032x}", table.id());
            if is_new(table.id()) {
                ticket.folder.store(&name, &table)?;
            }
            Ok(Table::File(name))
        };
        let tables = graph.tables.into_iter().map(place).collect::<Result<_>>()?;
        ticket.folder.store(&ticket.job_file(), &Stored { json, tables, units: self.units.clone() })
    }

    /// `known` hands the large tables, and the indexes built on them, from one job to the next.
    pub fn load(ticket: &Ticket, known: &mut HashMap<String, Constant>) -> Result<Self> {
        let Stored { json, tables, units } = ticket.folder.load(&ticket.job_file())?;
        let earlier = std::mem::take(known);
        let fetch = |table| match table {
            Table::Here(table) => Ok(table),
            Table::File(name) => {
                let table = earlier.get(&name).cloned().map_or_else(|| ticket.folder.load(&name), Ok)?;
                known.insert(name, table.clone());
                Ok(table)
            }
        };
        let tables = tables.into_iter().map(fetch).collect::<Result<Vec<_>>>()?;
        let (mut nodes, passes): (Vec<FlatNode>, Vec<FlatPass>) = from_json(&json)?;
        nodes.iter_mut().for_each(|node| shipped::locate(&mut node.definition, &ticket.folder));
        let nodes = Flat::new(nodes, tables).build()?;
        Ok(Self { passes: passes.into_iter().map(|pass| pass.build(&nodes)).collect::<Result<_>>()?, units })
    }
}
