//! Exact order statistics by selection: count rows per cell of a grid, then look only into the cells that hold a
//! wanted rank. Filled and monotone columns borrow those of their source.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Block, Statistic, Stats, statistic};
use crate::Result;
use crate::arrays::{Memo, code_array, floats, mask, number_array};
use crate::graph::ops::Codes;
use crate::graph::{Eval, Node, Op, Order};
use crate::kernels::grid::Grid;
use crate::kernels::simd;

const MOST_STEPS: usize = 1 << 14;
const ROWS_PER_STEP: u64 = 32;

/// Of a column's present values. With none, `min` is above `max`.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub count: u64,
    pub min: f64,
    pub max: f64,
}

/// Runs a one-input operation on a few values.
fn applied(node: &Node, op: &dyn Op, values: Vec<f64>) -> Result<Vec<f64>> {
    let (rows, inputs, memo) = (values.len(), &[number_array(values)], &mut Memo::default());
    let mut block = Eval { inputs, tables: node.tables(), data_type: node.data_type(), rows, first_row: 0, memo };
    Ok(floats(&op.eval(&mut block)?).to_vec())
}

impl Stats {
    pub fn extent<'a>(&'a self, column: &Node) -> LocalBoxFuture<'a, Result<Extent>> {
        let node = column.number();
        async move {
            match self.order_of(&node).await? {
                Order::Filled(value) => {
                    let (Extent { count, min, max }, rows) =
                        (self.extent(&node.inputs()[0]).await?, self.count().await?);
                    let (min, max) = if count < rows { (min.min(value), max.max(value)) } else { (min, max) };
                    Ok(Extent { count: rows, min, max })
                }
                Order::Kept if let Some(op) = node.op() => {
                    let source = self.extent(&node.inputs()[0]).await?;
                    let ends = applied(&node, op, vec![source.min, source.max])?;
                    Ok(Extent { min: ends[0], max: ends[1], ..source })
                }
                _ => self.moments(&node).await.map(|all| Extent { count: all.count, min: all.min, max: all.max }),
            }
        }
        .boxed_local()
    }

    /// A monotone operation keeps the ranks only if it is defined over its source's whole range.
    async fn order_of(&self, node: &Node) -> Result<Order> {
        let Some(op) = node.op() else { return Ok(Order::Unknown) };
        if let Order::Kept = op.order() {
            let source = self.extent(&node.inputs()[0]).await?;
            if source.count == 0 || applied(node, op, vec![source.min, source.max])?.iter().any(|end| end.is_nan()) {
                return Ok(Order::Unknown);
            }
        }
        Ok(op.order())
    }

    /// The present values that sorting would put at these positions, which count from 0 and must exist.
    pub fn ranked<'a>(&'a self, column: &Node, ranks: &'a [u64]) -> LocalBoxFuture<'a, Result<Vec<f64>>> {
        let node = column.number();
        async move {
            match self.order_of(&node).await? {
                Order::Filled(value) => self.ranked_after_filling(&node.inputs()[0], value, ranks).await,
                Order::Kept if let Some(op) = node.op() => {
                    applied(&node, op, self.ranked(&node.inputs()[0], ranks).await?)
                }
                _ => self.select(&node, ranks).await,
            }
        }
        .boxed_local()
    }

    /// The filled values form one run, so a rank holds the source's value at that rank, the one as many places
    /// earlier as there were gaps, or the fill: whichever lies between the other two.
    async fn ranked_after_filling(&self, source: &Node, fill: f64, ranks: &[u64]) -> Result<Vec<f64>> {
        let present = self.extent(source).await?.count;
        let gaps = self.count().await? - present;
        let around = |rank: u64| [rank.checked_sub(gaps), Some(rank).filter(|&rank| rank < present)];
        let wanted: Vec<u64> = ranks.iter().flat_map(|&rank| around(rank)).flatten().collect();
        let mut values = self.ranked(source, &wanted).await?.into_iter();
        let between = |&rank: &u64| {
            let [low, high] = around(rank).map(|rank| rank.and_then(|_| values.next()));
            fill.max(low.unwrap_or(fill)).min(high.unwrap_or(f64::MAX))
        };
        Ok(ranks.iter().map(between).collect())
    }

    async fn select(&self, numbers: &Node, ranks: &[u64]) -> Result<Vec<f64>> {
        let Extent { count, min, max } = self.extent(numbers).await?;
        if min == max || ranks.is_empty() {
            return Ok(vec![min; ranks.len()]);
        }
        let grid = Grid::new(min, max, ((count / ROWS_PER_STEP) as usize).min(MOST_STEPS));
        let cells = Codes { node: Node::map(Cell(grid), DataType::Int32, [numbers.clone()]), size: grid.cells() + 1 };
        let counts = self.counts(&cells).await?;

        // The distinct ranks by cell, each counted from its cell's first row.
        let mut wanted: Vec<(usize, Vec<u64>)> = Vec::new();
        let (distinct, mut cell, mut before) = (ranks.iter().copied().sorted().dedup().collect_vec(), 0, 0);
        for &rank in &distinct {
            while before + u64::from(counts[cell]) <= rank {
                (before, cell) = (before + u64::from(counts[cell]), cell + 1);
            }
            match wanted.last_mut() {
                Some((last, ranks)) if *last == cell => ranks.push(rank - before),
                _ => wanted.push((cell, vec![rank - before])),
            }
        }

        let resources = self.resources();
        let room = (resources.memory.limit() / (64 * resources.threads)).clamp(1 << 10, 1 << 22) as u64;
        let (mut values, mut batches, mut used) = (Vec::new(), Vec::<Vec<_>>::new(), u64::MAX);
        for (cell, ranks) in wanted {
            let rows = u64::from(counts[cell]);
            if let Some(value) = grid.only_value(cell) {
                values.extend(ranks.iter().map(|_| value));
            } else if rows > room {
                values.extend(self.only(&cells.within(cell..cell + 1)).ranked(numbers, &ranks).await?);
            } else if let Some(batch) = batches.last_mut().filter(|_| used + rows <= room) {
                batch.push((cell, ranks));
                used += rows;
            } else {
                batches.push(vec![(cell, ranks)]);
                used = rows;
            }
        }
        for wanted in batches {
            let found = self.ask(Selection { grid, wanted }, [numbers.clone()]).await?;
            values.extend(Arc::unwrap_or_clone(found));
        }
        values.sort_by(f64::total_cmp);
        Ok(ranks.iter().map(|rank| values[distinct.partition_point(|other| other < rank)]).collect())
    }
}

