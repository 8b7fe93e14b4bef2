//! Files in the repository that are generated from the code.

use std::fs;
use std::path::Path;

/// Fails if the file at `relative` does not hold `fresh`; with `UPDATE_GENERATED` set, rewrites it instead.
/// A test that calls this needs `generated` in its path, for the command in the message to reach it.
pub fn assert_fresh(relative: &str, fresh: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(relative);
    if fs::read_to_string(&path).is_ok_and(|held| held.replace("\r\n", "\n") == fresh) {
        return;
    }
    assert!(
        std::env::var_os("UPDATE_GENERATED").is_some(),
        "{relative} is stale; rewrite it with `UPDATE_GENERATED=1 cargo test generated`"
    );
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, fresh).unwrap();
}

#[test]
fn recipe_schema_is_fresh() {
    assert_fresh("schemas/recipe.schema.json", &format!("{:#}\n", featmill::recipe::json_schema()));
}
