use itertools::Itertools;

use super::inputs::{Inputs, Sample};
use super::outputs::{add_coordinates, by_chunks, input_rows, rounded, several, table};
use crate::arrays::floats;
use crate::kernels::linalg::{Matrix, Packed, add_scaled};
use crate::kernels::manifold::{Embedding, MOST_TSNE_DIMENSIONS, Mapping, Neighbour, nearest};
use crate::kernels::random::thinned;
use crate::stats::Stats;
use crate::steps::prelude::*;
use crate::steps::profile::{Aim, PLOTTED_ROWS};

/// Few, so that a row at the edge of a cluster does not land between clusters.
const PLACING_NEIGHBOURS: usize = 5;

/// Adds a row's place on a map of the data, as `{method}1` and on. Use it where rows lie along a curved sheet or in
/// clusters that `pca` would fold together. The map is drawn from a seeded sample. Every row, new ones too, is placed
/// among its five nearest rows of the sample, by inverse squared distance.
///
/// ```yaml
/// - embed: {columns: [carapace_width, lat, lon], method: spectral, sample: 32}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Embed {
    /// lle keeps each row the same blend of its neighbours, spectral keeps neighbours close, tsne parts clusters, and
    /// mds keeps all distances.
    method: Embedding,
    /// How many columns to add; at most 3 for tsne.
    #[serde(default = "two")]
    #[schemars(range(min = 1, max = 100))]
    dimensions: usize,
    /// The size of a neighbourhood: 12 by default. For tsne it is the perplexity, 30 by default. mds needs none.
    #[schemars(range(min = 2, max = 200))]
    neighbors: Option<usize>,
    /// The most rows that the map is drawn from: 2,000 by default, and 5,000 for tsne. Time grows as its square or
    /// faster, so the limit is 10,000, and 30,000 for tsne.
    #[schemars(range(min = 3))]
    sample: Option<usize>,
    /// Standardises each column first, so that units do not matter.
    #[serde(default = "yes")]
    standardize: bool,
}

fn two() -> usize {
    2
}

fn yes() -> bool {
    true
}

impl Embed {
    fn template(&self) -> String {
        format!("{}{{i}}", self.method.name())
    }

    /// The usual size of the sample, and the largest.
    fn samples(&self) -> (usize, usize) {
        if self.method == Embedding::Tsne { (5_000, 30_000) } else { (2_000, 10_000) }
    }
}

impl Step for Embed {
    fn signature(&self) -> Signature {
        Signature::on_numbers().may_add(self.template(), Kind::Numeric).asks(&["moments", "sample"])
    }

    fn check(&self) -> Result<()> {
        let (method, most) = (self.method.name(), self.samples().1);
        if self.method == Embedding::Tsne && self.dimensions > MOST_TSNE_DIMENSIONS {
            let excess = format!("tsne draws at most {MOST_TSNE_DIMENSIONS} dimensions");
            return Err(Error::recipe(excess).in_option("dimensions"));
        }
        if self.sample.is_some_and(|rows| rows > most) {
            return Err(Error::recipe(format!("{method} takes a `sample` of at most {most} rows")).in_option("sample"));
        }
        Ok(())
    }
}

