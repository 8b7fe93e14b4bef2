//! Folds for cross-validation.

use crate::graph::ops::Codes;
use crate::kernels::random::salted;
use crate::steps::prelude::*;

const MOST_FOLDS: usize = 1000;

/// Valid in the training rows. Rows of one of the `split`'s groups share a fold.
pub async fn for_validation(folds: Option<usize>, column: Option<&str>, fit: &Fit<'_>) -> Result<Codes> {
    let Some(name) = column else {
        let (size, salt) = (folds.unwrap_or(5), salted(fit.shared.seed, "folds"));
        let draws = ops::draw_by(&fit.shared.split.group.clone().unwrap_or_else(ops::position), salt);
        return Ok(Codes { size, ..ops::bin_codes(&draws, (1..size).map(|i| i as f64 / size as f64).collect()) });
    };
    let column = fit.key(name)?;
    let levels = fit.stats.levels(&column).await?;
    match levels.distinct + usize::from(levels.missing > 0) {
        size @ 2..=MOST_FOLDS => Ok(Codes { size, ..levels.codes(&column) }),
        size => Err(Error::data(format!("`{name}` has {size} values, and there can be 2 to {MOST_FOLDS} folds"))),
    }
}
