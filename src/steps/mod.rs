//! The steps that a recipe can name. A new one is a file in its family's folder, and a line in [`REGISTRY`].

mod api;
mod categories;
mod cleaning;
mod learned;
mod numbers;
mod selection;
mod tables;
mod text;
mod time;

pub use api::*;
pub use tables::profile;

pub static REGISTRY: &[Registration] = &[
    // Tables
    table::<tables::derive::Derive>("derive"),
    table::<tables::filter::Filter>("filter"),
    table::<tables::sample::Sample>("sample"),
    table::<tables::dedupe::Dedupe>("dedupe"),
    table::<tables::drop::Drop>("drop"),
    table::<tables::keep::Keep>("keep"),
    table::<tables::rename::Rename>("rename"),
    table::<tables::cast::Cast>("cast"),
    table::<tables::join::Join>("join"),
    table::<tables::check::Check>("check"),
    table::<tables::profile::ProfileStep>("profile"),
    // Missing values and outliers
    column::<cleaning::impute::Impute>("impute"),
    column::<cleaning::outliers::Outliers>("outliers"),
    // Numbers
    column::<numbers::clip::Clip>("clip"),
    column::<numbers::round::Round>("round"),
    column::<numbers::binarize::Binarize>("binarize"),
    column::<numbers::scale::Scale>("scale"),
    table::<numbers::normalize::Normalize>("normalize"),
    column::<numbers::transform::Transform>("transform"),
    column::<numbers::bin::Bin>("bin"),
    table::<numbers::arithmetic::Arithmetic>("arithmetic"),
    table::<numbers::polynomial::Polynomial>("polynomial"),
    table::<numbers::row_stats::RowStats>("row_stats"),
    // Categories
    column::<categories::one_hot::OneHot>("one_hot"),
    column::<categories::ordinal::Ordinal>("ordinal"),
    column::<categories::group_rare::GroupRare>("group_rare"),
    column::<categories::hierarchy::Hierarchy>("hierarchy"),
    column::<categories::hash::Hash>("hash"),
    column::<categories::count_encode::CountEncode>("count_encode"),
    column::<categories::target_encode::TargetEncode>("target_encode"),
    column::<categories::woe::Woe>("woe"),
    table::<categories::cross::Cross>("cross"),
    column::<categories::group_stats::GroupStats>("group_stats"),
    // Time and place
    column::<time::time_parts::TimeParts>("time_parts"),
    table::<time::time_diff::TimeDiff>("time_diff"),
    table::<time::lag::Lag>("lag"),
    table::<time::rolling::Rolling>("rolling"),
    table::<time::geohash::Geohash>("geohash"),
    table::<time::distance::Distance>("distance"),
    // Text
    column::<text::clean_text::CleanText>("clean_text"),
    column::<text::entities::Entities>("entities"),
    column::<text::tokenize::Tokenize>("tokenize"),
    column::<text::text_stats::TextStats>("text_stats"),
    column::<text::vectorize::Vectorize>("vectorize"),
    column::<text::topics::Topics>("topics"),
    table::<text::word2vec::Word2Vec>("word2vec"),
    table::<text::similarity::Similarity>("similarity"),
    // Projections and learned features
    table::<learned::pca::Pca>("pca"),
    table::<learned::kernel::Kernel>("kernel"),
    table::<learned::tree_leaves::TreeLeaves>("tree_leaves"),
    table::<learned::evolve::Evolve>("evolve"),
    table::<learned::embed::Embed>("embed"),
    // Selection
    table::<selection::decorrelate::Decorrelate>("decorrelate"),
    table::<selection::select::Select>("select"),
    table::<selection::evaluate::Evaluate>("evaluate"),
];