impl TableStep for Embed {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let numbers = Inputs::new(columns, &fit.stats).await?.scaled(self.standardize);
        let size = self.sample.unwrap_or(self.samples().0);
        let sampled = fit.stats.sample(size as u64, fit.salt("sample")).await?;
        let sample = Sample::of(&numbers, &sampled).await?;
        let (points, positions) = sample.points.distinct_rows();
        let (rows, dimensions) = (points.height(), self.dimensions);
        if rows < dimensions + 2 {
            return Err(Error::data(format!(
                "{dimensions} dimensions need at least {} distinct rows, and the sample has {rows}",
                dimensions + 2
            )));
        }
        // Sums of squared distances must stay finite.
        let squares: f64 = points.values.iter().map(|x| x * x).sum();
        crate::steps::finite(squares * 4.0 * rows as f64)?;
        let neighbours = self.neighbors.unwrap_or(self.method.usual_neighbours()).min(rows - 1);
        if let Some(wanted) = self.neighbors.filter(|&wanted| wanted > neighbours && self.method != Embedding::Mds) {
            fit.warn(format!(
                "`neighbors` is {wanted}, but the sample has {rows} distinct rows, so it takes {neighbours}"
            ));
        }
        let mapping = Mapping { dimensions, neighbours, salt: fit.salt("map"), resources: fit.stats.resources() };
        let map = self.method.map(&points, mapping)?;
        if map.pieces > 1 {
            fit.warn(format!(
                "the graph of {neighbours} neighbours is in {} pieces, so the first dimensions only tell the pieces \
                 apart; raise `neighbors` or `dimensions`, or use tsne",
                map.pieces
            ));
        }
        let tables = [table(points.values), table(map.places.values.clone())];
        let places = Node::map_with(Place { neighbors: PLACING_NEIGHBOURS }, several(dimensions), numbers, tables);
        let names = add_coordinates(fit, columns, &self.template(), &places);
        fit.learned(&names[0], json!({"sample": positions.len(), "distinct_rows": rows}));
        self.plot(&names, &positions.iter().map(|&at| &map.places[at]).collect_vec(), &sampled, fit).await
    }
}

impl Embed {
    /// Reports the first two coordinates of some sampled rows, with their targets for colour.
    async fn plot(&self, names: &[String], places: &[&[f64]], sampled: &Stats, fit: &Fit<'_>) -> Result<()> {
        let rows = thinned(places.len(), PLOTTED_ROWS).collect_vec();
        let axis = |(axis, name): (usize, &String)| json!({"name": name, "values": rows.iter().map(|&row| rounded(places[row][axis])).collect_vec()});
        let axes = names.iter().take(2).enumerate().map(axis).collect_vec();
        let mut plot = json!({"title": self.method.title(), "sample": places.len(), "axes": axes});
        if let Some(aim) = Aim::of(fit.shared.target.as_ref(), sampled).await? {
            let target = aim.profile(sampled, places.len() as u64, 0).await?;
            plot["outcomes"] = rows.iter().map(|&row| target.sample[row]).collect();
            plot["target"] = json!(target);
        }
        fit.report("embedding", plot);
        Ok(())
    }
}

/// Its tables are the sampled rows and their places.
#[derive(Serialize, Deserialize)]
struct Place {
    neighbors: usize,
}

#[typetag::serde(name = "place_among_neighbors")]
impl Op for Place {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let ([points, places], width) = ([0, 1].map(|index| floats(block.tables[index].array())), block.inputs.len());
        let dimensions = places.len() / (points.len() / width);
        let points = block.memo.get(&[], || Ok(Packed::of_rows(&Matrix { values: points.to_vec(), width })))?;
        by_chunks(block, |rows| {
            let (columns, mut placed) = (input_rows(block, rows.clone()), Matrix::zeros(rows.len(), dimensions));
            let queries = Matrix::from_fn(rows.len(), width, |row, column| columns[column][row]);
            let mut slots = placed.rows_mut();
            nearest(&points, &queries.values, width, self.neighbors, |near| {
                blend(near, places, slots.next().expect("a slot for each query"));
            });
            placed.transposed()
        })
    }

    fn worth_caching(&self) -> bool {
        true
    }
}

/// A row of the sample gets its own place, and a row with a gap, which has no neighbours, gets none.
fn blend(near: &[Neighbour], places: &[f64], place: &mut [f64]) {
    let Some(least) = near.first().map(|nearest| nearest.squared_distance) else { return place.fill(f64::NAN) };
    let weight = |other: &Neighbour| if other.squared_distance > least { least / other.squared_distance } else { 1.0 };
    let (total, dimensions): (f64, _) = (near.iter().map(weight).sum(), place.len());
    near.iter().for_each(|other| add_scaled(place, weight(other) / total, &places[other.index * dimensions..]));
}
