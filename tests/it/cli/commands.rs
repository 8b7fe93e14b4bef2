use serde_json::json;

use super::*;
use crate::mill::{numbers, read_parts};

const APPLY: &str = "apply run --input new --output applied";

#[test]
fn run_and_apply_end_with_a_summary() {
    let mill = project("[{impute: {numeric: {constant: -1}}}]");
    let ran = mill.call("run recipe.yaml --quiet --summary-file logs/summary.json", 0);
    let summary = ran.summary();
    let want =
        json!({"status": "ok", "rows": 10, "columns": 4, "output": "run", "digest": summary["digest"], "warnings": []});
    assert_eq!((&summary, &mill.json("logs/summary.json"), &*ran.err), (&want, &want, ""));
    assert_eq!(numbers(&read_parts(&mill.path("run/features")), "weight")[..2], [0.0, -1.0]);
    assert_eq!(mill.call("apply run --input in --output applied", 0).summary()["digest"], summary["digest"]);
    assert_eq!(read_parts(&mill.path("applied")), read_parts(&mill.path("run/features")));
}

#[test]
fn each_failure_has_its_code_and_summary_and_leaves_the_output() {
    let mill = project("[impute]");
    mill.call("run recipe.yaml", 0);
    let before = mill.tree("run");
    mill.text("cut.parquet", "PAR1 and no footer");
    mill.write("none.parquet", &catch(0));
    mill.text("typo.yaml", "input: in\noutput: run\nsteps: [scael]");
    mill.text("absent.yaml", "input: in\noutput: run\nsteps: [{scale: {columns: wieght}}]");
    for (line, code, status, word) in [
        ("run recipe.yaml --memory-limit 1B", 1, "failed", "memory"),
        ("run typo.yaml", 2, "failed", "typo.yaml:3:9"),
        ("run absent.yaml", 2, "failed", "`weight`"),
        ("run recipe.yaml --var day=1", 2, "failed", "--var day"),
        ("run recipe.yaml --input run/features", 2, "failed", "holds the input"),
        ("apply run --input in --output run", 2, "failed", "will not replace"),
        ("run recipe.yaml --input cut.parquet", 3, "failed", "cut.parquet"),
        ("run recipe.yaml --input none.parquet", 3, "failed", "no training rows"),
        ("run recipe.yaml --input none.parquet --skip-if-empty", 99, "skipped", "no rows"),
    ] {
        let said = mill.call(&format!("{line} --summary-file summary.json"), code);
        assert_eq!(said.names(&[word]).summary()["status"], status, "{line}");
        assert_eq!(mill.json("summary.json"), said.summary());
        assert!(mill.tree("run") == before && mill.leftovers().is_empty(), "{line}");
    }
    mill.call("run recipe.yaml --no-such-flag", 2);
}

#[test]
fn an_empty_day_is_skipped_but_an_absent_or_broken_one_is_not() {
    let mill = project("[impute]");
    mill.call("run recipe.yaml", 0);
    for (file, text, code) in [
        ("marked/_SUCCESS", "", 99),
        ("header/part.csv", "id,weight,water\n", 99),
        ("blank/part.csv", "", 99),
        ("failed/part.parquet", "", 3),
    ] {
        mill.text(file, text);
        mill.call(
            &format!("apply run --input {} --output applied --skip-if-empty", file.split('/').next().unwrap()),
            code,
        );
    }
    mill.call("apply run --input absent --output applied --skip-if-empty", 3);
    assert!(!mill.path("applied").exists());
}

#[test]
fn a_damaged_or_newer_fit_is_refused() {
    let mill = project("[{impute: {numeric: {constant: 77}}}]");
    mill.write("new/rows.parquet", &catch(3));
    for (from, to, word) in
        [("77", "78", "damaged"), ("\"format\": 1", "\"format\": 999", "upgrade"), ("{", "", "damaged")]
    {
        mill.call("run recipe.yaml", 0);
        mill.call(APPLY, 0);
        let before = mill.tree("applied");
        mill.edit("run/fitted/fitted.json", from, to);
        mill.call(APPLY, 3).names(&["fitted.json", word]);
        assert!(mill.tree("applied") == before);
    }
}

#[test]
fn apply_knows_a_training_file_under_any_name_and_no_other() {
    let mill = project("[target_encode]");
    mill.call("run recipe.yaml", 0);
    mill.write("new/copy.parquet", &catch(10));
    mill.call(APPLY, 3).names(&["copy.parquet", "--allow-training-rows"]);
    mill.call(&format!("{APPLY} --allow-training-rows"), 0);

    // Long enough to be sampled, and of one length.
    let rows = |first: usize| (first..first + 5000).map(|id| format!("{id},1,{},{}\n", "w".repeat(500), id % 2));
    mill.text("old.csv", &["id,weight,water,roe\n".to_owned()].into_iter().chain(rows(10_000)).collect::<String>());
    mill.text("new.csv", &["id,weight,water,roe\n".to_owned()].into_iter().chain(rows(20_000)).collect::<String>());
    mill.call("run recipe.yaml --input old.csv", 0);
    mill.call("apply run --input old.csv --output applied", 3);
    mill.call("apply run --input new.csv --output applied", 0);
    mill.steps("[{target_encode: {folds: 1}}]");
    mill.call("run recipe.yaml", 0);
    mill.call(APPLY, 0);
}

