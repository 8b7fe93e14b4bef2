//! Files in and out.

pub mod input;