#[derive(Serialize, Deserialize)]
struct Cell(Grid);

#[typetag::serde(name = "grid_cell")]
impl Op for Cell {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        Ok(code_array(self.0.locate(block.floats(0))))
    }
}

/// Gathers the values of some cells, and finds ranks within each.
#[derive(Serialize, Deserialize)]
struct Selection {
    grid: Grid,
    wanted: Vec<(usize, Vec<u64>)>,
}
statistic!(Selection, "ranks");

#[derive(Serialize, Deserialize)]
struct Gathered {
    /// For each cell of the grid, one more than its place in `values`, or 0.
    #[serde(skip)]
    places: Vec<u16>,
    values: Vec<Vec<f64>>,
}

impl Selection {
    /// The values in at most `N` wanted cells, and a few beside them. Rounding to single precision keeps their order,
    /// and tests twice as many at a time.
    fn candidates<const N: usize>(&self, numbers: &[f64]) -> Vec<f64> {
        let ends = |i: usize| self.wanted.get(i).map_or((f64::NAN, f64::NAN), |(cell, _)| self.grid.ends(*cell));
        let ends: [_; N] = std::array::from_fn(|i| (ends(i).0 as f32, ends(i).1 as f32));
        let cells_around = simd::map(
            &simd::map(numbers, |x| x as f32),
            #[inline(always)]
            move |x| {
                let mut count = 0;
                for (low, high) in ends {
                    count += i32::from(low <= x) - i32::from(high < x);
                }
                count
            },
        );
        mask(&cells_around, |count| count > 0).set_indices().map(|row| numbers[row]).collect()
    }
}

impl Statistic for Selection {
    type Partial = Gathered;
    type Answer = Vec<f64>;

    fn start(&self) -> Gathered {
        let mut places = vec![0; self.grid.cells() + 1];
        self.wanted.iter().zip(1..).for_each(|((cell, _), place)| places[*cell] = place);
        Gathered { places, values: vec![Vec::new(); self.wanted.len()] }
    }

    fn add(&self, Gathered { places, values }: &mut Gathered, block: &Block<'_>) -> Result<()> {
        let numbers = floats(&block.inputs[0]);
        let numbers = &match self.wanted.len() {
            ..=4 => Cow::Owned(self.candidates::<4>(numbers)),
            5..=9 => Cow::Owned(self.candidates::<9>(numbers)),
            10..=16 => Cow::Owned(self.candidates::<16>(numbers)),
            _ => Cow::Borrowed(numbers),
        };
        let cells = self.grid.locate(numbers);
        // Nearly every run holds no wanted value, so test a run at a time.
        for (cells, numbers) in cells.chunks(8).zip(numbers.chunks(8)) {
            if cells.iter().fold(0, |any, &cell| any | places[cell as usize]) != 0 {
                for (&cell, &x) in cells.iter().zip(numbers) {
                    if let Some(place) = places[cell as usize].checked_sub(1) {
                        values[usize::from(place)].push(x);
                    }
                }
            }
        }
        Ok(())
    }

    fn merge(&self, partial: &mut Gathered, later: Gathered) -> Result<()> {
        partial.values.iter_mut().zip(later.values).for_each(|(values, more)| values.extend(more));
        Ok(())
    }

    fn finish(&self, partial: Gathered) -> Result<Vec<f64>> {
        let mut found = Vec::new();
        for (mut values, (_, ranks)) in partial.values.into_iter().zip(&self.wanted) {
            if ranks.len() > 8 {
                values.sort_unstable_by(f64::total_cmp);
                found.extend(ranks.iter().map(|&rank| values[rank as usize]));
            } else {
                found.extend(ranks.iter().map(|&rank| *values.select_nth_unstable_by(rank as usize, f64::total_cmp).1));
            }
        }
        Ok(found)
    }

    fn bytes(&self, partial: Option<&Gathered>) -> usize {
        partial.map_or(0, |partial| partial.values.iter().map(|values| 8 * values.capacity()).sum())
    }
}
