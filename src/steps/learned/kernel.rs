use super::inputs::{Inputs, Sample};
use super::outputs::{add_coordinates, by_chunks, input_rows, several, table};
use crate::arrays::floats;
use crate::kernels::linalg::{Eigen, Matrix, Packed};
use crate::steps::prelude::*;

const NAME: &str = "kernel{i}";

/// Adds Nyström features, `kernel1` and on, whose dot products approximate a kernel. With them a linear model draws
/// curved boundaries, as a kernel machine does. Each compares the row with one of a seeded sample of training rows.
///
/// ```yaml
/// - kernel: {columns: [carapace_width, age], kernel: rbf, components: 4}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Kernel {
    /// rbf: exp(−γ‖x − y‖²). polynomial: (γ·x·y + 1)^degree.
    kernel: Family,
    /// How many features, and so how many sampled rows.
    #[schemars(range(min = 1, max = 2000))]
    components: usize,
    /// γ; by default 1 over the number of columns.
    #[schemars(extend("exclusiveMinimum" = 0))]
    gamma: Option<f64>,
    /// Of the polynomial; 3 by default.
    #[schemars(range(min = 1, max = 20))]
    degree: Option<u32>,
    /// Standardises each column first, so that units do not matter.
    standardize: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Family {
    Rbf,
    Polynomial,
}

impl Default for Kernel {
    fn default() -> Self {
        Self { kernel: Family::Rbf, components: 100, gamma: None, degree: None, standardize: true }
    }
}

impl Step for Kernel {
    fn signature(&self) -> Signature {
        Signature::on_numbers().may_add(NAME, Kind::Numeric).asks(&["moments", "sample"])
    }

    fn check(&self) -> Result<()> {
        if self.kernel == Family::Rbf && self.degree.is_some() {
            return Err(Error::recipe("`degree` needs `kernel: polynomial`").in_option("degree"));
        }
        Ok(())
    }
}

impl TableStep for Kernel {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let numbers = Inputs::new(columns, &fit.stats).await?.scaled(self.standardize);
        let rows = fit.stats.sample(self.components as u64, fit.salt("landmarks")).await?;
        let landmarks = Sample::of(&numbers, &rows).await?.points;
        let (wanted, count) = (self.components, landmarks.height());
        if count < wanted {
            fit.warn(format!(
                "`components` is {wanted}, but there are only {count} training rows, so it makes {count}"
            ));
        }
        let gamma = self.gamma.unwrap_or(1.0 / columns.len() as f64);
        let kernel = match self.kernel {
            Family::Rbf => Nystroem::Rbf { gamma },
            Family::Polynomial => Nystroem::Polynomial { gamma, degree: self.degree.unwrap_or(3) },
        };
        let eigen = Eigen::of(&kernel.between(&Packed::of_rows(&landmarks), &landmarks.values))?;
        // The inverse square root, in the directions that the landmarks span: equal ones span fewer than their number.
        let rank = eigen.rank();
        let half =
            Matrix::from_fn(count, rank, |row, axis| eigen.vectors[axis][row] / eigen.values[axis].sqrt().sqrt());
        let tables = [table(landmarks.values), table(half.times_transposed(&half).values)];
        let names = add_coordinates(fit, columns, NAME, &Node::map_with(kernel, several(count), numbers, tables));
        fit.learned(&names[0], json!({"sample": count, "rank": rank, "gamma": gamma}));
        Ok(())
    }
}

/// Its tables are the landmarks, and for each result the weights of the kernel's values at them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Nystroem {
    Rbf { gamma: f64 },
    Polynomial { gamma: f64, degree: u32 },
}

impl Nystroem {
    /// A row for each landmark, and a column for each point.
    fn between(&self, points: &Packed, landmarks: &[f64]) -> Matrix {
        let mut all;
        match *self {
            Self::Rbf { gamma } => {
                all = points.squared_distances(landmarks);
                all.values.iter_mut().for_each(|x| *x = libm::exp(-gamma * *x));
            }
            Self::Polynomial { gamma, degree } => {
                all = points.products(landmarks);
                all.values.iter_mut().for_each(|x| *x = (0..degree).fold(1.0, |power, _| power * (gamma * *x + 1.0)));
            }
        }
        all
    }
}

#[typetag::serde(name = "nystroem")]
impl Op for Nystroem {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let [landmarks, weights] = [0, 1].map(|index| floats(block.tables[index].array()));
        by_chunks(block, |rows| {
            let likeness = self.between(&Packed::of_columns(&input_rows(block, rows)), landmarks);
            Packed::of_columns(&likeness.rows().collect::<Vec<_>>()).products(weights)
        })
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
