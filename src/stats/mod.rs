//! The few statistics that steps ask for. A step only asks: the engine decides which requests share a pass.

mod collect;
mod comoments;
mod condensed;
mod counts;
mod distinct;
mod groups;
mod items;
mod levels;
mod moments;
mod order;
mod quantiles;
mod repeats;
mod resident;
mod spread;
mod statistic;
mod sums;
mod tree;
mod vectors;
mod words;

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use futures::future::LocalBoxFuture;

pub use comoments::Gram;
pub use counts::Joint;
pub use levels::{LevelLimits, Levels};
pub use order::Extent;
pub use resident::Resident;
pub(crate) use statistic::statistic;
pub use statistic::{Answer, AnyStatistic, Block, Erased, Partial, Request, Statistic};
pub use tree::Tree;
pub use words::{Frequency, Vocabulary};

use crate::graph::{Node, Rows};
use crate::resources::{BLOCK_ROWS, Resources};
use crate::{ErrorKind, Result};

/// Whatever answers requests: the engine.
pub trait Scanner {
    fn submit(self: Rc<Self>, request: Request) -> LocalBoxFuture<'static, Result<Answer>>;
    /// In the whole input.
    fn rows(&self) -> usize;
    fn resources(&self) -> &Resources;
}

/// Statistics over one row set. Requests that are awaited together, with [`in_order`] say, are scanned together.
#[derive(Clone)]
pub struct Stats {
    scanner: Rc<dyn Scanner>,
    rows: Rows,
    blocks: Range<usize>,
}

impl Stats {
    /// Over every row of the input.
    pub fn new(scanner: Rc<dyn Scanner>) -> Self {
        Self { blocks: 0..scanner.rows().div_ceil(BLOCK_ROWS), scanner, rows: Rows::ALL }
    }

    /// Over another row set.
    pub fn over(&self, rows: Rows) -> Self {
        Self { rows, ..self.clone() }
    }

    /// Over those of these rows where `condition` is true.
    pub fn only(&self, condition: &Node) -> Self {
        self.over(self.rows.and(condition))
    }

    /// Over those of these rows that lie in some blocks of the input.
    pub fn in_blocks(&self, blocks: Range<usize>) -> Self {
        Self { blocks, ..self.clone() }
    }

    pub fn rows(&self) -> &Rows {
        &self.rows
    }

    pub fn blocks(&self) -> Range<usize> {
        self.blocks.clone()
    }

    /// How many rows the whole input has, in this row set or not.
    pub fn input_rows(&self) -> usize {
        self.scanner.rows()
    }

    /// For work on resident data, through [`Resources::map`].
    pub fn resources(&self) -> &Resources {
        self.scanner.resources()
    }

    /// Equal requests are answered once.
    pub async fn ask<S: Statistic + AnyStatistic>(
        &self,
        statistic: S,
        inputs: impl Into<Vec<Node>>,
    ) -> Result<Arc<S::Answer>> {
        let (rows, blocks) = (self.rows.clone(), self.blocks());
        let request = Request { statistic: Arc::new(statistic), inputs: inputs.into(), rows, blocks };
        let answer = Rc::clone(&self.scanner).submit(request).await?;
        Ok(answer.downcast().expect("a statistic is answered in its own type"))
    }
}

/// One part of the values, by their hash.
#[derive(Clone, Copy, serde::Serialize, serde::Deserialize)]
struct Slice {
    index: u64,
    /// A power of two.
    of: u64,
}

impl Slice {
    const MOST: u64 = 4096;

    #[inline]
    fn holds(self, fingerprint: i64) -> bool {
        self.of == 1 || crate::kernels::random::mix(fingerprint as u64) & (self.of - 1) == self.index
    }

    /// Answers for all values at once or, while that does not fit in memory, for ever smaller slices in turn.
    async fn each<T>(ask: impl AsyncFn(Self) -> Result<T>) -> Result<Vec<T>> {
        Self::until_failure(async |slice| ask(slice).await.map(Ok)).await
    }

    /// Likewise, but an inner error is final.
    async fn until_failure<T>(ask: impl AsyncFn(Self) -> Result<Result<T>>) -> Result<Vec<T>> {
        let (mut waiting, mut answers) = (vec![Self { index: 0, of: 1 }], Vec::new());
        while let Some(slice @ Self { index, of }) = waiting.pop() {
            match ask(slice).await {
                Err(error) if error.kind == ErrorKind::Memory && of < Self::MOST => {
                    waiting.extend((0..4).map(|part| Self { index: index + part * of, of: 4 * of }));
                }
                answer => answers.push(answer??),
            }
        }
        Ok(answers)
    }
}

/// Awaits many futures together. Unlike `try_join_all`, it returns the error of the earliest one that fails, not of
/// whichever fails first.
pub async fn in_order<T>(futures: impl IntoIterator<Item = impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
    use futures::TryStreamExt;
    futures.into_iter().collect::<futures::stream::FuturesOrdered<_>>().try_collect().await
}
