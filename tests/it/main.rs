//! The integration tests, linked as one binary.

mod categories;
mod cleaning;
mod cli;
mod contract;
mod cutting;
mod encodings;
mod generated;
mod input_csv;
mod input_dialects;
mod input_parquet;
mod input_support;
mod leaks;
mod learned;
mod mill;
mod numbers;
mod pipelines;
mod planning;
mod report;
mod selection;
mod statistics;
mod step_reference;
mod tables;
mod tables_sql;
mod time_place;
mod windows;
mod writer;
