use itertools::Itertools;

use super::inputs::{Inputs, Sample};
use super::outputs::rounded;
use crate::arrays::floats;
use crate::kernels::evolve::Search;
use crate::kernels::linalg::Matrix;
use crate::sql::{self, Expression};
use crate::steps::prelude::*;

const NAME: &str = "evolved{i}";
/// Formulas are judged on the commonest so many classes.
const MOST_CLASSES: usize = 20;

/// Adds formulas of the columns, `evolved1` and on, found by genetic search. Each explains something of the target that
/// a linear fit on the columns and the earlier formulas does not. Use it to discover ratios and products. The report
/// gives each as SQL that `derive` accepts. They are chosen on the training rows, so only a holdout scores them fairly.
///
/// ```yaml
/// - evolve: {columns: [carapace_width, carapace_length, age], count: 2, generations: 2, population: 12, sample: 200}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Evolve {
    /// How many formulas.
    #[schemars(range(min = 1, max = 100))]
    count: usize,
    /// Rounds of breeding for each formula.
    #[schemars(range(max = 1000))]
    generations: usize,
    /// Formulas in each generation.
    #[schemars(range(min = 2, max = 10_000))]
    population: usize,
    /// The most rows that formulas are judged on.
    #[schemars(range(min = 10, max = 1_000_000))]
    sample: usize,
}

impl Default for Evolve {
    fn default() -> Self {
        Self { count: 5, generations: 15, population: 400, sample: 5_000 }
    }
}

impl Step for Evolve {
    fn signature(&self) -> Signature {
        Signature::on_numbers().may_add(NAME, Kind::Numeric).supervised(true).asks(&["moments", "sample"])
    }
}

impl TableStep for Evolve {
    async fn fit(&self, columns: &[Column], fit: &Fit<'_>) -> Result<()> {
        let numbers = Inputs::new(columns, &fit.stats).await?.numbers;
        let (outcome, salt) = (fit.target()?.outcome(&fit.stats).await?, fit.salt("sample"));
        let rows = outcome.stats.sample(self.sample as u64, salt).await?;
        let mut sample = Sample::of(&numbers, &rows).await?;
        sample.points = sample.points.transposed();
        let target = rows.collect(&[outcome.number()]).await?.remove(0);
        let search = Search {
            columns: &sample.points.rows().collect_vec(),
            generations: self.generations,
            population: self.population,
            salt: fit.salt("search"),
            resources: rows.resources(),
        };
        let found =
            search.run(outputs(floats(&target), outcome.classes.as_ref().map(|all| all.names.len())), self.count);
        let shortfall = "adds anything new: the columns, the target or the sampled rows vary too little";
        match found.len() {
            0 => return Err(Error::data(format!("no formula {shortfall}"))),
            few if few < self.count => fit.warn(format!("after {few} of {}, no formula {shortfall}", self.count)),
            _ => {}
        }
        for (index, (formula, gain)) in found.iter().enumerate() {
            let name = fit.name(NAME, &[("i", &(index + 1).to_string())]);
            let text = formula.sql(|column| operand(&columns[column]));
            let read = formula.columns().into_iter().map(|column| &columns[column]).collect_vec();
            let named = |name: &str| read.iter().find(|column| column.name == name).map(|column| column.node.clone());
            let node =
                sql::node(&text, |name| named(name).ok_or_else(|| Error::recipe(format!("SQL cannot name `{name}`"))))?;
            fit.learned(&name, json!({"formula": text, "added_r2": rounded(*gain), "sample": target.len()}));
            fit.add(read, name, node, Kind::Numeric);
        }
        Ok(())
    }
}

/// A column as a float in SQL, since products of integers could overflow.
fn operand(column: &Column) -> String {
    let name = &column.name;
    let plain = name.chars().all(|c| c.is_alphanumeric() || c == '_')
        && Expression::parse(&format!("{name} * ({name} + {name})"))
            .is_ok_and(|sql| sql.columns() == std::slice::from_ref(name));
    let spelled = if plain { name.clone() } else { format!("\"{}\"", name.replace('"', "\"\"")) };
    if *column.node.data_type() == DataType::Float64 { spelled } else { format!("CAST({spelled} AS DOUBLE)") }
}

/// A row of the amounts, or a row of flags for each class.
fn outputs(target: &[f64], classes: Option<usize>) -> Matrix {
    let Some(classes @ 3..) = classes else { return Matrix { values: target.to_vec(), width: target.len() } };
    let mut counts = vec![0; classes];
    target.iter().for_each(|&class| counts[class as usize] += 1);
    let commonest = (0..classes).sorted_by_key(|&class| std::cmp::Reverse(counts[class])).collect_vec();
    Matrix::from_fn(classes.min(MOST_CLASSES), target.len(), |rank, row| {
        f64::from(target[row] == commonest[rank] as f64)
    })
}
