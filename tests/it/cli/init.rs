use super::*;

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
