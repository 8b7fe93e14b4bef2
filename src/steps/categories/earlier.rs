//! Encodings from earlier training rows: one sweep through time, which keeps each level's totals so far.

use std::sync::Arc;

use arrow::array::StructArray;
use arrow::buffer::BooleanBuffer;
use arrow::datatypes::{Field, Fields};

use super::encoding::{Encoder, Encoding, Formula};
use super::evidence::{Evidence, Sums, plus};
use crate::arrays::{Memo, codes, floats, nulled, number_array, present, to_numbers, true_rows};
use crate::graph::{Rows, Sorted, Window};
use crate::kernels::exact::Wide;
use crate::steps::prelude::*;

/// For each class: the encoding from earlier rows in the `training` rows, and the `whole` one in all others.
pub fn encodings(encoder: &Encoder<'_>, time: &Node, gap: i64, whole: &[Encoding], training: &Rows) -> Vec<Node> {
    let Encoder { column, levels, outcome, classes, formula } = encoder;
    let classes = classes.iter().map(|&class| outcome.classes.as_ref().map(|_| class)).collect();
    let sweep = Sweep { formula: *formula, levels: levels.size, classes, gap };
    let values = [&levels.node, &outcome.number()].into_iter().chain(&outcome.stats.rows().0).cloned().collect();
    let data_type = DataType::Struct(sweep.fields());
    let swept = Node::window(sweep, data_type, ops::group_key(Vec::new()), time.clone(), values);
    let of_class = |(index, whole): (usize, &Encoding)| {
        let inputs = [Node::clone(column), ops::field(&swept, index), whole.node.clone()];
        Node::map(InTraining, DataType::Float64, inputs.into_iter().chain(training.0.clone()).collect::<Vec<_>>())
    };
    whole.iter().enumerate().map(of_class).collect()
}

/// Reads the levels' codes, the target and, unless all are, which rows are evidence.
#[derive(Serialize, Deserialize)]
struct Sweep {
    formula: Formula,
    levels: usize,
    /// `None` for an amount.
    classes: Vec<Option<usize>>,
    gap: i64,
}

impl Sweep {
    fn fields(&self) -> Fields {
        (0..self.classes.len()).map(|index| Field::new(index.to_string(), DataType::Float64, true)).collect()
    }

    /// `add` takes a target into some totals, and `evidence` reads them.
    fn sweep<S: Copy + Default>(
        &self,
        sorted: &Sorted<'_>,
        add: impl Fn(S, f64) -> S,
        evidence: impl Fn(S) -> Evidence,
    ) -> ArrayRef {
        let (times, levels, targets) = (sorted.times, codes(&sorted.values[0]), floats(&sorted.values[1]));
        let counted = sorted.values.get(2).map(true_rows);
        let (mut by_level, mut met) = (vec![S::default(); self.levels], vec![false; self.levels]);
        let (mut all, mut levels_met, mut next) = (S::default(), 0.0, 0);
        let encode = |(&time, &level): (&i64, &i32)| {
            while times[next] < time.saturating_sub(self.gap) {
                if counted.as_ref().is_none_or(|counted| counted.value(next)) {
                    let level = levels[next] as usize;
                    (all, by_level[level]) = (add(all, targets[next]), add(by_level[level], targets[next]));
                    levels_met += f64::from(!std::mem::replace(&mut met[level], true));
                }
                next += 1;
            }
            match levels_met {
                0.0 => f64::NAN,
                _ => self.formula.of(evidence(by_level[level as usize]), evidence(all), levels_met),
            }
        };
        nulled(&number_array(times.iter().zip(levels).map(encode).collect()))
    }
}

#[typetag::serde(name = "encoding_from_earlier")]
impl Window for Sweep {
    fn run(&self, sorted: &Sorted<'_>) -> Result<ArrayRef> {
        let of_class = |class: &Option<usize>| match *class {
            Some(class) => {
                let add = |(rows, hits), y: f64| (rows + 1, hits + u32::from(y == class as f64));
                self.sweep(sorted, add, Evidence::of_hits)
            }
            None => {
                self.sweep(sorted, |sums: Sums, y| plus(sums, (1.0, y.into(), Wide::product(y, y))), Evidence::of_sums)
            }
        };
        Ok(Arc::new(StructArray::try_new(self.fields(), self.classes.iter().map(of_class).collect(), None)?))
    }
}

/// Its second input in the rows where the fourth is true or absent, and its third elsewhere. The first is the encoded
/// column, for a warning to quote.
#[derive(Serialize, Deserialize)]
struct InTraining;

#[typetag::serde(name = "in_training")]
impl Op for InTraining {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let Some(training) = block.inputs.get(3).map(true_rows) else { return Ok(block.inputs[1].clone()) };
        let (earlier, whole) =
            (to_numbers(&block.inputs[1], &mut Memo::default())?, to_numbers(&block.inputs[2], block.memo)?);
        let mut values = floats(&earlier).to_vec();
        (!&training).set_indices().for_each(|row| values[row] = floats(&whole)[row]);
        Ok(nulled(&number_array(values)))
    }

    fn faults(&self, _: &[ArrayRef], result: &ArrayRef) -> Option<BooleanBuffer> {
        Some(!present(result)?.inner())
    }
}
