//! The binary on a real S3 server. `.ci/with-s3 cargo test s3` starts one; without it, these tests end at once.

#[cfg(feature = "cluster")]
mod cluster;
mod faults;
mod publishing;
mod reading;
mod relay;

use std::process::{Child, Stdio};

use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::runtime::Runtime;

use self::relay::{Action, Relay, Request, wait_until};
use super::*;

const KEY_ID: &str = "featmill-test-id";
const SECRET: &str = "featmill-test-secret";
const STEPS: &str = "[impute, one_hot, scale]";

/// A scratch folder with a recipe, and a prefix of its own on the server. In a command, `@` stands for the prefix.
struct Bucket {
    mill: Mill,
    server: String,
    prefix: String,
    store: AmazonS3,
    runtime: Runtime,
}

impl Bucket {
    fn new() -> Option<Self> {
        let Ok(server) = std::env::var("FEATMILL_TEST_S3") else {
            eprintln!("skipped: there is no S3 server; run `.ci/with-s3 cargo test s3`");
            return None;
        };
        assert!(server.starts_with("http://127.0.0.1:"), "these tests are for a server on loopback");
        let store = AmazonS3Builder::new().with_endpoint(&server).with_allow_http(true).with_bucket_name("featmill");
        let store = store.with_access_key_id(KEY_ID).with_secret_access_key(SECRET).build().unwrap();
        let mill = project(STEPS);
        mill.write("big/rows.parquet", &catch(500));
        let prefix = format!("t{}", mill.path("").file_name().unwrap().display()).replace('.', "");
        Some(Self { mill, server, prefix, store, runtime: Runtime::new().unwrap() })
    }

    fn url(&self, text: &str) -> String {
        text.replace('@', &format!("s3://featmill/{}", self.prefix))
    }

    fn relay(&self) -> Relay {
        Relay::to(&self.server)
    }

    /// No variable of the caller's reaches the binary, and every address that it knows is `endpoint`.
    fn command(&self, endpoint: &str, line: &str) -> Command {
        let mut command = self.mill.command(&self.url(line));
        command.env_clear().envs([("AWS_ACCESS_KEY_ID", KEY_ID), ("AWS_SECRET_ACCESS_KEY", SECRET)]);
        command.envs([("AWS_ENDPOINT_URL", endpoint), ("AWS_METADATA_ENDPOINT", endpoint)]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Its hold lapses, and it gives up on the server, after `seconds`.
    fn hasty(&self, relay: &Relay, line: &str, seconds: u32) -> Command {
        let mut command = self.command(&relay.url, line);
        command.env("FEATMILL_S3_PATIENCE", seconds.to_string());
        command
    }

    #[track_caller]
    fn call(&self, line: &str, code: i32) -> Said {
        Said::by(&mut self.command(&self.server, line), code)
    }

    /// Repeats a command for as long as its output is held.
    #[track_caller]
    fn call_when_free(&self, line: &str, code: i32) {
        wait_until(|| {
            let output = self.command(&self.server, line).output().unwrap();
            assert!([Some(75), Some(code)].contains(&output.status.code()), "{output:?}");
            output.status.code() == Some(code)
        });
    }

    fn put(&self, files: impl IntoIterator<Item = (String, Vec<u8>)>) {
        let put = async |(name, bytes): (String, Vec<u8>)| {
            let key = object_store::path::Path::parse(format!("{}/{name}", self.prefix)).unwrap();
            self.store.put(&key, bytes.into()).await.map(drop)
        };
        let puts = futures::stream::iter(files).map(put).buffer_unordered(16);
        self.runtime.block_on(puts.try_collect::<()>()).unwrap();
    }

    /// Copies a local folder to the same name under the prefix.
    fn upload(&self, folder: &str) {
        self.put(
            self.mill.tree(folder).into_iter().map(|(path, bytes)| (format!("{folder}/{}", path.display()), bytes)),
        );
    }

    /// Every object below a folder, with its bytes.
    fn tree(&self, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
        let root = format!("{}/{folder}", self.prefix);
        let entries = self.store.list(Some(&root.as_str().into())).and_then(async |entry| {
            let bytes = self.store.get(&entry.location).await?.bytes().await?;
            Ok((Path::new(entry.location.as_ref()).strip_prefix(&root).unwrap().to_owned(), bytes.to_vec()))
        });
        self.runtime.block_on(entries.try_collect()).unwrap()
    }

    /// `@/out` has the files that a local run with these options has, and no others. Only those with timings differ.
    #[track_caller]
    fn assert_published(&self, options: &str) {
        self.mill.call(&format!("run recipe.yaml {options}"), 0);
        let (local, remote) = (self.mill.tree("run"), self.tree("out"));
        assert_eq!(Vec::from_iter(remote.keys()), Vec::from_iter(local.keys()));
        let may_differ =
            |name: &Path| ["manifest.json", "report.html", "trained_on.json"].iter().any(|it| name.ends_with(it));
        local.iter().for_each(|(name, bytes)| assert!(may_differ(name) || remote[name] == *bytes, "{name:?} differs"));
        let manifest: Value = serde_json::from_slice(&remote[Path::new("manifest.json")]).unwrap();
        let same = |key: &str| assert_eq!(manifest[key], self.mill.json("run/manifest.json")[key]);
        ["digest", "files"].into_iter().for_each(same);
    }
}

#[track_caller]
fn assert_ends(child: Child, code: i32) {
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(code), "{output:?}");
}

/// Picks the request at which something goes wrong.
type Moment = fn(&Request) -> bool;

fn stages_a_part(request: &Request) -> bool {
    request.is("put", "/features/part-") && !request.is_copy()
}

fn copies_a_part(request: &Request) -> bool {
    request.is("put", "/features/part-") && request.is_copy()
}
