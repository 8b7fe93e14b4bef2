//! Files in and out.

pub mod input;
pub mod publish;
