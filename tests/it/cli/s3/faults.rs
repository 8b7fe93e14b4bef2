use std::time::Duration;

use super::*;

const LINE: &str = "run recipe.yaml --input @/big --output @/out";

#[test]
fn wrong_keys_are_named_but_never_shown() {
    let Some(s3) = Bucket::new() else { return };
    s3.upload("big");
    for name in ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"] {
        for line in ["run recipe.yaml --input @/big", "run recipe.yaml --output @/out"] {
            let said = Said::by(s3.command(&s3.server, line).env(name, "hunter2"), 1);
            said.names(&["s3://featmill/", "check AWS_ACCESS_KEY_ID"]);
            assert!(["hunter2", KEY_ID, SECRET].iter().all(|key| !said.out.contains(key) && !said.err.contains(key)));
        }
    }
    assert!(s3.tree("out").is_empty());
}

#[test]
fn a_server_that_drops_out_and_returns_is_waited_for() {
    let moments: [fn(&Request) -> bool; 3] = [|it| it.range().is_some(), stages_a_part, copies_a_part];
    let outlast = |moment| {
        let Some(s3) = Bucket::new() else { return };
        s3.upload("big");
        let relay = s3.relay();
        // Longer than the library's own retries.
        relay.from(moment, Action::Cut, Some(Duration::from_secs(5)));
        Said::by(&mut s3.command(&relay.url, LINE), 0);
        assert!(relay.seen(moment).len() > 5);
        s3.assert_published("--input big");
    };
    std::thread::scope(|scope| moments.into_iter().for_each(|moment| drop(scope.spawn(move || outlast(moment)))));
}

#[test]
fn a_write_whose_answer_is_lost_still_counts() {
    let Some(s3) = Bucket::new() else { return };
    let (relay, mut writes) = (s3.relay(), 0);
    relay.follow(move |it| {
        writes += usize::from(it.is("put", "hold.json"));
        if it.is("put", "hold.json") && [1, 4].contains(&writes) { Action::LoseAnswer } else { Action::Pass }
    });
    Said::by(&mut s3.command(&relay.url, "run recipe.yaml --output @/out"), 0);
    assert_eq!(relay.seen(|it| it.is("get", "hold.json")).len(), 2);
    s3.assert_published("");
}

#[test]
fn a_server_that_stays_away_is_no_fault_of_the_data() {
    let Some(s3) = Bucket::new() else { return };
    s3.mill.write("big/rows.parquet", &catch(20_000));
    s3.mill.text("big/rows.csv", &format!("id,weight,water,roe\n{}", "1,2.5,sea,0\n".repeat(9)));
    s3.upload("big");
    let moments: [(Moment, &str); 3] = [
        (|_| true, "big"),
        (|it| it.range().is_some_and(|range| range.start == 4), "rows.parquet"),
        (|it| it.is("get", "rows.csv") && it.range().is_some_and(|range| range.end > 32), "rows.csv"),
    ];
    for (moment, file) in moments {
        let relay = s3.relay();
        relay.from(moment, Action::Cut, None);
        Said::by(&mut s3.hasty(&relay, "run recipe.yaml --input @/big", 1), 1).names(&[file, "cannot be reached"]);
    }
}
