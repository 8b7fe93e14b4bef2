use crate::arrays::{flag_array, mask, present};
use crate::steps::prelude::*;

const NAME: &str = "{column}_flag";

/// Adds the flag `{column}_flag`: whether a number is above a threshold. Use it where any at all matters more than how
/// much, as with play counts. Missing stays null.
///
/// ```yaml
/// - binarize: {columns: [claw_force], threshold: 50}
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Binarize {
    /// Values strictly above this get 1.
    threshold: f64,
}

impl Step for Binarize {
    fn signature(&self) -> Signature {
        Signature::on_numbers().adds(NAME, Kind::Flag)
    }
}

impl ColumnStep for Binarize {
    async fn fit(&self, column: &Column, fit: &Fit<'_>) -> Result<()> {
        let flags = Node::map(Above { threshold: column.held(self.threshold) }, DataType::Int8, [column.number()?]);
        fit.derive(column, NAME, flags, Kind::Flag);
        Ok(())
    }
}

#[derive(Serialize, Deserialize)]
struct Above {
    threshold: f64,
}

#[typetag::serde(name = "above")]
impl Op for Above {
    fn eval(&self, block: &mut Eval<'_>) -> Result<ArrayRef> {
        let threshold = self.threshold;
        Ok(flag_array(&mask(block.floats(0), move |x| x > threshold), present(&block.inputs[0])))
    }
}
