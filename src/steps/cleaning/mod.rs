//! Missing values and outliers.

mod by_group;
pub mod impute;
pub mod outliers;
mod regression;
