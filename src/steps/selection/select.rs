use serde_json::{Map, Value};

use super::discrete::{Cutting, Discrete};
use super::{filters, mrmr};
use crate::steps::On;
use crate::steps::prelude::*;

/// Scores its candidates, drops the losers, and leaves other columns alone. The scores go to `selection.json`. It
/// learns from all training rows, so only a holdout scores the result honestly.
///
/// ```yaml
/// - select: {method: mrmr, k: 4}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Select {
    /// coverage: the share present. variance: of the population. pearson: |r| with the target. anova: F across the
    /// classes. mutual_info: I(X; Y). mrmr: greedy, by I(f; Y) − mean I(f; selected). The last two take categories too.
    method: Method,
    /// Keeps the best this many.
    #[schemars(range(min = 1))]
    k: Option<usize>,
    /// Keeps those that score at least this.
    threshold: Option<f64>,
    /// Discrete methods cut numbers, and a regression target, at this many quantiles; 10 by default.
    #[schemars(range(min = 2, max = 1000))]
    bins: Option<usize>,
    /// Discrete methods pool a category's levels that have fewer rows; 5 by default.
    min_count: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    Coverage,
    Variance,
    Pearson,
    Anova,
    MutualInfo,
    Mrmr,
}

impl Step for Select {
    fn signature(&self) -> Signature {
        let continuous = || Signature::on(&[Kind::Numeric, Kind::Flag]).numbers().asks(&["moments"]);
        let signature = match self.method {
            Method::Coverage => Signature::new(On::Features).asks(&["moments"]),
            Method::Variance => continuous(),
            Method::Pearson | Method::Anova => continuous().supervised(true),
            Method::MutualInfo | Method::Mrmr => Signature::on(&[Kind::Numeric, Kind::Flag, Kind::Categorical])
                .supervised(true)
                .asks(&["quantiles", "levels", "contingency tables"]),
        };
        signature.may_drop()
    }

    fn check(&self) -> Result<()> {
        if self.k.is_none() && self.threshold.is_none() {
            return Err(Error::recipe("say how many columns to keep, with `k` or `threshold`"));
        }
        Ok(())
    }
}

impl TableStep for Select {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        fit.require_features(columns)?;
        let accept = |kept: usize, score: f64| {
            self.k.is_none_or(|k| kept < k) && self.threshold.is_none_or(|least| score >= least)
        };
        let ranked = if self.method == Method::Mrmr {
            let stats = fit.target()?.labelled(&fit.stats).await?;
            mrmr::pick(&self.relevances(columns, fit).await?, accept, &stats).await?
        } else {
            let defined = |score: f64| if score.is_finite() { score } else { 0.0 };
            let mut ranked: Vec<_> = self.scores(columns, fit).await?.into_iter().map(defined).enumerate().collect();
            ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
            ranked
        };

        let selected: Vec<_> = ranked
            .iter()
            .enumerate()
            .take_while(|(kept, (_, score))| accept(*kept, *score))
            .map(|(_, one)| one.0)
            .collect();
        let mut losers = vec![true; columns.len()];
        selected.iter().for_each(|&winner| losers[winner] = false);
        columns.iter().zip(losers).filter(|(_, lost)| *lost).for_each(|(column, _)| fit.drop(column));
        let scores: Map<_, _> =
            ranked.iter().map(|&(column, score)| (columns[column].name.clone(), Value::from(score))).collect();
        let selected: Vec<_> = selected.iter().map(|&column| &columns[column].name).collect();
        fit.report("selection", json!({"method": self.method, "selected": selected, "scores": scores}));
        Ok(())
    }
}

impl Select {
    async fn scores(&self, columns: &[Column], fit: &Fit<'_>) -> Result<Vec<f64>> {
        let stats = &fit.stats;
        match self.method {
            Method::Coverage => {
                let rows = stats.count().await? as f64;
                in_order(columns.iter().map(async |column| Ok(stats.count_present(&column.node).await? as f64 / rows)))
                    .await
            }
            Method::Variance => {
                in_order(columns.iter().map(async |column| Ok(stats.moments(&column.number()?).await?.variance())))
                    .await
            }
            Method::Pearson => {
                let outcome = fit.target()?.outcome(stats).await?;
                in_order(columns.iter().map(|column| filters::pearson(column, &outcome))).await
            }
            Method::Anova => {
                let outcome = fit.target()?.outcome(stats).await?;
                in_order(columns.iter().map(|column| filters::anova(column, &outcome))).await
            }
            Method::MutualInfo | Method::Mrmr => {
                Ok(self.relevances(columns, fit).await?.into_iter().map(|one| one.1).collect())
            }
        }
    }

    async fn relevances(&self, columns: &[Column], fit: &Fit<'_>) -> Result<Vec<(Discrete, f64)>> {
        let cutting = Cutting { bins: self.bins.unwrap_or(10), min_count: self.min_count.unwrap_or(5) };
        let outcome = fit.target()?.outcome(&fit.stats).await?;
        let target = cutting.target(&outcome).await?;
        in_order(columns.iter().map(|column| cutting.relevance(column, &target, &outcome.stats))).await
    }
}
