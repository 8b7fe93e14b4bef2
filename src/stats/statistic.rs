//! What a statistic is: start, add blocks, merge, finish. It and its partial results serialise.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

use crate::graph::{Node, Rows};
use crate::{Error, ErrorKind, Result};

/// One block of a request's inputs, cut down to its row set.
pub struct Block<'a> {
    pub number: usize,
    pub rows: usize,
    pub inputs: &'a [ArrayRef],
}

/// The answer must not depend on where the blocks were divided between partial results. Counts have that by nature;
/// floats get it from a [`Tree`](super::Tree) or an exact sum.
pub trait Statistic: Serialize + Send + Sync + 'static {
    type Partial: Serialize + DeserializeOwned + Send + 'static;
    type Answer: Send + Sync + 'static;

    /// False for an answer that is too large to keep, or has side effects.
    const REMEMBERED: bool = true;
    /// False if one partial result has to see all the blocks.
    const DIVISIBLE: bool = true;

    /// For a statistic whose answers are only sometimes too large to keep.
    fn remembered(&self) -> bool {
        Self::REMEMBERED
    }

    fn start(&self) -> Self::Partial;

    /// Called for every block in order, empty ones too.
    fn add(&self, partial: &mut Self::Partial, block: &Block<'_>) -> Result<()>;

    /// Called after a partial result's last block.
    fn seal(&self, _partial: &mut Self::Partial) -> Result<()> {
        Ok(())
    }

    /// `later` holds the blocks that follow those of `partial`.
    fn merge(&self, partial: &mut Self::Partial, later: Self::Partial) -> Result<()>;

    fn finish(&self, partial: Self::Partial) -> Result<Self::Answer>;

    /// The memory to reserve for a partial result; before `start`, for `None`.
    fn bytes(&self, _partial: Option<&Self::Partial>) -> usize {
        0
    }

    /// The memory of an answer that is remembered, where that can be much.
    fn answer_bytes(&self, _answer: &Self::Answer) -> usize {
        0
    }
}

pub type Partial = Box<dyn Any + Send>;
pub type Answer = Arc<dyn Any + Send + Sync>;

/// A statistic that can be named in a serialised pass. [`statistic!`] implements it.
#[typetag::serde]
pub trait AnyStatistic: Erased {}

macro_rules! statistic {
    ($type:ident, $name:literal) => {
        #[typetag::serde(name = $name)]
        impl $crate::stats::AnyStatistic for $type {}
    };
}
pub(crate) use statistic;

/// [`Statistic`] as the engine sees it.
pub trait Erased: Send + Sync {
    fn is_remembered(&self) -> bool;
    fn is_divisible(&self) -> bool;
    fn start_any(&self) -> Partial;
    fn add_any(&self, partial: &mut Partial, block: &Block<'_>) -> Result<()>;
    fn seal_any(&self, partial: &mut Partial) -> Result<()>;
    fn merge_any(&self, partial: &mut Partial, later: Partial) -> Result<()>;
    fn finish_any(&self, partial: Partial) -> Result<Answer>;
    fn bytes_any(&self, partial: Option<&Partial>) -> usize;
    fn answer_bytes_any(&self, answer: &Answer) -> usize;
    fn encode(&self, partial: &Partial) -> Result<Vec<u8>>;
    fn decode(&self, bytes: &[u8]) -> Result<Partial>;
}

const OWN: &str = "a statistic gets back the partial results that it started";

impl<S: Statistic> Erased for S {
    fn is_remembered(&self) -> bool {
        self.remembered()
    }

    fn is_divisible(&self) -> bool {
        S::DIVISIBLE
    }

    fn start_any(&self) -> Partial {
        Box::new(self.start())
    }

    fn add_any(&self, partial: &mut Partial, block: &Block<'_>) -> Result<()> {
        self.add(partial.downcast_mut().expect(OWN), block)
    }

    fn seal_any(&self, partial: &mut Partial) -> Result<()> {
        self.seal(partial.downcast_mut().expect(OWN))
    }

    fn merge_any(&self, partial: &mut Partial, later: Partial) -> Result<()> {
        self.merge(partial.downcast_mut().expect(OWN), *later.downcast().expect(OWN))
    }

    fn finish_any(&self, partial: Partial) -> Result<Answer> {
        Ok(Arc::new(self.finish(*partial.downcast().expect(OWN))?))
    }

    fn bytes_any(&self, partial: Option<&Partial>) -> usize {
        self.bytes(partial.map(|partial| partial.downcast_ref().expect(OWN)))
    }

    fn answer_bytes_any(&self, answer: &Answer) -> usize {
        answer.downcast_ref().map_or(0, |answer| self.answer_bytes(answer))
    }

    fn encode(&self, partial: &Partial) -> Result<Vec<u8>> {
        postcard::to_vec(partial.downcast_ref::<S::Partial>().expect(OWN)).map_err(|e| Error::new(ErrorKind::Io, e))
    }

    fn decode(&self, bytes: &[u8]) -> Result<Partial> {
        Ok(Box::new(postcard::from_bytes::<S::Partial>(bytes).map_err(|e| Error::new(ErrorKind::Io, e))?))
    }
}

/// A statistic of some columns over some rows.
#[derive(Clone)]
pub struct Request {
    pub statistic: Arc<dyn AnyStatistic>,
    pub inputs: Vec<Node>,
    pub rows: Rows,
    pub blocks: Range<usize>,
}

impl Request {
    /// Its row set, if it has one, and then its inputs.
    pub fn nodes(&self) -> impl Iterator<Item = &Node> {
        self.rows.0.iter().chain(&self.inputs)
    }

    /// Equal for equal requests.
    pub fn key(&self) -> u128 {
        let mut hasher = Xxh3::new();
        let described = serde_json::to_vec(&(&self.statistic, &self.blocks, self.rows.0.is_some()));
        hasher.update(&described.expect("statistics serialise as JSON"));
        self.nodes().for_each(|node| hasher.update(&node.id().0.to_le_bytes()));
        hasher.digest128()
    }
}
