//! One column's profile. Everything is asked for in one go, while the column is in cache.

use arrow::array::{Array, AsArray, Int64Array};
use indexmap::IndexMap;
use serde_json::Value;
use unicode_segmentation::UnicodeSegmentation;

use super::{Aim, Comparison, Groups, Histogram, Numbers, Sampled, Study, TargetProfile};
use crate::arrays::{Keys, is_number, spell, to_json};
use crate::column::Role;
use crate::stats::{self, LevelLimits, Stats};
use crate::steps::prelude::*;

const TOP_LEVELS: usize = 20;
/// The most frequent levels, whose spellings are compared.
const COMPARED_LEVELS: usize = 1000;
const TEXTS_READ: usize = 200;
/// With fewer values, no pattern can be told from chance.
pub const FEWEST_JUDGED: u64 = 30;

#[derive(Serialize)]
pub struct ColumnProfile {
    pub kind: Kind,
    pub role: Role,
    /// Of present values.
    pub count: u64,
    pub missing: u64,
    pub coverage: f64,
    /// `None` for lists, vectors and other nested values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distinct: Option<usize>,
    #[serde(flatten)]
    pub details: Details,
    /// Deciles or top levels. Only with a target or a comparison.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub groups: Option<Groups>,
    /// How well it predicts the target alone, from 0 to 1, in the sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub association: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub against: Option<Comparison>,
    #[serde(skip)]
    pub data_type: DataType,
    #[serde(skip)]
    pub sample: Sampled,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Details {
    Numbers(Box<Numbers>),
    Times {
        min: String,
        max: String,
        /// In the column's own unit.
        #[serde(skip)]
        histogram: Option<Histogram>,
    },
    Levels(Levels),
    /// It has no value, or nested ones.
    Nothing {},
}

#[derive(Serialize)]
pub struct Levels {
    pub top: Vec<Level>,
    /// In a value, for strings; each Chinese character counts as one. From the sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mean_words: Option<f64>,
    /// Sets of levels that differ only in case or spaces.
    #[serde(skip)]
    pub variants: Vec<Vec<Level>>,
}

#[derive(Serialize)]
pub struct Level {
    pub value: Value,
    pub count: u32,
}

impl ColumnProfile {
    pub fn numbers(&self) -> Option<&Numbers> {
        if let Details::Numbers(numbers) = &self.details { Some(numbers) } else { None }
    }

    pub fn levels(&self) -> Option<&Levels> {
        if let Details::Levels(levels) = &self.details { Some(levels) } else { None }
    }

    /// Nearly every row has a value of its own, and it is no measurement.
    pub fn is_id_like(&self) -> bool {
        let unique = self.distinct.unwrap_or(0) as f64 / self.count as f64;
        self.count >= FEWEST_JUDGED
            && match &self.details {
                Details::Numbers(numbers) => {
                    unique >= 0.99 && super::numbers::is_serial(numbers, self.count, &self.sample)
                }
                Details::Levels(_) => unique >= 0.95 && self.kind == Kind::Categorical && !self.is_free_text(),
                _ => false,
            }
    }

    /// Sentences that were read as categories.
    pub fn is_free_text(&self) -> bool {
        let wordy = self.levels().and_then(|levels| levels.mean_words).is_some_and(|words| words >= 6.0);
        let varied = self.distinct.is_some_and(|distinct| 2 * distinct as u64 > self.count);
        self.kind == Kind::Categorical && self.count >= FEWEST_JUDGED && wordy && varied
    }

    pub(super) fn is_comparable(&self, other: &Column) -> bool {
        let theirs = other.node.data_type();
        *theirs == self.data_type || self.kind == Kind::Numeric && is_number(theirs)
    }
}

pub(super) struct Asking<'a> {
    pub study: Study<'a>,
    pub stats: &'a Stats,
    pub rows: u64,
    pub sample_rows: u64,
    pub aim: Option<&'a Aim>,
    pub target: &'a Option<TargetProfile>,
}

/// The count of present values, of distinct ones, and so on.
type Described = (u64, Option<usize>, Details, Sampled, Option<Groups>);

