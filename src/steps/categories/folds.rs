//! The ways to keep a training row from seeing its own target: folds, or time.

use itertools::Itertools;

use crate::arrays::is_number;
use crate::graph::ops::Codes;
use crate::kernels::random::{salted, word};
use crate::steps::Duration;
use crate::steps::prelude::*;

const DEFAULT_FOLDS: usize = 5;
const MOST_FOLDS: usize = 1000;

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FoldOptions {
    /// Training rows are dealt into this many folds by a seeded hash of their position, and each is encoded from the
    /// other folds alone. 5 by default; 1 turns folding off. With no fold option at all, the `split`'s `group` or
    /// `time` is used, if it has one.
    #[schemars(range(min = 1, max = MOST_FOLDS))]
    folds: Option<usize>,
    /// Rows that share this column's value share a fold.
    group: Option<String>,
    /// Each value of this column is a fold.
    fold_column: Option<String>,
    /// Nested cross-validation: the other folds' rows are dealt into this many inner folds, and a row gets the mean of
    /// the encodings that each leave one of those out.
    #[schemars(range(min = 2, max = 100))]
    inner_folds: Option<usize>,
    /// In place of folds, each training row is encoded from the training rows that are earlier by this column. It is
    /// null where there are none.
    time: Option<String>,
    /// With `time`: only rows more than this much earlier count, for targets that are known late.
    gap: Option<Duration>,
}

/// Which training rows a training row may learn from.
pub enum Scheme {
    All,
    /// The last of the outer codes is for the rows that are not training rows.
    Folds {
        outer: Codes,
        inner: Option<Codes>,
    },
    /// `gap` is in the time's ticks.
    Earlier {
        time: Node,
        gap: i64,
    },
}

impl FoldOptions {
    pub fn declare(&self, signature: Signature) -> Signature {
        let signature = signature.keys("group", &self.group).keys("fold_column", &self.fold_column);
        signature.keys("time", &self.time).supervised(true).asks(&["levels", "counts by level and fold"])
    }

    pub fn check(&self) -> Result<()> {
        let (folds, group) = (("folds", self.folds.is_some()), ("group", self.group.is_some()));
        let (column, inner) =
            (("fold_column", self.fold_column.is_some()), ("inner_folds", self.inner_folds.is_some()));
        let (off, timed) =
            (("folds: 1", self.folds == Some(1)), [("time", self.time.is_some()), ("gap", self.gap.is_some())]);
        let rivals = [(folds, column), (group, column), (group, off), (inner, off)];
        let mut rivals = rivals.into_iter().chain([folds, group, column, inner].into_iter().cartesian_product(timed));
        match rivals.find(|(a, b)| a.1 && b.1) {
            Some(((a, _), (b, _))) => Err(Error::recipe(format!("give `{a}` or `{b}`, not both")).in_option(a)),
            None => Ok(()),
        }
    }

    pub fn any_given(&self) -> bool {
        *self != Self::default()
    }

    pub async fn scheme(&self, fit: &Fit<'_>) -> Result<Scheme> {
        let key = |name: &Option<String>| name.as_ref().map(|name| fit.key(name)).transpose();
        let split = &fit.shared.split;
        if let Some(time) = key(&self.time)?.or(split.time.clone().filter(|_| !self.any_given() || self.gap.is_some()))
        {
            if !time.data_type().is_temporal() && !is_number(time.data_type()) {
                return Err(Error::recipe("`time` must be a date, a timestamp or a number").in_option("time"));
            }
            let gap = self.gap.unwrap_or_default().ticks(time.data_type()).map_err(|error| error.in_option("gap"))?;
            return Ok(Scheme::Earlier { time, gap });
        }
        if self.gap.is_some() {
            return Err(Error::recipe("`gap` needs `time`, here or in the `split`").in_option("gap"));
        }
        let group = key(&self.group)?.or(split.group.clone().filter(|_| !self.any_given()));
        // One assignment for all steps: features folded differently could be combined to undo each other.
        let salt = |purpose| salted(fit.shared.seed, purpose);
        let outer = match (&self.fold_column, self.folds.unwrap_or(DEFAULT_FOLDS), &group) {
            (Some(name), ..) => given(name, fit).await?,
            (None, 1, _) => return Ok(Scheme::All),
            (None, size, Some(group)) => dealt(group, size, salt("folds"), fit).await?,
            (None, size, None) => drawn(&ops::draw(salt("folds")), size),
        };
        let inner = self.inner_folds.map(|size| {
            let draws =
                group.map_or_else(|| ops::draw(salt("inner folds")), |group| ops::draw_by(&group, salt("inner folds")));
            drawn(&draws, size)
        });
        Ok(Scheme::Folds { outer: outer.or_extra_outside(fit.stats.rows()), inner })
    }
}

fn drawn(draws: &Node, size: usize) -> Codes {
    Codes { size, ..ops::bin_codes(draws, (1..size).map(|i| i as f64 / size as f64).collect()) }
}

async fn given(name: &str, fit: &Fit<'_>) -> Result<Codes> {
    let column = fit.key(name)?;
    let levels = fit.stats.levels(&column).await?;
    let size = levels.distinct + usize::from(levels.missing > 0);
    if !(2..=MOST_FOLDS).contains(&size) {
        return Err(Error::data(format!("`{name}` has {size} values, and there can be 2 to {MOST_FOLDS} folds")));
    }
    Ok(Codes { size, ..levels.codes(&column) })
}

/// Shuffles the groups and deals them in turn: drawn one by one, a few groups could all land in one fold.
async fn dealt(group: &Node, size: usize, salt: u64, fit: &Fit<'_>) -> Result<Codes> {
    let levels = fit.stats.levels(group).await?;
    let (codes, groups) = (levels.codes(group), levels.distinct + usize::from(levels.missing > 0));
    if groups < 2 {
        return Err(Error::data("all training rows are of one group, so no other fold is left to encode them from"));
    }
    let mut folds = vec![0; codes.size];
    let shuffled = (0..groups).sorted_by_cached_key(|&group| word(salt, group as u64));
    shuffled.zip((0..size as i32).cycle()).for_each(|(group, fold)| folds[group] = fold);
    Ok(codes.recode(folds, size))
}

impl Scheme {
    /// For the record of what was learned.
    pub fn describe(&self) -> serde_json::Value {
        match self {
            Self::All => 1.into(),
            Self::Folds { outer, .. } => (outer.size - 1).into(),
            Self::Earlier { .. } => "time".into(),
        }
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
