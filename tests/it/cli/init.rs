use itertools::Itertools;

use super::*;
use crate::mill::read_parts;

/// Drafts a recipe and runs it. Returns its text, and the entries of its features.
fn drafted(mill: &Mill, arguments: &str) -> (Said, Vec<Value>) {
    let recipe = mill.call(&format!("init {arguments}"), 0);
    mill.text("draft.yaml", &recipe.out);
    let ran = mill.command("run draft.yaml --output run").output().unwrap();
    assert!(ran.status.success(), "{}\n{}", recipe.out, String::from_utf8_lossy(&ran.stderr));
    let entries = mill.json("run/features.json");
    (recipe, entries.as_array().unwrap().iter().filter(|entry| entry["role"] == "feature").cloned().collect())
}

fn messy() -> Mill {
    let row = |i: usize| {
        let price =
            if i.is_multiple_of(9) { String::new() } else { format!("{:.2}", 1.03f64.powi((i * 37 % 300) as i32)) };
        let (age, answer) =
            (if i.is_multiple_of(11) { -999 } else { 20 + i as i64 * 7 % 45 }, ["good", "good", "bad"][i * 7 % 11 % 3]);
        let (day, shop, member) = (1 + i % 28, i * 13 % 70, ["true", "false", ""][i % 7 % 3]);
        format!("k{i};{price};{age};2026-0{}-{day:02};s{shop};{};{member};1;{answer};{}\n", 1 + i % 3, i % 2, i % 5)
    };
    let mill = Mill::empty();
    mill.text(
        "rows.csv",
        &format!("key;${{price}} #1;age;day;shop: name;no;member;one;answer;stars\n{}", (0..300).map(row).join("")),
    );
    mill
}

#[test]
fn the_recipe_runs_and_suits_the_model() {
    let mill = messy();
    for (model, kinds) in [("linear", &["numeric", "flag"][..]), ("tree", &["numeric", "flag"]), ("bayes", &["flag"])] {
        for target in ["", "--target answer", "--target stars"] {
            let (recipe, features) = drafted(&mill, &format!("rows.csv --for {model} {target}"));
            recipe.names(&["ids: [key]", "age: [-999]", "drop: {columns: [one]}", "time_parts"]);
            assert!(features.iter().all(|it| kinds.contains(&it["kind"].as_str().unwrap())), "{}", recipe.out);
            assert!(read_parts(&mill.path("run/features")).columns().iter().all(|column| column.null_count() == 0));
            assert_eq!(recipe.out.contains("- scale"), model == "linear");
        }
    }
}

#[test]
fn small_and_bare_tables_get_a_recipe_too() {
    let mill = Mill::empty();
    for rows in ["y\n1\n2\n", "x,y\n1,a\n", "x,y\n,1\n,0\n", "x,y\na,1\na,1\n", "x,y\ntrue,0.5\n,2\n"] {
        mill.text("rows.csv", rows);
        for model in ["linear", "tree", "bayes"] {
            drafted(&mill, &format!("rows.csv --target y --for {model} --option header=true"))
                .0
                .names(&["header: true"]);
        }
    }
    assert_eq!(mill.call("init rows.csv --target z", 2).out, "");
}

#[test]
fn the_example_runs_and_overwrites_nothing() {
    let mill = Mill::empty();
    mill.call("init --example", 0);
    assert_eq!(mill.call("run pipelines/crabs.yaml", 0).summary()["output"], "out/crabs");
    mill.call("init --example", 0);
    mill.text("pipelines/crabs.yaml", "mine");
    mill.call("init --example", 2).names(&["will not replace"]);
    assert_eq!(fs::read(mill.path("pipelines/crabs.yaml")).unwrap(), b"mine");
}
