//! Times every step's documented example through `run` and `apply`, beside a plain copy, and lists the worst first:
//! `cargo bench --bench steps [-- --rows 1000000 --steps derive,join]`.

#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/it/contract/catch.rs"]
mod catch;
#[allow(dead_code, reason = "shared with the tests")]
#[path = "../../tests/it/mill.rs"]
mod mill;

mod case;
mod process;

use std::path::{Path, PathBuf};
use std::process::Command;

use clap::Parser;
use featmill::steps::REGISTRY;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

use self::case::Case;
use self::process::Cost;

/// What a step may hold beyond twice its decoded input.
const SPARE_MEGABYTES: f64 = 200.0;

#[derive(Parser)]
struct Options {
    #[arg(long, value_delimiter = ',', default_value = "10000,5000000")]
    rows: Vec<usize>,
    /// All by default.
    #[arg(long, value_delimiter = ',', value_parser = clap::builder::PossibleValuesParser::new(REGISTRY.iter().map(|step| step.name)))]
    steps: Vec<String>,
    /// Takes the least of this many tries.
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    tries: u32,
    /// Counts CPU time in place of wall time, for a busy machine.
    #[arg(long)]
    cpu: bool,
    #[arg(long, default_value = env!("CARGO_BIN_EXE_featmill"))]
    bin: PathBuf,
    /// Keeps the inputs there, and uses those that it finds.
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Only writes the input there. A child's peak memory starts from its parent's, so the parent must stay small.
    #[arg(long, hide = true)]
    write_input: Option<PathBuf>,
    /// Cargo passes it.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    if let Some(folder) = &options.write_input {
        let snappy = || WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        mill::write_parquet(&folder.join("in/rows.parquet"), &catch::catch(options.rows[0], 0), snappy());
        std::fs::write(folder.join("vectors.txt"), catch::word_vectors()).unwrap();
        return mill::write_parquet(&folder.join("ports.parquet"), &catch::ports(), snappy());
    }
    let is_wanted = |name: &str| options.steps.is_empty() || options.steps.iter().any(|wanted| wanted == name);
    let cases: Vec<Case> = REGISTRY.iter().filter(|step| is_wanted(step.name)).map(Case::new).collect();
    let mut failed = false;
    for &rows in &options.rows {
        let scratch = tempfile::tempdir().unwrap();
        let folder = options.keep.as_deref().unwrap_or(scratch.path()).join(rows.to_string());
        if !folder.join("ports.parquet").exists() {
            let mut writer = Command::new(std::env::current_exe().unwrap());
            writer.arg("--rows").arg(rows.to_string()).arg("--write-input").arg(&folder);
            assert!(writer.status().unwrap().success(), "the input could not be written");
        }
        let mut lines = Vec::new();
        for case in &cases {
            match measure(case, rows, &folder, &options) {
                Ok(line) => lines.push(line),
                Err(error) => {
                    eprintln!("{} failed at {rows} rows: {error}", case.name);
                    failed = true;
                }
            }
        }
        lines.sort_by(|a, b| b.0.total_cmp(&a.0));
        println!("\n{rows} rows, in {} seconds", if options.cpu { "CPU" } else { "wall" });
        println!("step             columns      run  x copy    apply  x copy  peak MB  allowed");
        lines.iter().for_each(|(_, line)| println!("{line}"));
    }
    std::process::exit(failed.into());
}

/// The worse of the two ratios to the copy, and the step's line of the table.
fn measure(case: &Case, rows: usize, folder: &Path, options: &Options) -> Result<(f64, String), String> {
    let both = |recipe: String, tables: &[&str]| -> Result<[Cost; 2], String> {
        std::fs::write(folder.join("recipe.yaml"), recipe).unwrap();
        let apply = ["apply", "run", "--input", "in", "--output", "applied", "--allow-training-rows"];
        let least = |arguments: &[&str], output: &str| {
            let once = |_| {
                // Removing the last output is no part of the step's time.
                _ = std::fs::remove_dir_all(folder.join(output));
                process::time(Command::new(&options.bin).current_dir(folder).args(arguments), options.cpu)
            };
            let tries = (0..options.tries).map(once).collect::<Result<Vec<_>, _>>()?;
            Ok::<_, String>(tries.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap())
        };
        Ok([least(&["run", "recipe.yaml"], "run")?, least(&[&apply, tables].concat(), "applied")?])
    };
    let [run, apply] = both(case.recipe(), if case.joins { &["--table", "ports=ports.parquet"] } else { &[] })?;
    let [run_copy, apply_copy] = both(case.copy(run.columns), &[])?;
    let ratios = [run.seconds / run_copy.seconds, apply.seconds / apply_copy.seconds];
    let line = format!(
        "{:14} {:3} ->{:3} {:8.3} {:7.1} {:8.3} {:7.1} {:8.0} {:8.0}",
        case.name,
        case.columns.len(),
        run.columns,
        run.seconds,
        ratios[0],
        apply.seconds,
        ratios[1],
        run.megabytes.max(apply.megabytes),
        2.0 * case.bytes_per_row * rows as f64 / 1e6 + SPARE_MEGABYTES
    );
    Ok((ratios[0].max(ratios[1]), line))
}
