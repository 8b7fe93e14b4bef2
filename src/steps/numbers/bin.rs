use std::sync::Arc;

use arrow::array::{Int32Array, StringArray};
use itertools::Itertools;

use super::{learned_cuts, special};
use crate::kernels::trees::Monotone;
use crate::steps::finite;
use crate::steps::prelude::*;

const NAME: &str = "{column}_bin";
const MOST_BINS: usize = 100_000;
const MOST_SOUGHT_BINS: usize = 256;

/// Cuts numbers into intervals, so that a linear model or a scorecard can follow a curve. The bin is the number of cut
/// points at or below the value: bins are closed on the left, numbered from 0, and open at both ends. Missing stays
/// null.
///
/// ```yaml
/// - bin: {columns: [weight], method: quantile, bins: 5}
/// - bin: {columns: [claw_force], method: kmeans, bins: 3}
/// - bin: {columns: [age], edges: [3, 6], labels: [young, grown, old], special: [0]}
/// - bin: {columns: [carapace_width], method: tree, bins: 4, monotonic: auto}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bin {
    /// quantile (the default): about equal numbers of rows; equal cuts merge, and a cut at the minimum moves up to the
    /// next value. uniform: equal widths from min to max. edges: as given. log: the powers of `base`, from 1 up to the
    /// maximum. kmeans: midpoints between cluster centres. tree: the splits that best explain the target. Past 32,768
    /// values, kmeans chooses among 2,048 quantiles and as many equal steps, and tree among 1,024 quantiles.
    method: Option<Method>,
    /// How many bins at most: by default 10, or one for each label. kmeans and tree make up to 256.
    #[schemars(range(min = 2, max = MOST_BINS))]
    bins: Option<usize>,
    /// For uniform, in place of `bins`: cuts at the multiples of this above the minimum, up to the maximum.
    width: Option<f64>,
    /// For edges: the cut points, ascending.
    edges: Option<Vec<f64>>,
    /// For log; 10 by default.
    base: Option<f64>,
    /// For tree: the least share of the rows in a bin; 0.05 by default.
    min_share: Option<Share>,
    /// For tree: keeps the target's rate monotone over the bins. `auto` takes the direction that explains more.
    monotonic: Option<Monotone>,
    /// A name for each bin, in place of its number. Special bins are then "-1", "-2" and so on.
    #[schemars(length(min = 2))]
    labels: Option<Vec<String>>,
    /// Values that are set aside before the cuts are learned. They get the bins −1, −2 and so on, in this order.
    #[schemars(length(max = 100))]
    special: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    Quantile,
    Uniform,
    Edges,
    Log,
    Kmeans,
    Tree,
}

impl Bin {
    /// The options that were given and belong to one method.
    fn particular(&self) -> impl Iterator<Item = (&'static str, Method)> {
        let options = [
            ("edges", Method::Edges, self.edges.is_some()),
            ("width", Method::Uniform, self.width.is_some()),
            ("base", Method::Log, self.base.is_some()),
            ("min_share", Method::Tree, self.min_share.is_some()),
            ("monotonic", Method::Tree, self.monotonic.is_some()),
        ];
        options.into_iter().filter_map(|(option, method, given)| given.then_some((option, method)))
    }

    fn method(&self) -> Method {
        self.method.or(self.particular().next().map(|(_, method)| method)).unwrap_or(Method::Quantile)
    }

    fn bins(&self) -> usize {
        self.bins.or(self.labels.as_ref().map(Vec::len)).unwrap_or(10)
    }

    async fn cuts(&self, numbers: &Node, fit: &Fit<'_>) -> Result<Vec<f64>> {
        let bins = self.bins();
        match self.method() {
            Method::Edges => Ok(self.edges.clone().unwrap_or_default()),
            Method::Quantile => fit.stats.quantile_cuts(numbers, bins).await,
            Method::Log => powers(self.base.unwrap_or(10.0), fit.stats.extent(numbers).await?.max),
            Method::Kmeans => learned_cuts::by_kmeans(numbers, bins, &fit.stats).await,
            Method::Tree => {
                learned_cuts::by_tree(numbers, bins, self.min_share.unwrap_or(Share(0.05)), self.monotonic, fit).await
            }
            Method::Uniform => {
                let extent = fit.stats.extent(numbers).await?;
                if extent.min >= extent.max {
                    return Ok(Vec::new());
                }
                let mut cuts = match self.width {
                    Some(width) => multiples(width, extent.min, extent.max)?,
                    None => {
                        let step = finite(extent.max - extent.min)? / bins as f64;
                        (1..bins).map(|i| i as f64 * step + extent.min).collect()
                    }
                };
                cuts.dedup();
                Ok(cuts)
            }
        }
    }

