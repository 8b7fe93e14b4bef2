use parquet::file::properties::WriterProperties;

use super::*;
use crate::mill::write_parquet;

#[test]
fn comments_and_file_layout_do_not_count() {
    let mill = project("[impute, scale, target_encode]");
    let digest = mill.call("lock recipe.yaml", 0).summary()["digest"].clone();
    let lock = fs::read(mill.path("recipe.lock")).unwrap();
    mill.edit("recipe.yaml", "steps: [impute", "# Reviewed.\nsteps: [{impute: {numeric: median}}");
    let plain = || WriterProperties::builder().set_dictionary_enabled(false).build();
    write_parquet(&mill.path("in/rows.parquet"), &catch(10).slice(0, 3), plain());
    write_parquet(&mill.path("in/tail.parquet"), &catch(10).slice(3, 7), plain());
    assert_eq!(mill.call("verify recipe.yaml", 0).summary()["digest"], digest);
    mill.call("lock recipe.yaml", 0);
    assert!(fs::read(mill.path("recipe.lock")).unwrap() == lock && !mill.path("run").exists());
    assert_eq!(mill.call("run recipe.yaml", 0).summary()["digest"], digest);
}

#[test]
fn verify_names_the_first_difference_and_its_size() {
    const ROWS: &str = "id,weight,water,note,roe\n1,1.0,sea,a,0\n2,,lake,b,1\n3,5.0,sea,c,0\n";
    const STEPS: &str = "[{drop: {columns: note}}, {impute: {id: fill}}, {scale: {method: maxabs}}]";
    let mill = Mill::empty();
    let start = || (mill.text("in/rows.csv", ROWS), mill.steps(STEPS));
    start();
    mill.call("lock recipe.yaml", 0);
    for (file, from, to, words) in [
        ("in/rows.csv", "5.0", "7.0", &["input column `weight`", "mean: 3 -> 4 (+1)"][..]),
        ("in/rows.csv", "lake", "pond", &["input column `water`"]),
        ("in/rows.csv", "c,0\n", "c,0\n4,1.0,sea,d,1\n", &["rows: 3 -> 4"]),
        ("recipe.yaml", "id: fill", "id: fill, numeric: mode", &["step `fill`", "`weight` fill: 3 -> 1 (-2)"]),
        ("recipe.yaml", "maxabs}}", "maxabs}}, one_hot", &["steps differ", "one_hot"]),
    ] {
        mill.edit(file, from, to);
        assert_eq!(mill.call("verify recipe.yaml", 4).names(words).summary()["status"], "differs");
        start();
    }
    // Nothing reads this column.
    mill.edit("in/rows.csv", ",a,", ",z,");
    mill.call("verify recipe.yaml", 0);
    let output = mill.json("recipe.lock")["outputs"][1]["digest"].to_string();
    mill.edit("recipe.lock", &output, "\"0\"");
    mill.call("verify recipe.yaml", 4).names(&["output column `weight`"]);
}

#[test]
fn an_absent_newer_or_foreign_lock_is_refused() {
    let mill = project("[impute]");
    mill.call("verify recipe.yaml", 2).names(&["featmill lock"]);
    mill.call("lock recipe.yaml", 0);
    mill.edit("recipe.lock", "\"format\": 1", "\"format\": 999");
    mill.call("verify recipe.yaml", 3).names(&["format 999", "upgrade"]);
    mill.text("recipe.lock", "another tool's");
    mill.call("verify recipe.yaml", 3).names(&["damaged"]);
    mill.call("lock recipe.yaml", 2).names(&["will not replace"]);
}

#[test]
fn a_lock_holds_at_every_instruction_level() {
    let mill = Mill::new(&catch(40_000));
    mill.steps(
        "[{impute: {numeric: mean, indicator: true}}, outliers, {bin: {keep_source: true}}, {woe: {keep_source: true}}, \
         {target_encode: {keep_source: true}}, one_hot, scale, decorrelate, {select: {method: pearson, k: 8}}]",
    );
    Said::by(mill.command("lock recipe.yaml").env_remove("FEATMILL_SIMD"), 0);
    for (level, threads) in [("avx2", 1), ("none", 3)] {
        Said::by(mill.command(&format!("verify recipe.yaml --threads {threads}")).env("FEATMILL_SIMD", level), 0);
    }
}

#[test]
fn every_pipeline_has_a_lock_that_holds() {
    let mut shell = Command::new("sh");
    shell.args(["-c", "exec \"$0\" verify pipelines/*.yaml", BINARY]);
    Said::by(shell.current_dir(env!("CARGO_MANIFEST_DIR")), 0).names(&["pipelines/crabs.lock holds"]);
}
