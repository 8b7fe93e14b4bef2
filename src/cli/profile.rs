use std::path::PathBuf;

use clap::Args;
use featmill::io::input::{InputOptions, InputSpec};
use featmill::{Result, commands};

use super::Exit;
use super::options::Running;

/// Describes a data set, with no recipe.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill profile sales.csv --target bought --output out/sales_profile")]
pub struct Profile {
    /// A file, folder or glob.
    data: PathBuf,
    /// The folder to publish.
    #[arg(long, value_name = "FOLDER")]
    output: PathBuf,
    /// The column to predict.
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// Other data, to compare with column by column.
    #[arg(long, value_name = "DATA")]
    against: Option<PathBuf>,
    /// An input option, such as `delimiter=;` or `types.zip=string`. It holds for `--against` too.
    #[arg(long = "option", value_name = "KEY=VALUE")]
    options: Vec<String>,
    /// Leaves out report.html.
    #[arg(long)]
    no_report: bool,
    #[command(flatten)]
    running: Running,
}

impl Profile {
    pub fn execute(self) -> Result<(), Exit> {
        let options = InputOptions::from_pairs(&self.options)?;
        let input = |path| InputSpec { paths: vec![path], options: options.clone() };
        let Self { target, no_report, .. } = self;
        let wanted = commands::ProfileOptions { target, against: self.against.map(input), no_report };
        self.running.execute(|runner| commands::profile(input(self.data), &wanted, &self.output, runner))
    }
}
