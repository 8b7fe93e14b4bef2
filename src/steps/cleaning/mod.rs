//! Missing values and outliers.

pub mod impute;
pub mod outliers;
