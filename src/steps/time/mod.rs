//! Time and place.

pub mod lag;
