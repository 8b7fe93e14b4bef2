//! A cluster whose machines share nothing but the bucket.

use super::*;
use crate::cli::cluster::serve;

#[test]
fn input_output_and_the_exchange_can_all_be_on_s3() {
    let Some(bucket) = Bucket::new() else { return };
    bucket.upload("big");
    let (_scheduler, url) = serve(bucket.command(&bucket.server, "scheduler --port 0"));
    let _executor = serve(bucket.command(&bucket.server, &format!("executor --scheduler {url} --spill-dir .")));
    bucket.call(&format!("run recipe.yaml --input @/big --output @/out --cluster {url} --shared-dir @/shared"), 0);
    bucket.assert_published("--input big");
    assert!(bucket.tree("shared").is_empty());
}
