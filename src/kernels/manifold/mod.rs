//! Maps of points in a few dimensions. Points are the rows of a matrix, and so are their places.

mod mds;
mod neighbours;
mod spectral;
mod tsne;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use neighbours::{Neighbour, nearest};
pub use tsne::MOST_DIMENSIONS as MOST_TSNE_DIMENSIONS;

use super::linalg::{Eigen, Matrix};
use crate::Result;
use crate::resources::Resources;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Embedding {
    Lle,
    Spectral,
    Tsne,
    Mds,
}

/// How to draw a map.
#[derive(Clone, Copy)]
pub struct Mapping<'a> {
    pub dimensions: usize,
    /// Fewer than the points.
    pub neighbours: usize,
    pub salt: u64,
    pub resources: &'a Resources,
}

pub struct Map {
    pub places: Matrix,
    /// How many pieces the graph of neighbours is in, for the methods that cannot relate one to another; else 1.
    pub pieces: usize,
}

impl Embedding {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lle => "lle",
            Self::Spectral => "spectral",
            Self::Tsne => "tsne",
            Self::Mds => "mds",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Lle => "Locally linear embedding",
            Self::Spectral => "Spectral embedding",
            Self::Tsne => "t-SNE",
            Self::Mds => "Multidimensional scaling",
        }
    }

    pub fn usual_neighbours(self) -> usize {
        if self == Self::Tsne { 30 } else { 12 }
    }

    /// Needs at least two more points than dimensions.
    pub fn map(self, points: &Matrix, mapping: Mapping<'_>) -> Result<Map> {
        let whole = |places| Map { places, pieces: 1 };
        match self {
            Self::Lle => spectral::locally_linear(points, mapping),
            Self::Spectral => spectral::laplacian(points, mapping),
            Self::Tsne => tsne::tsne(points, mapping).map(whole),
            Self::Mds => mds::mds(points, mapping).map(whole),
        }
    }
}

/// The points along their principal axes, with a row for each axis. Axes that they do not spread along are 0.
fn principal_coordinates(points: &Matrix, mapping: Mapping<'_>) -> Result<Matrix> {
    let mut columns = points.transposed();
    for column in columns.rows_mut() {
        let mean = column.iter().sum::<f64>() / column.len() as f64;
        column.iter_mut().for_each(|x| *x -= mean);
    }
    let scatter = |axes: &Matrix| axes.times(&columns).times_transposed(&columns);
    let axes = Eigen::leading(points.width, mapping.dimensions, 8, mapping.salt, scatter)?;
    let mut coordinates = axes.vectors.times(&columns);
    coordinates.values.resize(mapping.dimensions * points.height(), 0.0);
    Ok(coordinates)
}
