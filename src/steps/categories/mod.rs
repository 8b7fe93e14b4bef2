//! Steps on categories.

pub mod count_encode;
pub mod cross;
mod evidence;
mod folds;
pub mod one_hot;
mod spelling;
pub mod target_encode;
pub mod woe;
