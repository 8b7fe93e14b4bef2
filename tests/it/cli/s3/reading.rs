use std::io::Write;

use parquet::file::metadata::ParquetMetaDataReader;
use parquet::file::properties::WriterProperties;

use super::*;
use crate::mill::write_parquet;

#[test]
fn every_location_may_be_on_s3() {
    let Some(s3) = Bucket::new() else { return };
    let mut depths = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    depths.write_all(b"water,depth\nsea,90\nlake,12\nriver,3\n").unwrap();
    s3.mill.text("side/_note", "");
    fs::write(s3.mill.path("side/50% [deep].csv.gz"), depths.finish().unwrap()).unwrap();
    // So many levels that their table is a file of its own.
    let steps = "[{join: {table: depths, on: water}}, {target_encode: {columns: [weight]}}, impute, one_hot]";
    s3.mill.steps(&format!("{steps}\nvars: {{side: side}}\ntables: {{depths: '${{side}}'}}"));
    ["big", "in", "side"].into_iter().for_each(|folder| s3.upload(folder));

    let mut said = vec![s3.call("run recipe.yaml --input @/big/ --var side=@/side --output @/out", 0)];
    s3.assert_published("--input big");
    assert!(s3.tree("out/fitted").keys().any(|name| name.extension().unwrap() == "parquet"));
    let local = s3.mill.call("apply run --input in --table depths=side --output applied", 0).summary();
    for run in ["@/out", "@/out/fitted"] {
        let line = format!("apply {run} --table depths=@/side --output @/table/day=1 --summary-file @/table/_said");
        s3.call(&format!("{line} --input @/big"), 3).names(&["trained on"]);
        said.push(s3.call(&format!("{line} --input @/in/rows.parquet"), 0));
        assert_eq!(
            serde_json::from_slice::<Value>(&s3.tree("table")[Path::new("_said")]).unwrap()["digest"],
            local["digest"]
        );
    }
    said.push(s3.call("profile @/table --output @/profile", 0));
    assert_eq!(said[3].summary()["columns"], local["columns"].as_u64().unwrap() + 1);
    assert_eq!(s3.call("explain @/out depth", 0).out, s3.mill.call("explain run depth", 0).out);
    s3.call("diff @/out run", 0);

    let stored = ["out", "table", "profile"].into_iter().flat_map(|folder| s3.tree(folder).into_values());
    let stored = stored.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    for text in stored.chain(said.into_iter().flat_map(|said| [said.out, said.err])) {
        assert!(!text.contains(KEY_ID) && !text.contains(SECRET));
    }
}

#[test]
fn more_than_a_thousand_objects_are_read_as_local_files_are() {
    let Some(s3) = Bucket::new() else { return };
    let rows = catch(2200);
    for file in 0..1100 {
        // By bytes, `a-1/` comes before `a/`; in path order, after.
        let folder = ["a", "a-1"][file % 2];
        s3.mill.write(&format!("many/day={}/{folder}/{file}.parquet", file % 11), &rows.slice(2 * file, 2));
    }
    ["many/_SUCCESS", "many/day=3/.crc", "many/_temporary/0.parquet"]
        .iter()
        .for_each(|name| s3.mill.text(name, "junk"));
    s3.upload("many");
    s3.put([("many-more/0.parquet".to_owned(), b"junk".to_vec())]);
    for (input, rows) in [("many", 2200), ("many/day=[12]/*", 400), ("many/**/10?.parquet", 20), ("many/day=7/a", 100)]
    {
        let remote = s3.call(&format!("run recipe.yaml --input @/{input}"), 0).summary();
        assert_eq!(remote["rows"], rows);
        assert_eq!(remote, s3.mill.call(&format!("run recipe.yaml --input {input}"), 0).summary());
    }
}

