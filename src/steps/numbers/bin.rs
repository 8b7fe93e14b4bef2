use crate::steps::finite;
use crate::steps::prelude::*;

const NAME: &str = "{column}_bin";
const MOST_BINS: usize = 100_000;

/// Cuts numbers into intervals, so that a linear model can follow a curve. The bin is the number of cut points at or
/// below the value: bins are closed on the left, numbered from 0, and open at both ends. Missing stays null.
///
/// ```yaml
/// - bin: {columns: [weight], method: quantile, bins: 5}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Bin {
    /// quantile (the default): about equal numbers of rows; equal cuts merge, and a cut at the minimum moves up to the
    /// next value. uniform: equal widths from min to max. edges: as given.
    method: Option<Method>,
    /// How many bins at most; 10 by default.
    #[schemars(range(min = 2, max = MOST_BINS))]
    bins: Option<usize>,
    /// For uniform, in place of `bins`: cuts at the multiples of this above the minimum, up to the maximum.
    width: Option<f64>,
    /// For edges: the cut points, ascending.
    edges: Option<Vec<f64>>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Method {
    Quantile,
    Uniform,
    Edges,
}

impl Bin {
    fn method(&self) -> Method {
        match self.method {
            Some(method) => method,
            None if self.edges.is_some() => Method::Edges,
            None if self.width.is_some() => Method::Uniform,
            None => Method::Quantile,
        }
    }

    async fn cuts(&self, numbers: &Node, fit: &Fit<'_>) -> Result<Vec<f64>> {
        let bins = self.bins.unwrap_or(10);
        match self.method() {
            Method::Edges => Ok(self.edges.clone().unwrap_or_default()),
            Method::Quantile => fit.stats.quantile_cuts(numbers, bins).await,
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

impl Step for Bin {
    fn signature(&self) -> Signature {
        Signature::on_numbers().adds(NAME, Kind::Categorical).encoder().asks(match self.method() {
            Method::Quantile => &["quantiles"],
            Method::Uniform => &["moments"],
            Method::Edges => &[],
        })
    }

    fn check(&self) -> Result<()> {
        let refuse = |option, message| Err(Error::recipe(message).in_option(option));
        match (self.method(), &self.edges, self.width) {
            (Method::Edges, None, _) => refuse("method", "`method: edges` needs `edges`"),
            (Method::Edges, Some(edges), _) if !edges.is_sorted_by(|a, b| a < b) => {
                refuse("edges", "`edges` must ascend")
            }
            (Method::Quantile | Method::Uniform, Some(_), _) => refuse("edges", "`edges` goes with `method: edges`"),
            (Method::Quantile | Method::Edges, _, Some(_)) => refuse("width", "`width` goes with `method: uniform`"),
            (_, _, Some(width)) if width <= 0.0 => refuse("width", "`width` must be above 0"),
            (_, Some(_), _) | (_, _, Some(_)) if self.bins.is_some() => {
                refuse("bins", "give one of `bins`, `width` and `edges`")
            }
            _ => Ok(()),
        }
    }
}

impl ColumnStep for Bin {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let numbers = column.number()?;
        let cuts = self.cuts(&numbers, fit).await?;
        fit.learned(&column.name, json!({"cuts": cuts}));
        fit.derive(column, NAME, ops::bins(&numbers, cuts), Kind::Categorical);
        Ok(())
    }
}
