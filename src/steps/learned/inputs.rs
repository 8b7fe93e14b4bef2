//! Columns that are read together as points, and so may have no gaps at fit.

use itertools::Itertools;

use crate::arrays::floats;
use crate::kernels::linalg::Matrix;
use crate::resources::Reservation;
use crate::stats::Stats;
use crate::steps::finite;
use crate::steps::prelude::*;

pub struct Inputs {
    pub numbers: Vec<Node>,
    pub means: Vec<f64>,
    /// The population's, or 1 for a constant column.
    pub deviations: Vec<f64>,
}

/// Sampled rows, which count against the memory limit.
pub struct Sample {
    pub points: Matrix,
    _held: Reservation,
}

impl Inputs {
    pub async fn new(columns: &[Column], stats: &Stats) -> Result<Self> {
        let numbers = columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?;
        let (moments, rows) = (in_order(numbers.iter().map(|node| stats.moments(node))).await?, stats.count().await?);
        let gappy = columns.iter().zip(&moments).filter(|(_, all)| all.count < rows).collect_vec();
        if let [(first, all), others @ ..] = &gappy[..] {
            let others =
                if others.is_empty() { String::new() } else { format!(", and {} more have gaps", others.len()) };
            return Err(Error::data(format!(
                "`{}` is missing in {} of {rows} training rows{others}; put `impute` before this step",
                first.name,
                rows - all.count
            )));
        }
        let (mut means, mut deviations) = (Vec::new(), Vec::new());
        for (column, all) in columns.iter().zip(moments) {
            let finite = |value| finite(value).map_err(|error| error.context(format!("`{}`", column.name)));
            means.push(finite(all.mean())?);
            deviations.push(Some(finite(all.variance())?.sqrt()).filter(|&spread| spread > 0.0).unwrap_or(1.0));
        }
        Ok(Self { numbers, means, deviations })
    }

    pub fn scaled(&self, standardize: bool) -> Vec<Node> {
        let scale = |(index, node): (usize, &Node)| match standardize {
            true => ops::scaled(node, self.means[index], self.deviations[index]),
            false => node.clone(),
        };
        self.numbers.iter().enumerate().map(scale).collect()
    }
}

impl Sample {
    /// All the rows of `stats`, in input order.
    pub async fn of(numbers: &[Node], stats: &Stats) -> Result<Self> {
        let (rows, held) = (stats.count().await? as usize, stats.resources().memory.reserve("a sample of rows"));
        // The columns, the points, and a working copy of those.
        held.resize(3 * 8 * rows * numbers.len())?;
        let arrays = stats.collect(numbers).await?;
        let columns = arrays.iter().map(floats).collect_vec();
        Ok(Self { points: Matrix::from_fn(rows, columns.len(), |row, column| columns[column][row]), _held: held })
    }
}