    /// What each bin is called, then null for missing, then the special bins.
    fn names(&self, bins: usize) -> Result<ArrayRef> {
        let rest = [None].into_iter().chain((1..=self.special.len() as i32).map(|place| Some(-place)));
        let Some(labels) = &self.labels else {
            return Ok(Arc::new((0..bins as i32).map(Some).chain(rest).collect::<Int32Array>()));
        };
        if labels.len() != bins {
            let message =
                format!("it has {} labels, but the values give {bins} bins; fix them with `edges`", labels.len());
            return Err(Error::data(message));
        }
        let rest = rest.map(|bin| bin.map(|bin| bin.to_string()));
        Ok(Arc::new(labels.iter().cloned().map(Some).chain(rest).collect::<StringArray>()))
    }
}

fn multiples(width: f64, min: f64, max: f64) -> Result<Vec<f64>> {
    let (first, span) = ((min / width).floor(), (max - min) / width);
    if span > MOST_BINS as f64 {
        return Err(Error::data(format!(
            "a width of {width} from {min} to {max} gives more than the limit of {MOST_BINS} bins"
        )));
    }
    Ok((0..span as usize + 3).map(|i| (first + i as f64) * width).filter(|&cut| min < cut && cut <= max).collect())
}

fn powers(base: f64, max: f64) -> Result<Vec<f64>> {
    let all = (0..MOST_BINS).map(|power| libm::pow(base, power as f64));
    let cuts = all.take_while(|&cut| cut <= max).collect_vec();
    if cuts.len() == MOST_BINS {
        return Err(Error::data(format!("a base of {base} up to {max} gives more than the limit of {MOST_BINS} bins")));
    }
    Ok(cuts)
}

impl Step for Bin {
    fn signature(&self) -> Signature {
        let signature = Signature::on_numbers().adds(NAME, Kind::Categorical).encoder();
        signature.supervised(self.method() == Method::Tree).asks(match self.method() {
            Method::Quantile => &["quantiles"],
            Method::Uniform | Method::Log => &["moments"],
            Method::Kmeans | Method::Tree => &["quantiles", "histogram"],
            Method::Edges => &[],
        })
    }

    fn check(&self) -> Result<()> {
        let (method, refuse) = (self.method(), |option, message: &str| Err(Error::recipe(message).in_option(option)));
        if let Some((option, own)) = self.particular().find(|(_, own)| *own != method) {
            return refuse(option, &format!("`{option}` goes with `method: {}`", format!("{own:?}").to_lowercase()));
        }
        let known_bins = self.edges.as_ref().map(|edges| edges.len() + 1).or(self.bins);
        let sought = matches!(method, Method::Kmeans | Method::Tree);
        match (&self.edges, &self.labels) {
            (None, _) if method == Method::Edges => refuse("method", "`method: edges` needs `edges`"),
            (Some(edges), _) if !edges.is_sorted_by(|a, b| a < b) => refuse("edges", "`edges` must ascend"),
            _ if self.width.is_some_and(|width| width <= 0.0) => refuse("width", "`width` must be above 0"),
            _ if self.base.is_some_and(|base| base <= 1.0) => refuse("base", "`base` must be above 1"),
            _ if self.bins.is_some() && (self.edges.is_some() || self.width.is_some()) => {
                refuse("bins", "give one of `bins`, `width` and `edges`")
            }
            _ if self.bins.is_some() && method == Method::Log => {
                refuse("bins", "`method: log` takes `base`, not `bins`")
            }
            _ if sought && self.bins() > MOST_SOUGHT_BINS => {
                refuse("bins", &format!("kmeans and tree make at most {MOST_SOUGHT_BINS} bins"))
            }
            _ if self.special.iter().array_combinations().any(|[a, b]| a == b) => {
                refuse("special", "`special` has a value twice")
            }
            (_, Some(labels)) if let Some(bins) = known_bins.filter(|&bins| bins != labels.len()) => {
                refuse("labels", &format!("there are {} labels for {bins} bins", labels.len()))
            }
            _ => Ok(()),
        }
    }
}

impl ColumnStep for Bin {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let held = |values: &[f64]| values.iter().map(|&value| column.held(value)).collect_vec();
        let (numbers, special) = (column.number()?, held(&self.special));
        let cuts = self.cuts(&special::set_aside(&numbers, &special), fit).await?;
        let cuts = if self.edges.is_some() { held(&cuts) } else { cuts };
        fit.learned(&column.name, json!({"cuts": cuts}));
        let bins = if special.is_empty() && self.labels.is_none() {
            ops::bins(&numbers, cuts)
        } else {
            let names = self.names(cuts.len() + 1)?;
            special::with_own_codes(ops::bin_codes(&numbers, cuts), &numbers, &special).lookup(names)
        };
        fit.derive(column, NAME, bins, Kind::Categorical);
        Ok(())
    }
}
