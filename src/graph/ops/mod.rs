//! The operations that more than one step, or the statistics layer, builds on.

mod arithmetic;
mod bins;
mod codes;
mod cross;
mod fill;
mod logic;
mod number;
mod position;

pub use arithmetic::Operation;
pub use bins::{bin_codes, bins};
pub use codes::{Codes, LevelCode, Lookup};
pub use cross::{MISSING_LEVEL, cross, group_key, is_cross};
pub use fill::{fill, fill_number, text};
pub use logic::{Present, all_of, any_of, flag, not, outside};
pub use number::{AsNumber, clamp, logarithm, scaled};
pub use position::{draw, draw_by, field, position};
