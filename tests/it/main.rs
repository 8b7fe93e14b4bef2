//! The integration tests, linked as one binary.

mod generated;
mod input_csv;
mod input_dialects;
mod input_parquet;
mod input_support;