#[test]
fn apply_sets_its_shares_beside_those_at_fit() {
    for steps in ["[scale, one_hot]", "[impute, count_encode]"] {
        let mill = project(steps);
        mill.call("run recipe.yaml", 0);
        mill.text("new/rows.csv", "id,weight,water\n1,,sea\n2,,bog\n3,,bog\n4,5,\n");
        mill.call(APPLY, 0);
        let shares = &mill.json("applied/_manifest.json")["shares"];
        assert_eq!(
            shares["weight"],
            json!({"missing": 0.75, "missing_at_fit": 0.2, "unseen": null, "unseen_at_fit": null})
        );
        // Once filled, a missing value is a level that training never had.
        let unseen = if steps.contains("impute") { 0.75 } else { 0.5 };
        assert_eq!(
            shares["water"],
            json!({"missing": 0.25, "missing_at_fit": 0.0, "unseen": unseen, "unseen_at_fit": 0.0})
        );
    }
}

#[test]
fn shares_cost_apply_no_pass() {
    let mill = project("[scale, one_hot]");
    mill.call("run recipe.yaml", 0);
    mill.call("apply run --input in --output applied", 0);
    assert_eq!(mill.json("applied/_manifest.json")["passes"], 1);
}

#[test]
fn validate_plan_and_schema_publish_nothing() {
    let mill = project("[{impute: {id: fill_gaps}}, scale]");
    mill.text("dated.yaml", "vars: {day: null}\ninput: in\nsteps: []");
    mill.text("wrong.yaml", "input: in\nsteps:\n  - scale: {columns: wieght}\n  - bin: {bins: many}");
    mill.call("validate recipe.yaml dated.yaml --var day=1", 0);
    mill.call("validate recipe.yaml dated.yaml --var day=1 --var dya=1", 2).names(&["--var dya"]);
    mill.call("validate recipe.yaml wrong.yaml", 2).names(&["wrong.yaml:3:", "wrong.yaml:4:"]);
    mill.call("plan recipe.yaml --format mermaid", 0).names(&["flowchart", "fill_gaps"]);
    assert_eq!(serde_json::from_str::<Value>(&mill.call("schema", 0).out).unwrap(), featmill::recipe::json_schema());
    assert!(!mill.path("run").exists());
}

#[test]
fn paths_lose_their_dots_unless_a_link_is_in_the_way() {
    let mill = project("[]");
    mill.text("deep/recipes/plain.yaml", "input: ../../in\noutput: ../out\nsteps: []");
    assert_eq!(mill.call("run deep/recipes/plain.yaml", 0).summary()["output"], "deep/out");
    std::os::unix::fs::symlink("deep/recipes", mill.path("link")).unwrap();
    assert_eq!(mill.call("run link/plain.yaml", 0).summary()["output"], "link/../out");
}

#[test]
fn a_column_is_traced_through_the_steps_that_made_it() {
    let mill = project(
        "[{impute: {id: fill, numeric: {constant: 7}}}, {bin: {edges: [9]}}, {one_hot: {columns: weight_bin}}]",
    );
    mill.call("run recipe.yaml", 0);
    let want = json!({"name": "weight_bin_1", "type": "Int8", "kind": "flag", "role": "feature", "steps": ["fill", "bin", "one_hot"], "inputs": ["weight"]});
    assert_eq!(mill.json("run/features.json")[3], want);
    mill.call("explain run", 0).names(&["weight -> fill -> bin -> one_hot"]);
    mill.call("explain run weight_bin_1", 0).names(&["fill (impute)", "fill 7", "cuts [9]", "weight_bin: levels"]);
    mill.call("explain run weight", 0).names(&["not in the output", "feeds weight_bin_1"]);
    mill.call("explain run wieght", 2).names(&["`weight`"]);

    mill.text("log.yaml", "input: in\noutput: run\ntarget: {column: weight, transform: log1p}\nsteps: []");
    mill.call("run log.yaml", 0);
    assert_eq!(mill.json("run/features.json")[1]["inverse"], "expm1");
}

