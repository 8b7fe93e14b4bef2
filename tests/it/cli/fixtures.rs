//! What earlier releases wrote, in tests/fixtures, must mean the same today. Its README says how to add to it.

use std::sync::LazyLock;

use featmill::fitted::Fitted;
use featmill::steps::REGISTRY;
use itertools::Itertools;

use super::*;
use crate::contract::catch;
use crate::mill::{assert_close, contents, names, numbers, read_parts, write_parquet};

/// A folder for each release that added to the formats.
static RELEASES: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    if std::env::var_os("UPDATE_FIXTURES").is_some() {
        rewrite(&root.join(env!("CARGO_PKG_VERSION")));
    }
    fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).sorted().collect()
});

fn featmill(release: &Path, line: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(line.split_whitespace()).current_dir(release);
    command
}

/// The folder that the release's fit makes of its new rows.
fn applied(release: &Path, scratch: &Mill) -> PathBuf {
    let line = "apply fitted --input new --table ports=ports --output";
    Said::by(featmill(release, line).arg(scratch.path("applied")), 0);
    scratch.path("applied")
}

/// Makes all but the recipe anew.
fn rewrite(release: &Path) {
    assert!(release.join("recipe.yaml").exists(), "first write {}/recipe.yaml", release.display());
    for (name, rows) in [("train", catch::catch(300, 0)), ("new", catch::catch(40, 1)), ("ports", catch::ports())] {
        write_parquet(&release.join(format!("{name}/rows.parquet")), &rows, Default::default());
    }
    let scratch = Mill::empty();
    let keep = |from: &Path, folder: &str| {
        _ = fs::remove_dir_all(release.join(folder));
        fs::create_dir(release.join(folder)).unwrap();
        let files = contents(from).into_iter().filter(|(name, _)| !name.starts_with('_'));
        files.for_each(|(name, bytes)| fs::write(release.join(folder).join(name), bytes).unwrap());
    };
    Said::by(&mut featmill(release, "lock recipe.yaml"), 0);
    Said::by(featmill(release, "run recipe.yaml --output").arg(scratch.path("run")), 0);
    keep(&scratch.path("run/fitted"), "fitted");
    keep(&applied(release, &scratch), "expected");
}

#[test]
fn every_step_is_in_a_fixture() {
    let used = RELEASES.iter().flat_map(|release| Fitted::load(release).unwrap().steps).collect_vec();
    let lacking = REGISTRY.iter().map(|step| step.name).filter(|name| used.iter().all(|step| step.step != *name));
    assert_eq!(lacking.collect_vec(), [""; 0], "add these as tests/fixtures/README.md says");
}

#[test]
fn old_fits_give_the_values_that_they_gave() {
    for release in RELEASES.iter() {
        let (now, then) = (read_parts(&applied(release, &Mill::empty())), read_parts(&release.join("expected")));
        assert_eq!(now.schema().fields(), then.schema().fields(), "{}", release.display());
        let moved = names(&then).into_iter().filter(|name| now.column_by_name(name) != then.column_by_name(name));
        assert_eq!(moved.collect_vec(), [""; 0], "{}", release.display());
        for line in ["explain fitted", "diff fitted fitted"] {
            Said::by(&mut featmill(release, line), 0);
        }
    }
}

#[test]
fn old_locks_hold_at_every_instruction_level() {
    for (release, level) in RELEASES.iter().cartesian_product(["widest", "avx2", "none"]) {
        Said::by(featmill(release, "verify recipe.yaml").env("FEATMILL_SIMD", level), 0);
    }
}

/// So that the stored values are more than whatever the code gave.
#[test]
fn the_first_fixture_agrees_with_arithmetic() {
    let release = RELEASES.iter().find(|release| release.ends_with("0.1.0")).unwrap();
    let (train, new) =
        (numbers(&read_parts(&release.join("train")), "carapace_width"), read_parts(&release.join("new")));
    let (width, length) = (numbers(&new, "carapace_width"), numbers(&new, "carapace_length"));
    let (low, high) = train.into_iter().minmax().into_option().unwrap();
    let expected = read_parts(&release.join("expected"));
    let check = |name: &str, of: &dyn Fn(usize) -> f64| {
        assert_close(&numbers(&expected, name), &(0..new.num_rows()).map(of).collect_vec());
    };
    check("roundness", &|row| width[row] / length[row]);
    check("carapace_width_minmax", &|row| (width[row] - low) / (high - low));
    check("carapace_width_log", &|row| width[row].ln());
}