impl Asking<'_> {
    pub async fn describe(&self, column: &Column) -> Result<ColumnProfile> {
        let node = &column.node;
        let (count, distinct, details, sample, mut groups) = match column.kind {
            Kind::Numeric => self.numbers(node).await?,
            Kind::Time => self.times(node).await?,
            kind if node.data_type().is_nested() || kind == Kind::Other => {
                (self.stats.count_present(node).await?, None, Details::Nothing {}, Sampled::Nothing, None)
            }
            _ => self.levels(node).await?,
        };
        let aim = self.aim.filter(|_| column.role == Role::Feature);
        let association = match self.target.as_ref().filter(|_| aim.is_some()) {
            Some(target) => target.association(&sample, groups.as_ref())?,
            None => None,
        };
        if let Some(groups) = &mut groups {
            groups.count(node, self.stats, aim).await?;
        }
        Ok(ColumnProfile {
            kind: column.kind,
            role: column.role,
            count,
            missing: self.rows - count,
            coverage: count as f64 / self.rows as f64,
            distinct,
            details,
            groups,
            association,
            against: None,
            data_type: node.data_type().clone(),
            sample,
        })
    }

    fn wants_groups(&self) -> bool {
        self.aim.is_some() || self.study.compares
    }

    async fn sample(&self, node: &Node) -> Result<ArrayRef> {
        self.stats.spread_sample(node, self.sample_rows, self.study.salt).await
    }

    async fn numbers(&self, node: &Node) -> Result<Described> {
        let (stats, numbers) = (self.stats, node.number());
        let (all, distinct, sample) =
            futures::try_join!(stats.higher_moments(node), stats.distinct(node), self.sample(&numbers))?;
        let sample = Sampled::Numbers(sample);
        let sorted = sample.sorted();
        let details = Numbers::of(node, all, &sorted, self.study.draws, stats).await?;
        let details = details.map_or(Details::Nothing {}, |numbers| Details::Numbers(Box::new(numbers)));
        let groups =
            self.wants_groups().then(|| Groups::of_numbers(&sorted, distinct, |x| Ok(super::groups::short(x))));
        Ok((all.count, Some(distinct), details, sample, groups.transpose()?))
    }

    async fn times(&self, node: &Node) -> Result<Described> {
        let (stats, numbers) = (self.stats, node.number());
        let (extent, distinct, sample) =
            futures::try_join!(stats.extent(node), stats.distinct(node), self.sample(&numbers))?;
        let sample = Sampled::Numbers(sample);
        let spelled = |x: f64| Ok(spell(&Keys::Words(Int64Array::from(vec![x as i64])).restore(node.data_type())?, 0));
        let groups =
            self.wants_groups().then(|| Groups::of_numbers(&sample.sorted(), distinct, spelled)).transpose()?;
        if extent.count == 0 {
            return Ok((0, Some(0), Details::Nothing {}, sample, groups));
        }
        let histogram = match self.study.draws {
            true => Some(Histogram::over(node, extent.min, extent.max, stats).await?),
            false => None,
        };
        let details = Details::Times { min: spelled(extent.min)?, max: spelled(extent.max)?, histogram };
        Ok((extent.count, Some(distinct), details, sample, groups))
    }

    async fn levels(&self, node: &Node) -> Result<Described> {
        let limits = LevelLimits { min_count: 0, max_levels: Some(COMPARED_LEVELS) };
        let (levels, sample) = futures::try_join!(self.stats.levels_within(node, limits), self.sample(node))?;
        let order = levels.by_frequency();
        let top = order.iter().take(TOP_LEVELS).map(|&index| level(&levels, index)).collect();
        let details = Levels { top, mean_words: mean_words(&sample), variants: variants(&levels, &order) };
        let groups = self.wants_groups().then(|| Groups::of_levels(&levels, super::groups::MOST_LEVELS)).transpose()?;
        let count = levels.rows - u64::from(levels.missing);
        Ok((count, Some(levels.distinct), Details::Levels(details), Sampled::Levels(sample), groups))
    }
}

fn level(levels: &stats::Levels, index: usize) -> Level {
    Level { value: to_json(levels.values.array(), index), count: levels.counts[index] }
}

fn mean_words(sample: &ArrayRef) -> Option<f64> {
    let texts = sample.as_string_opt::<i32>()?.iter().flatten().step_by(sample.len() / TEXTS_READ + 1);
    let words: Vec<usize> = texts.map(|text| text.unicode_words().count()).collect();
    (!words.is_empty()).then(|| words.iter().sum::<usize>() as f64 / words.len() as f64)
}

fn variants(levels: &stats::Levels, order: &[usize]) -> Vec<Vec<Level>> {
    let Some(texts) = levels.values.array().as_string_opt::<i32>() else { return Vec::new() };
    let mut alike = IndexMap::<String, Vec<usize>>::new();
    for &index in order {
        let mut folded = texts.value(index).to_lowercase();
        folded.retain(|letter| !letter.is_whitespace());
        alike.entry(folded).or_default().push(index);
    }
    let sets = alike.into_values().filter(|set| set.len() > 1);
    sets.map(|set| set.into_iter().map(|index| level(levels, index)).collect()).collect()
}
