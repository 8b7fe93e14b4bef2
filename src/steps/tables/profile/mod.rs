//! Exploratory analysis: exact statistics of each column, and findings drawn from them.

mod aim;
mod column;
mod findings;
mod groups;
mod numbers;
mod relations;
mod sample;
mod standardised;

use indexmap::IndexMap;
use itertools::Itertools;

pub use aim::{Aim, TargetProfile};
pub use column::{ColumnProfile, Details, Level, Levels};
pub use findings::{Finding, FindingKind, Severity, percent};
pub use groups::{Comparison, Group, Groups, intervals, short};
pub use numbers::{Histogram, Numbers};
pub use relations::Relations;
pub use sample::Sampled;
pub use standardised::Standardised;

use crate::kernels::linalg::Matrix;
use crate::kernels::manifold::Embedding;
use crate::kernels::random::thinned;
use crate::stats::Stats;
use crate::steps::prelude::*;
use crate::steps::{On, Target};

/// The most rows in a chart of points.
pub const PLOTTED_ROWS: usize = 600;

/// Describes the training rows at this point of the recipe, exactly, in `profile.json` and `report.html`, with findings
/// and the steps that would answer them. It changes nothing. Put one first to see the input, and one last to see what
/// the recipe made of it.
///
/// ```yaml
/// - profile: {}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileStep {
    /// Maps of the numeric features for the report, drawn as `embed` draws them.
    projections: Vec<Embedding>,
}

impl Step for ProfileStep {
    fn signature(&self) -> Signature {
        Signature::new(On::Everything).asks(&["moments", "levels", "distinct", "quantiles"])
    }
}

impl TableStep for ProfileStep {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let holdout = fit.table.rows.holdout().map(|rows| fit.stats.over(rows));
        let study =
            Study { target: fit.shared.target.as_ref(), salt: fit.salt("profile"), draws: true, compares: false };
        let mut profile = study.with_holdout(columns, &fit.stats, holdout.as_ref()).await?;
        for &method in self.projections.iter().unique() {
            match standardised::map(&profile, method, fit.salt("map"), fit.stats.resources())? {
                Some(places) => profile.maps.push((method, places)),
                None => {
                    fit.warn(format!("{} needs two numeric features that vary, and four distinct rows", method.name()))
                }
            }
        }
        fit.report("profile", json!(profile));
        fit.show(profile);
        Ok(())
    }
}

/// One entry of `profile.json`.
#[derive(Serialize)]
pub struct Profile {
    pub rows: u64,
    /// Worst first.
    pub findings: Vec<Finding>,
    /// The size of the seeded sample behind whatever relates columns to each other.
    pub sample_rows: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<TargetProfile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Against>,
    pub columns: IndexMap<String, ColumnProfile>,
    #[serde(skip)]
    pub relations: Relations,
    /// Each has a row for either axis, with the places of the plotted rows.
    #[serde(skip)]
    pub maps: Vec<(Embedding, Matrix)>,
}

/// The other rows that a profile was compared with.
#[derive(Serialize)]
pub struct Against {
    pub name: String,
    pub rows: u64,
    /// Columns that they lack, or hold in a type that cannot be compared.
    pub unmatched: Vec<String>,
    /// Columns that they alone have.
    pub extra: Vec<String>,
}

/// What to find out, beyond what every profile holds.
#[derive(Clone, Copy)]
pub struct Study<'a> {
    pub target: Option<&'a Target>,
    pub salt: u64,
    /// A page will be drawn, which takes some finer histograms.
    pub draws: bool,
    /// [`Profile::compare`] will be called.
    pub compares: bool,
}

impl Study<'_> {
    pub async fn profile(self, columns: &[Column], stats: &Stats) -> Result<Profile> {
        let rows = stats.count().await?;
        let sample_rows = sample::size(rows, columns.len());
        let aim = Aim::of(self.target, stats).await?;
        let target = match &aim {
            Some(aim) => Some(aim.profile(stats, sample_rows, self.salt).await?),
            None => None,
        };
        let asking = column::Asking { study: self, stats, rows, sample_rows, aim: aim.as_ref(), target: &target };
        let described = in_order(columns.iter().map(|column| asking.describe(column))).await?;
        let columns: IndexMap<_, _> = columns.iter().map(|column| column.name.clone()).zip(described).collect();
        let relations = Relations::of(&columns)?;
        let mut profile = Profile {
            rows,
            findings: Vec::new(),
            sample_rows,
            target,
            against: None,
            columns,
            relations,
            maps: Vec::new(),
        };
        profile.findings = findings::all(&profile);
        Ok(profile)
    }

    /// Likewise, compared with the held-out rows of the same columns if there are any.
    pub async fn with_holdout(self, columns: &[Column], stats: &Stats, holdout: Option<&Stats>) -> Result<Profile> {
        let mut profile = Self { compares: holdout.is_some(), ..self }.profile(columns, stats).await?;
        if let Some(holdout) = holdout {
            profile.compare("the holdout", columns, holdout).await?;
        }
        Ok(profile)
    }
}

impl Profile {
    /// Of the column at this position.
    pub fn name(&self, position: usize) -> &str {
        self.columns.get_index(position).map_or("", |(name, _)| name)
    }

    /// The rows of the sample that charts of points show.
    pub fn plotted_rows(&self) -> impl Iterator<Item = usize> + use<> {
        thinned(self.sample_rows as usize, PLOTTED_ROWS)
    }

    /// Counts other rows in each column's groups. Columns are matched by name.
    pub async fn compare(&mut self, name: &str, columns: &[Column], stats: &Stats) -> Result<()> {
        let theirs: IndexMap<_, _> = columns.iter().map(|column| (&column.name, column)).collect();
        let matched = |name: &String, own: &ColumnProfile| theirs.get(name).filter(|other| own.is_comparable(other));
        let compare = async |(name, own): (&String, &ColumnProfile)| match (&own.groups, matched(name, own)) {
            (Some(groups), Some(other)) => groups.compare(other, stats).await.map(Some),
            _ => Ok(None),
        };
        let comparisons = in_order(self.columns.iter().map(compare)).await?;
        let unmatched = self.columns.iter().filter(|(name, own)| matched(name, own).is_none());
        self.against = Some(Against {
            name: name.to_owned(),
            rows: stats.count().await?,
            unmatched: unmatched.map(|(name, _)| name.clone()).collect(),
            extra: theirs.into_keys().filter(|&name| !self.columns.contains_key(name)).cloned().collect(),
        });
        self.columns.values_mut().zip(comparisons).for_each(|(own, comparison)| own.against = comparison);
        self.findings = findings::all(self);
        Ok(())
    }
}
