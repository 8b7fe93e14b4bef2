//! What is said of wrong recipes.

use std::fmt::Write;

use super::*;

/// What follows `steps:` in a recipe that is otherwise sound.
const WRONG_STEPS: &[&str] = &[
    "  - bim: {}",
    "  - bin: {bims: 2, method: unifrom, columns: {kind: numerc, mach: a}}",
    "  - bin: {bins: many, edges: [1, x], range: [1], optional: yes}",
    "  - bin: {bins: 1}\n  - bin: {bins: '3'}\n  - bin: {bins: 2.5}\n  - bin: {bins: 99999999999}",
    "  - bin: {method: {konstant: 1}}\n  - bin: {method: {constant: .inf}}",
    "  - bin: {address: nowhere}",
    "  - bin: {bins: 2, bins: 3}",
    "  - bin: {bins:2}\n  - bin {}\n  - bin: [a]\n  - 3\n  - derive",
    "  - bin:\n      columns:",
    "  - bin: {id: a}\n  - bin: {id: a}",
    "  - bin: &a {bins: 0}\n  - bin: {<<: *a}\n  - bin: {<<: 1}",
    "  - bin: {bins: \"${unset}\"}",
    "  - bin: {bins: ${n}}",
    "  - bin:\n      name: {column}_b",
    "  - bin: {columns: {match: *_id}}",
    "  - bin: {columns: !a}",
    "  - bin: {columns: [“é”, ‘b’], bins: x}",
    "  - bin:\n\t  bins: 2",
    "  - bin:\n\u{a0}\u{a0}\u{a0}\u{a0}bins: 2",
    "  - bin:\n    bins: 2",
    "  - bin: {}\n    derive: {}",
    "  - bin: {}\n - bin: {}",
    "  - bin\n    - bin",
    "  - bin:\n      bins: 2\n        method: uniform",
    "  - bin: {bins: 2\n  - bin",
    "  - bin: {name: \"a}\n  - bin",
    "  - bin: bins: 2",
    "  bin: {}",
    "  - include: absent.yaml\n  - include: [a, b]",
];

const WRONG_RECIPES: &[&str] = &[
    "",
    "- bin",
    "inptu: a\nsede: 1\nseed: -1\nsteps: [bim]",
    "input: []\ntarget: {colum: y}\noutput: ''",
    "input: {pth: a}\nids: {a: b}",
    "input: a\nversion: 2\ntarget: y\nids: [id, y]",
    "input: a\nsplit: {holdout: 20}",
    "input: a\nsplit: {holdout: 0.2, after: 3, stratify: true}",
    "input: a\nsplit: {group: a, time: b}",
    "vars: {day: null, all: [a]}\ninput: ${day}/${all}/${dya}",
    "input: \"C:\\data\\in.csv\"",
    "input: a\noutput b\nseed: 1",
    "input:\u{a0}a\nseed: 1",
    "input: a\nsplit: {holdout:\u{a0}0.2}",
    "```yaml\ninput: a\n```",
    "input: a\ntarget: %share",
    "input: a\n---\ninput: b",
];

#[test]
fn each_fault_is_named_at_its_place() {
    let steps = WRONG_STEPS.iter().map(|steps| format!("input: a\nsteps:\n{steps}"));
    let mut said = String::new();
    for text in steps.chain(WRONG_RECIPES.iter().map(|text| text.to_string())) {
        writeln!(said, "{text:?}").unwrap();
        for problem in load_with(&text, &[]).error.expect(&text).problems {
            let (place, message) = (problem.place.expect(&text), problem.message);
            let without_system_error = message.split(": No such file").next().unwrap();
            writeln!(said, "    {}:{} {without_system_error}", place.line, place.column).unwrap();
        }
    }
    insta::assert_snapshot!(said);
}

#[test]
fn an_error_shows_its_source_line() {
    let error = load_with("input: a\nsteps:\n  - bin: {name: é, bims: 2}", &[]).error.unwrap();
    let lines = [
        "error: `bin` takes no `bims`; did you mean `bins`?",
        " --> recipes/main.yaml:3:20",
        "3 |   - bin: {name: é, bims: 2}",
        "  |                    ^^^^",
    ];
    assert_eq!(error.to_string(), lines.join("\n"));
}

fn assert_refused(loaded: PartialRecipe, words: &str) {
    let said = loaded.error.expect(words).to_string();
    assert!(said.contains(words), "{said:.2000}");
}

#[test]
fn each_limit_is_named() {
    let doubling = |line: fn(usize, usize) -> String| (1..60).map(|i| line(i, i - 1)).collect::<String>();
    let aliases = doubling(|i, before| format!("  a{i}: &a{i} [*a{before}, *a{before}]\n"));
    let variables = doubling(|i, before| format!("  a{i}: ${{a{before}}}${{a{before}}}\n"));
    for (text, words) in [
        (format!("# {}", "x".repeat(5 << 20)), "limit of 4 MiB"),
        (format!("input: {}a{}", "[".repeat(40), "]".repeat(40)), "limit of 32 levels"),
        (format!("input: {}", "[".repeat(1 << 20)), "limit of 32 levels"),
        ("input: &a [*a]".into(), "limit of 32 levels"),
        (format!("vars:\n  a0: &a0 x\n{aliases}"), "limit of 100 repeats"),
        (format!("vars:\n  a0: x\n{variables}"), "limit of 16 MiB"),
        (format!("vars:\n  a: &a {}\n  b: [{}]", "x".repeat(1 << 20), "*a, ".repeat(20)), "limit of 16 MiB"),
        (format!("input: a\nsteps:\n{}", "- bim\n".repeat(200)), "first 100 problems"),
    ] {
        assert_refused(load_with(&text, &[]), words);
    }
}

#[test]
fn includes_cannot_loop_or_grow_without_end() {
    let main: (&str, &[u8]) = ("main.yaml", b"input: a\nsteps: [include: 0.yaml]");
    assert_refused(load_files(&[main, ("0.yaml", b"- include: ./0.yaml")]), "ends up including itself");
    for (last, repeats, words) in [(20, 1, "limit of 16 files"), (12, 10, "limit of 16 MiB")] {
        let text = |i| format!("- include: {}.yaml\n", i + 1).repeat(if i < last { repeats } else { 0 });
        let chain: Vec<_> = (0..=last).map(|i| (format!("{i}.yaml"), text(i))).collect();
        let files = chain.iter().map(|(name, text)| (name.as_str(), text.as_bytes()));
        assert_refused(load_files(&std::iter::once(main).chain(files).collect::<Vec<_>>()), words);
    }
}

#[test]
fn other_encodings_are_refused_at_the_first_strange_byte() {
    assert_refused(load_files(&[("main.yaml", b"input: a\ntarget: caf\xe9")]), "main.yaml:2:12");
}
