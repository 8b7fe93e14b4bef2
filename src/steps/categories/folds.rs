//! Folds, for encodings in which a training row must not see its own target.

use crate::arrays::number_array;
use crate::graph::ops::Codes;
use crate::kernels::random::salted;
use crate::steps::prelude::*;

const DEFAULT_FOLDS: usize = 5;
const MOST_FOLDS: usize = 1000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FoldOptions {
    /// Training rows are dealt into this many folds by a seeded hash of their position, and each is encoded from the
    /// other folds alone. 5 by default; 1 turns folding off.
    #[schemars(range(min = 1, max = MOST_FOLDS))]
    folds: Option<usize>,
    /// Each value of this column is a fold.
    fold_column: Option<String>,
}

/// Each training row's fold. All other rows have one more, the last, for which every training row is evidence.
pub struct Folds(Option<Codes>);

impl FoldOptions {
    pub fn declare(&self, signature: Signature) -> Signature {
        signature.supervised(true).keys("fold_column", &self.fold_column).asks(&["levels", "counts by level and fold"])
    }

    pub fn check(&self) -> Result<()> {
        if self.folds.is_some() && self.fold_column.is_some() {
            return Err(Error::recipe("give `folds` or `fold_column`, not both").in_option("folds"));
        }
        Ok(())
    }

    pub fn any_given(&self) -> bool {
        self.folds.is_some() || self.fold_column.is_some()
    }

    pub async fn assign(&self, fit: &Fit<'_>) -> Result<Folds> {
        let folds = match (&self.fold_column, self.folds.unwrap_or(DEFAULT_FOLDS)) {
            (Some(name), _) => {
                let column = fit.key(name)?;
                let levels = fit.stats.levels(&column).await?;
                let size = levels.distinct + usize::from(levels.missing > 0);
                if !(2..=MOST_FOLDS).contains(&size) {
                    return Err(Error::data(format!(
                        "`{name}` has {size} values, and there can be 2 to {MOST_FOLDS} folds"
                    )));
                }
                Codes { size, ..levels.codes(&column) }
            }
            (None, 1) => return Ok(Folds::NONE),
            (None, size) => {
                // One assignment for all steps: features folded differently could be combined to undo each other.
                let draws = ops::draw(salted(fit.shared.seed, "folds"));
                Codes { size, ..ops::bin_codes(&draws, (1..size).map(|i| i as f64 / size as f64).collect()) }
            }
        };
        Ok(Folds(Some(folds.or_extra_outside(fit.stats.rows()))))
    }
}

impl Folds {
    pub const NONE: Self = Self(None);

    /// With the last, which holds no training row.
    pub fn count(&self) -> usize {
        self.0.as_ref().map_or(1, |folds| folds.size)
    }

    /// A code for each level and fold.
    pub fn cells(&self, levels: &Codes) -> Result<Codes> {
        self.0.as_ref().map_or_else(|| Ok(levels.clone()), |folds| levels.pair(folds))
    }

    /// The column that gives each row its cell's value.
    pub fn encoding(&self, levels: &Codes, by_cell: Vec<f64>) -> Result<Node> {
        let whole = by_cell.iter().skip(self.count() - 1).step_by(self.count()).copied().collect();
        let whole = levels.lookup(number_array(whole));
        Ok(if self.0.is_some() { self.cells(levels)?.lookup(number_array(by_cell)).folded(whole) } else { whole })
    }
}

/// Refuses to encode by the target what was made from it.
pub fn require_clean(column: &Column) -> Result<()> {
    let taint = column.node.taint();
    if taint.folded || taint.own_target {
        return Err(Error::recipe(
            "it comes from the target or a folded encoding, so encoding it would show rows their own targets",
        ));
    }
    Ok(())
}
