use crate::arrays::{code_array, floats};
use crate::kernels::trees::{DecisionTree, Forest, Growth, Labels};
use crate::steps::prelude::*;

const NAME: &str = "leaf{i}";

/// Adds, as the categories `leaf1` and on, the leaf that each tree of a random forest sends the row to. After `one_hot`
/// they give a linear model the forest's thresholds and interactions. It takes missing values.
///
/// Leaves fit the targets of the rows that they were learned from, even where those are noise. So the forest learns
/// from rows that are set aside: they go to `reserved/`, and not to `features/`.
///
/// ```yaml
/// - tree_leaves: {trees: 3, depth: 3, sample: 1000}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TreeLeaves {
    /// How many trees, and so how many columns.
    #[schemars(range(min = 1, max = 10_000))]
    trees: usize,
    /// A tree has at most 2^depth leaves.
    #[schemars(range(min = 1, max = 16))]
    depth: usize,
    /// The share of training rows to set aside, drawn without regard to the target. 0 learns from all rows and keeps
    /// them.
    reserve: Share,
    /// The most rows that the forest learns from, and that are set aside.
    #[schemars(range(min = 2))]
    sample: u64,
}

impl Default for TreeLeaves {
    fn default() -> Self {
        Self { trees: 10, depth: 4, reserve: Share(0.3), sample: 1_000_000 }
    }
}

impl Step for TreeLeaves {
    fn signature(&self) -> Signature {
        let signature = Signature::on_numbers().may_add(NAME, Kind::Categorical).supervised(true).asks(&["sample"]);
        Signature { removes_rows: self.reserve.0 > 0.0, ..signature }
    }

    fn check(&self) -> Result<()> {
        if self.reserve.0 >= 1.0 {
            return Err(Error::recipe("`reserve` must be under 1, to leave rows to train on").in_option("reserve"));
        }
        Ok(())
    }
}

impl TableStep for TreeLeaves {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let numbers = columns.iter().map(Column::number).collect::<Result<Vec<_>>>()?;
        let outcome = fit.target()?.outcome(&fit.stats).await?;
        let mut rows = outcome.stats.clone();
        if self.reserve.0 > 0.0 {
            let all = fit.stats.count().await?;
            let share = self.reserve.0.min(self.sample as f64 / all as f64);
            let reserved = ops::outside(&ops::draw(fit.salt("reserve")), Some(share), None);
            rows = rows.only(&reserved);
            let (set_aside, labelled) = (fit.stats.only(&reserved).count().await?, rows.count().await?);
            if labelled < 2 || set_aside == all {
                return Err(Error::data(format!(
                    "`reserve` sets aside {set_aside} of {all} training rows, {labelled} of them with a target; \
                     the forest needs two, and one row must be left"
                )));
            }
            fit.export("reserved", &reserved, true);
            fit.keep_rows(ops::not(&reserved), false);
        }
        let rows = rows.sample(self.sample, fit.salt("sample")).await?;
        let (binned, target) = (rows.binned(&numbers).await?, rows.collect(&[outcome.number()]).await?.remove(0));
        let classes = outcome.classes.as_ref().map(|classes| classes.names.len());
        let forest = Forest {
            columns: binned.columns.iter().collect(),
            labels: Labels::new(floats(&target), classes),
            growth: Growth::of_forest(columns.len(), classes.is_some(), self.depth, 1),
            salt: fit.salt("forest"),
        };
        for (index, grown) in rows.resources().map(self.trees, |tree| forest.tree(tree).0).into_iter().enumerate() {
            let name = fit.name(NAME, &[("i", &(index + 1).to_string())]);
            let mut tree = grown.tree;
            let used = tree.renumber_columns();
            let names: Vec<_> = used.iter().map(|&column| &columns[column].name).collect();
            fit.learned(&name, json!({"leaves": tree.leaves(), "splits_on": names, "sample": target.len()}));
            let inputs: Vec<_> = used.iter().map(|&column| numbers[column].clone()).collect();
            let leaves = Node::map(Leaf { tree }, DataType::Int32, inputs);
            fit.add(used.iter().map(|&column| &columns[column]), name, leaves, Kind::Categorical);
        }
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Leaf {
    tree: DecisionTree,
}

#[typetag::serde(name = "tree_leaf")]
impl Op for Leaf {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let columns: Vec<_> = block.inputs.iter().map(floats).collect();
        Ok(code_array((0..block.rows).map(|row| self.tree.leaf(|column| columns[column][row]) as i32).collect()))
    }

    fn worth_caching(&self) -> bool {
        true
    }
}