#[test]
fn diff_names_what_moved() {
    let mill = project("[profile, {bin: {bins: 2}}, {one_hot: {columns: water}}]");
    mill.text("a.csv", "id,weight,water,roe\n1,1,sea,0\n2,2,lake,1\n3,3,bog,0\n");
    mill.text("b.csv", "id,weight,water,roe\n1,1,sea,0\n2,5,lake,1\n3,6,pond,0\n");
    mill.call("run recipe.yaml --input a.csv --output a", 0);
    mill.call("run recipe.yaml --input b.csv --output b", 0);
    assert_eq!(mill.call("diff a a/fitted", 0).out, "nothing moved\n");
    let moved = [
        "weight cuts: [2] -> [5]",
        r#"water: gained "pond"; lost "bog""#,
        "weight mean: 2 -> 4 (+2)",
        r#"gained "water_pond""#,
    ];
    mill.call("diff a b", 0).names(&moved);
}

#[test]
fn every_command_has_an_example_and_completes() {
    let mill = Mill::empty();
    let (help, script) = (mill.call("--help", 0).out, mill.call("completions bash", 0));
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).collect();
    assert!(names.len() > 10, "{help}");
    for name in names.into_iter().filter(|name| !["", "help"].contains(name)) {
        mill.call(&format!("{name} --help"), 0).names(&[&format!("Example:\n  featmill {name}")]);
        script.names(&[name]);
    }
}

#[test]
fn the_terminal_says_why_each_column_went() {
    let copies = "{derive: {columns: {twice: 2 * weight, level: '1'}}}";
    let mill = project(&format!("[{copies}, decorrelate, {{select: {{method: variance, k: 1}}}}]"));
    let reasons =
        ["dropped `twice`: repeats `weight`; correlation 1", "dropped `level`: scores 0; not among the best 1"];
    mill.call("run recipe.yaml", 0).names(&reasons);
    assert_eq!(mill.json("run/selection.json")[0]["dropped"], json!({"level": "scores 0; not among the best 1"}));
}

#[test]
fn validate_foresees_a_needed_column_that_only_some_files_have() {
    let mill = Mill::empty();
    mill.text("in/a.csv", "id,weight,depth,roe\n1,2.5,7,0\n");
    mill.text("in/b.csv", "id,weight,roe\n2,3.5,1\n");
    const DROP: &str = "{drop: {columns: depth}}";
    for (steps, code) in [
        ("[]".to_owned(), 3),
        ("[scale]".to_owned(), 3),
        ("[{rename: {columns: {depth: fathoms}}}]".to_owned(), 3),
        (format!("[{{derive: {{columns: {{load: weight * depth}}}}}}, {DROP}]"), 3),
        (format!("[{{filter: {{where: depth > 0}}}}, {DROP}]"), 3),
        (format!("[{DROP}, {{derive: {{columns: {{depth: weight}}}}}}, scale]"), 0),
        ("[{scale: {columns: weight}}, {keep: {columns: weight}}]".to_owned(), 0),
    ] {
        mill.steps(&steps);
        for command in ["validate", "run"] {
            let words: &[&str] = if code == 0 { &[] } else { &["b.csv has no column `depth`"] };
            mill.call(&format!("{command} recipe.yaml"), code).names(words);
        }
    }
}

#[test]
fn a_folder_whose_name_looks_like_a_glob_is_taken_as_it_is() {
    let mill = Mill::empty();
    mill.write("take[1]*/in/rows.parquet", &catch(10));
    mill.write("take1/in/rows.parquet", &catch(3));
    for input in ["in", "in/*.parquet", "i?/rows.parquet", "../take[1]*/in/*"] {
        mill.text("take[1]*/recipe.yaml", &format!("input: {input}\noutput: run\n"));
        assert_eq!(mill.call("run take[1]*/recipe.yaml", 0).summary()["rows"], 10, "{input}");
    }
}

#[test]
fn one_of_anything_is_singular() {
    let mill = Mill::empty();
    mill.text("rows.csv", "y\n-1\n");
    mill.text("recipe.yaml", "input: rows.csv\ntarget: {column: y, transform: log}\noutput: run\n");
    mill.call("run recipe.yaml", 0).names(&["1 row, 1 column\n", "1 value of `y`", "has no logarithm"]);
}

#[cfg(not(feature = "cluster"))]
#[test]
fn a_build_without_the_cluster_says_how_to_get_it() {
    let mill = project("[scale: {}]");
    for line in ["scheduler --port 0", "executor --scheduler 127.0.0.1:0", "run recipe.yaml --cluster 127.0.0.1:0"] {
        mill.call(line, 2).names(&["--features cluster"]);
    }
}

#[test]
fn a_header_alone_is_the_fault_of_the_data() {
    let mill = Mill::empty();
    mill.text("rows.csv", "weight,caught\n");
    mill.text("recipe.yaml", "input: rows.csv\nsteps: [time_parts, scale]\noutput: run\n");
    mill.call("run recipe.yaml", 3).names(&["no rows"]);
}
