use itertools::Itertools;

use super::inputs::Inputs;
use super::outputs::{add_coordinates, by_chunks, input_rows, rounded, several, table};
use crate::arrays::floats;
use crate::kernels::linalg::{Eigen, Matrix, Packed, dot, orient};
use crate::steps::prelude::*;

const NAME: &str = "pc{i}";
/// Decomposing takes time as the cube of this.
const MOST_COLUMNS: usize = 2_000;
const LOADINGS_SHOWN: usize = 8;

/// Replaces correlated columns with a few uncorrelated ones, `pc1` and on, that hold most of their variance. Use it
/// before a linear model or distances. It learns from every training row. Each axis has its largest loading positive.
///
/// ```yaml
/// - pca: {columns: [carapace_width, carapace_length, age], components: 2}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Pca {
    /// How many to keep, in place of `variance`.
    #[schemars(range(min = 1))]
    components: Option<usize>,
    /// Keeps the fewest components that hold this share of the variance; 0.95 by default. 1 drops only exact
    /// dependencies.
    variance: Option<Share>,
    /// Divides each column by its standard deviation first, so that units do not matter.
    standardize: bool,
    /// Gives each component a variance of 1.
    whiten: bool,
    /// Treats the columns as a grid of this many rows and columns, filled row by row, such as `[7, 24]` for the hours of
    /// a week. Each axis is then a pattern of rows times a pattern of columns (multilinear PCA).
    shape: Option<[usize; 2]>,
}

impl Default for Pca {
    fn default() -> Self {
        Self { components: None, variance: None, standardize: true, whiten: false, shape: None }
    }
}

impl Step for Pca {
    fn signature(&self) -> Signature {
        let on = Signature::on(&[Kind::Numeric, Kind::Flag]).numbers();
        on.may_add(NAME, Kind::Numeric).encoder().asks(&["moments", "gram"])
    }

    fn check(&self) -> Result<()> {
        match (self.components, self.variance) {
            (Some(_), Some(_)) => Err(Error::recipe("give `components` or `variance`, not both").in_option("variance")),
            (_, Some(Share(0.0))) => Err(Error::recipe("`variance` must be above 0").in_option("variance")),
            _ => Ok(()),
        }
    }
}

impl TableStep for Pca {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let size = columns.len();
        self.check_size(size)?;
        let inputs = Inputs::new(columns, &fit.stats).await?;
        let scales = if self.standardize { inputs.deviations } else { vec![1.0; size] };
        let gram = fit.stats.gram(&inputs.numbers).await?;
        let covariance = Matrix::from_fn(size, size, |i, j| {
            let pair = gram.pair(i, j);
            if pair.squares.contains(&0.0) { 0.0 } else { pair.products / pair.count / scales[i] / scales[j] }
        });
        let mut axes = self.shape.map_or_else(|| Eigen::of(&covariance), |shape| grid_axes(&covariance, shape))?;
        let total: f64 = axes.values[..axes.rank()].iter().sum();
        axes.truncate(self.count(&axes, total, fit)?);

        let weights = Matrix::from_fn(axes.values.len(), size, |axis, column| {
            axes.vectors[axis][column] / scales[column] / if self.whiten { axes.values[axis].sqrt() } else { 1.0 }
        });
        let tables = [table(inputs.means), table(weights.values)];
        let scores = Node::map_with(Project, several(axes.values.len()), inputs.numbers, tables);
        let (names, mut so_far) = (add_coordinates(fit, columns, NAME, &scores), 0.0);
        for ((name, variance), axis) in names.iter().zip(&axes.values).zip(axes.vectors.rows()) {
            so_far += variance;
            let largest = columns.iter().zip(axis).sorted_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            let loadings: serde_json::Map<_, _> =
                largest.take(LOADINGS_SHOWN).map(|(column, &x)| (column.name.clone(), rounded(x).into())).collect();
            let [share, cumulative] = [*variance, so_far].map(|part| rounded(part / total));
            fit.learned(name, json!({"explained_variance": share, "cumulative": cumulative, "loadings": loadings}));
        }
        Ok(())
    }
}

impl Pca {
    fn check_size(&self, size: usize) -> Result<()> {
        if size > MOST_COLUMNS {
            return Err(Error::recipe(format!(
                "it has {size} columns, and the limit is {MOST_COLUMNS}; `select` first"
            )));
        }
        if let Some(count) = self.components.filter(|&count| count > size) {
            let excess = format!("`components` is {count}, but there are only {size} columns");
            return Err(Error::recipe(excess).in_option("components"));
        }
        match self.shape {
            Some([rows, columns]) if rows.checked_mul(columns) != Some(size) => {
                Err(Error::recipe(format!("{size} columns do not fill a grid of {rows} by {columns}"))
                    .in_option("shape"))
            }
            _ => Ok(()),
        }
    }

    /// How many axes to keep.
    fn count(&self, axes: &Eigen, total: f64, fit: &Fit<'_>) -> Result<usize> {
        let rank = axes.rank();
        if rank == 0 {
            return Err(Error::data("every column is constant in the training rows, so there is no component"));
        }
        if let Some(count) = self.components {
            if count > rank {
                fit.warn(format!(
                    "`components` is {count}, but the training rows span only {rank}, so it makes {rank}"
                ));
            }
            return Ok(count.min(rank));
        }
        let (share, mut so_far) = (self.variance.map_or(0.95, |share| share.0), 0.0);
        let enough = axes.values[..rank].iter().position(|variance| {
            so_far += variance;
            share < 1.0 && so_far >= share * total
        });
        Ok(enough.map_or(rank, |last| last + 1))
    }
}

/// Every product of a principal axis of the grid's rows with one of its columns, by falling variance (Lu, Plataniotis
/// and Venetsanopoulos, 2008, with full projections).
fn grid_axes(covariance: &Matrix, [height, width]: [usize; 2]) -> Result<Eigen> {
    let between_rows = |a, b| (0..width).map(|column| covariance[a * width + column][b * width + column]).sum();
    let between_columns = |a, b| (0..height).map(|row| covariance[row * width + a][row * width + b]).sum();
    let rows = Eigen::of(&Matrix::from_fn(height, height, between_rows))?.vectors;
    let columns = Eigen::of(&Matrix::from_fn(width, width, between_columns))?.vectors;
    let size = height * width;
    let all = Matrix::from_fn(size, size, |axis, cell| {
        rows[axis / width][cell / width] * columns[axis % width][cell % width]
    });
    let images = all.times(covariance);
    let ranked = all.rows().zip(images.rows()).map(|(axis, image)| (dot(axis, image), axis));
    let (values, axes): (Vec<_>, Vec<_>) = ranked.sorted_by(|a, b| b.0.total_cmp(&a.0)).unzip();
    let mut vectors = Matrix { values: axes.concat(), width: size };
    vectors.rows_mut().for_each(orient);
    Ok(Eigen { values, vectors })
}

/// Its tables are each input's centre, and for each result the inputs' weights.
#[derive(Serialize, Deserialize)]
struct Project;

#[typetag::serde(name = "project")]
impl Op for Project {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let [centres, weights] = [0, 1].map(|index| floats(block.tables[index].array()));
        by_chunks(block, |rows| {
            let mut points = Packed::of_columns(&input_rows(block, rows));
            points.centre(centres);
            points.products(weights)
        })
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
