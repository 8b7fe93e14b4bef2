//! `select` among the terms of a vector, each of which is present or absent in a row.

use std::sync::Arc;

use arrow::array::{AsArray, Int32Array};
use itertools::Itertools;

use super::choice::{Cut, Mark};
use super::contingency;
use super::costs::Costs;
use super::discrete::Discrete;
use super::method::Method;
use crate::arrays::{VectorBuilder, codes, vector_rows, vector_size, vector_type};
use crate::graph::Constant;
use crate::stats::{Joint, Stats};
use crate::steps::prelude::*;

/// The run's report has the scores of this many terms.
const MOST_SHOWN: usize = 200;

/// `holding` has, for each class, the rows that hold each term.
fn score(method: Method, term: usize, holding: &[&[u32]], classes: &[u32], target: &Discrete) -> Mark {
    let cell = |present: u32, class: usize| {
        let rows = if present == 1 { holding[class][term] } else { classes[class] - holding[class][term] };
        ([present, class as u32], rows)
    };
    let cells = (0..2).cartesian_product(0..classes.len()).map(|(present, class)| cell(present, class));
    let table = Joint(cells.filter(|cell| cell.1 > 0).collect());
    if method == Method::Chi2 {
        return contingency::chi2(&table);
    }
    Mark::scored((table.first_entropy() + target.entropy - table.entropy()).max(0.0))
}

/// Shrinks the vector to the terms that make the cut. `stats` is over the rows that have a target.
pub async fn shrink(
    column: &Column,
    (method, cut): (Method, &Cut<'_>),
    target: &Discrete,
    stats: &Stats,
    fit: &Fit<'_>,
) -> Result<()> {
    let size = column.declared.as_deref().and_then(vector_size);
    let size = size.ok_or_else(|| Error::recipe("it takes a vector that a step of this recipe made"))?;
    let classes = stats.counts(&target.codes).await?;
    let held = stats.resources().memory.reserve("the scores of a vector's terms");
    held.resize(size * (4 * classes.len() + 2 * size_of::<Mark>()))?;
    let count = async |class| stats.only(&target.codes.within(class..class + 1)).occupancy(&column.node, size).await;
    let used = in_order((0..classes.len()).map(count)).await?;
    let holding = used.iter().map(|class| &class.counts[..]).collect_vec();
    let marks = (0..size).map(|term| score(method, term, &holding, &classes, target)).collect_vec();
    let cut = Cut { costs: &Costs::free(size), ..*cut };
    let choice = if method == Method::Chi2 { cut.by_p_value(marks) } else { cut.by_score(marks) };

    let terms = column.node.terms();
    let name =
        |term: usize| terms.as_ref().map_or_else(|| term.to_string(), |it| it.as_string::<i32>().value(term).into());
    let scored = choice.selected.iter().map(|&term| (name(term), json!(choice.marks[term].score)));
    let shown: serde_json::Map<_, _> = scored.clone().take(MOST_SHOWN).collect();
    fit.learned(&column.name, json!({"terms": size, "kept_terms": choice.selected.len(), "best_terms": shown}));
    fit.tell(format_args!("kept {} of the {size} terms of `{}`", choice.selected.len(), column.name));
    let scores: serde_json::Map<_, _> = scored.collect();
    let selected = scores.keys().collect_vec();
    fit.report("selection", json!({"method": method, "vector": column.name, "selected": selected, "scores": scores}));

    let kept = Int32Array::from_iter_values(choice.selected.iter().map(|&term| term as i32).sorted_unstable());
    let node = Node::map_with(KeepTerms, vector_type(), [column.node.clone()], [Constant::new(Arc::new(kept))]);
    fit.replace(column, fit.remade(column, node, Kind::Vector).sized(choice.selected.len()));
    Ok(())
}

/// Its table has the indices that stay, ascending. Each becomes its position there.
#[derive(Serialize, Deserialize)]
struct KeepTerms;

#[typetag::serde(name = "keep_terms")]
impl Op for KeepTerms {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let kept = codes(block.tables[0].array());
        let positions = block.memo.get(&[], || {
            let mut positions = vec![-1; kept.last().map_or(0, |&last| last as usize + 1)];
            kept.iter().zip(0..).for_each(|(&index, position)| positions[index as usize] = position);
            Ok(positions)
        })?;
        let mut vectors = VectorBuilder::with_capacity(block.rows, block.rows);
        for row in (0..block.rows).map(vector_rows(&block.inputs[0])) {
            let Some((indices, values)) = row else {
                vectors.missing_row();
                continue;
            };
            for (&index, &value) in indices.iter().zip(values) {
                if let Some(&position @ 0..) = positions.get(index as usize) {
                    vectors.push(position, value);
                }
            }
            vectors.end_row();
        }
        vectors.finish()
    }

    fn terms(&self, node: &Node) -> Option<ArrayRef> {
        arrow::compute::take(&node.inputs()[0].terms()?, node.tables()[0].array(), None).ok()
    }
}
