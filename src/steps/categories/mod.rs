//! Steps on categories.

pub mod count_encode;
pub mod cross;
mod earlier;
mod encoding;
mod evidence;
mod folds;
pub mod group_rare;
pub mod group_stats;
pub mod hash;
pub mod hierarchy;
pub mod one_hot;
pub mod ordinal;
mod sparse;
pub mod spelling;
pub mod target_encode;
pub mod woe;
