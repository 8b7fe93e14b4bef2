//! Levels as parts of column names.

use std::collections::HashSet;

fn is_plain(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// A different spelling for each level, of letters, digits and underscores alone, which XGBoost, LightGBM and Spark all
/// accept. A level that is plain already keeps its own; on a clash the others, and then later ones, get `_2`, `_3`.
pub fn spell_levels(levels: &[String]) -> Vec<String> {
    let is_own = |level: &str| !level.is_empty() && level.chars().all(is_plain);
    let mut reserved: HashSet<&str> = levels.iter().map(String::as_str).filter(|level| is_own(level)).collect();
    let mut taken: HashSet<String> = reserved.iter().map(|&level| level.to_owned()).collect();
    let spell = |level: &String| {
        if reserved.remove(level.as_str()) {
            return level.clone();
        }
        let stem = respell(level);
        let numbered = (2..).map(|copy| format!("{stem}_{copy}"));
        [stem.clone()].into_iter().chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or(stem)
    };
    levels.iter().map(spell).collect()
}

/// Signs that carry meaning become words, so that `<5`, `>5` and `-5` stay apart.
fn respell(level: &str) -> String {
    let mut spaced = String::new();
    for (at, c) in level.char_indices() {
        match c {
            '<' => spaced.push_str(" lt "),
            '>' => spaced.push_str(" gt "),
            '=' => spaced.push_str(" eq "),
            '+' => spaced.push_str(" plus "),
            '%' => spaced.push_str(" pct "),
            '-' if at == 0 => spaced.push_str("minus "),
            c => spaced.push(if is_plain(c) { c } else { ' ' }),
        }
    }
    let name = itertools::join(spaced.split_whitespace(), "_");
    if name.is_empty() { "empty".to_owned() } else { name }
}

#[cfg(test)]
mod tests {
    #[test]
    fn plain_levels_keep_their_spelling_and_none_clash() {
        let levels = ["", "-5", "<1H OCEAN", "a b", "a-b", "a_b", "missing", "北京", "missing"].map(String::from);
        let want = ["empty", "minus_5", "lt_1H_OCEAN", "a_b_2", "a_b_3", "a_b", "missing", "北京", "missing_2"];
        assert_eq!(super::spell_levels(&levels), want);
    }
}