#[test]
fn an_absent_or_empty_or_damaged_input_is_the_datas_fault() {
    let Some(s3) = Bucket::new() else { return };
    s3.put([("none/_SUCCESS".to_owned(), Vec::new()), ("cut/a.parquet".to_owned(), b"PAR1 and no more".to_vec())]);
    s3.call("run recipe.yaml --input @/absent --skip-if-empty", 3).names(&["/absent: no file matches"]);
    s3.call("run recipe.yaml --input @/none", 3).names(&["no data files"]);
    s3.call("run recipe.yaml --input @/none --skip-if-empty", 99);
    s3.call("run recipe.yaml --input @/cut", 3).names(&["a.parquet", "not a whole Parquet file"]);
    s3.call("apply @/none --input in --output applied", 3).names(&["fitted.json"]);
}

/// One row group of numbers that do not compress, in `wide/`. Gives each column's bytes.
fn wide(s3: &Bucket, rows: u64) -> Vec<std::ops::Range<u64>> {
    let noise = |seed| ints((0..rows).map(|row| featmill::kernels::random::word(seed, row) as i64));
    let (path, plain) = (s3.mill.path("wide/rows.parquet"), WriterProperties::builder().set_dictionary_enabled(false));
    write_parquet(&path, &table([("a", noise(1)), ("b", noise(2)), ("c", noise(3))]), plain.build());
    s3.upload("wide");
    let footer = ParquetMetaDataReader::new().parse_and_finish(&fs::File::open(path).unwrap()).unwrap();
    let chunks = footer.row_group(0).columns().iter().map(|chunk| chunk.byte_range());
    chunks.map(|(start, length)| start..start + length).collect()
}

#[test]
fn only_the_needed_columns_are_fetched_and_each_byte_once() {
    let Some(s3) = Bucket::new() else { return };
    let (chunks, relay) = (wide(&s3, 400_000), s3.relay());
    s3.mill.text("recipe.yaml", "input: wide\noutput: run\nsteps: [{keep: {columns: [b]}}, scale]");
    let local = s3.mill.call("run recipe.yaml", 0).summary();
    let line = "apply run --input @/wide --output applied";
    assert_eq!(Said::by(&mut s3.command(&relay.url, line), 0).summary()["digest"], local["digest"]);
    let mut ranges: Vec<_> =
        relay.seen(|it| it.is("get", "rows.parquet")).iter().map(|it| it.range().unwrap()).collect();
    ranges.sort_by_key(|range| range.start);
    let footer = ranges.pop().unwrap();
    assert!(footer.end - footer.start <= 16 << 10 && ranges.windows(2).all(|pair| pair[0].end == pair[1].start));
    assert_eq!(ranges[0].start..ranges[ranges.len() - 1].end, chunks[1]);
    // Now no piece can be kept for long.
    assert_eq!(s3.call("run recipe.yaml --input @/wide --memory-limit 12MiB --threads 2", 0).summary(), local);
}

#[test]
fn a_large_part_is_uploaded_in_pieces() {
    let Some(s3) = Bucket::new() else { return };
    let (_, relay) = (wide(&s3, 400_000), s3.relay());
    s3.mill.text("recipe.yaml", "input: wide\noutput: {path: run, rows_per_file: 1000000}\nsteps: []");
    let mut is_first = true;
    relay.follow(move |it| {
        if it.is("post", "uploadid") && std::mem::take(&mut is_first) { Action::LoseAnswer } else { Action::Pass }
    });
    Said::by(&mut s3.command(&relay.url, "run recipe.yaml --input @/wide --output @/out"), 0);
    assert_eq!(relay.seen(|it| it.is("put", "partnumber=")).len(), 2);
    s3.assert_published("");
}

#[test]
fn an_object_that_is_replaced_in_mid_run_is_refused() {
    let Some(s3) = Bucket::new() else { return };
    let (_, relay) = (wide(&s3, 10_000), s3.relay());
    s3.mill.text("recipe.yaml", "input: wide\noutput: run\nsteps: []");
    relay.stall(|it| it.range().is_some_and(|range| range.start == 4));
    let child = s3.command(&relay.url, "run recipe.yaml --input @/wide").spawn().unwrap();
    relay.wait_for_stall();
    wide(&s3, 10_001);
    relay.resume();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.code() == Some(3) && String::from_utf8_lossy(&output.stderr).contains("it changed while"));
}
