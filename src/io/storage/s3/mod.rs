//! S3 for threads that block. Requests run on a runtime of their own, from the moment that they are made.

mod client;
mod fault;
mod settings;
mod streams;
mod url;

use std::collections::HashSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use futures::future::BoxFuture;
use futures::{FutureExt, StreamExt, TryFutureExt, TryStreamExt};
pub use object_store::ObjectMeta;
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path as Key;
use object_store::{Error as StoreError, GetOptions, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion};

use self::client::Client;
pub use self::streams::{Download, Upload};
pub(super) use self::url::split_scheme;
use crate::{Error, Result};

/// Ranges are joined into one request up to this size.
const MOST_JOINED: u64 = 8 << 20;
/// S3 copies no more than 5 GB in one request.
const MOST_COPIED: u64 = 4 << 30;
const MOST_DELETED: usize = 1000;

/// A request that is under way. Dropping it gives it up.
#[must_use]
pub struct Pending<T>(pub BoxFuture<'static, Result<T>>);

impl<T> Pending<T> {
    pub fn done(outcome: Result<T>) -> Self
    where
        T: Send + 'static,
    {
        Self(std::future::ready(outcome).boxed())
    }

    pub fn wait(self) -> Result<T> {
        futures::executor::block_on(self.0)
    }
}

/// A key in a bucket: an object, or a folder of them.
#[derive(Clone)]
pub struct Object {
    client: Arc<Client>,
    key: Key,
    /// The URL up to the key.
    root: Arc<str>,
}

impl std::fmt::Debug for Object {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.location().fmt(f)
    }
}

/// An object that is absent is no failure.
fn found<T>(outcome: object_store::Result<T>) -> object_store::Result<Option<T>> {
    match outcome {
        Err(StoreError::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some),
    }
}

impl Object {
    /// `None` for a local path.
    pub fn at(location: &Path) -> Result<Option<Self>> {
        let Some(url) = url::parse(location)? else { return Ok(None) };
        Ok(Some(Self { client: Client::of(url.bucket)?, key: url.key, root: url.root.into() }))
    }

    pub fn key(&self) -> &str {
        self.key.as_ref()
    }

    pub fn location(&self) -> PathBuf {
        self.location_of(self.key())
    }

    /// Of another key in this bucket.
    pub fn location_of(&self, key: &str) -> PathBuf {
        format!("{}/{key}", self.root).into()
    }

    /// What the keys in this folder start with.
    pub fn prefix(&self) -> String {
        if self.key().is_empty() { String::new() } else { format!("{}/", self.key) }
    }

    pub fn join(&self, relative: &str) -> Result<Self> {
        Ok(Self { key: url::key(&(self.prefix() + relative))?, ..self.clone() })
    }

    /// Whether `location` is this folder, or in it.
    pub fn holds(&self, location: &Path) -> bool {
        let is_inside = |url: url::Url<'_>| url.bucket == self.client.bucket && url.key.prefix_matches(&self.key);
        url::parse(location).ok().flatten().is_some_and(is_inside)
    }

    /// How long a server that has dropped out is waited for.
    pub fn patience(&self) -> std::time::Duration {
        self.client.patience
    }

    fn request<T, F, R>(&self, verb: &'static str, request: R) -> impl Future<Output = Result<T>> + Send + use<T, F, R>
    where
        T: Send + 'static,
        F: Future<Output = object_store::Result<T>> + Send,
        R: Fn(AmazonS3, Key) -> F + Send + Sync + 'static,
    {
        let object = self.clone();
        async move {
            let outcome = object.client.persist(|store| request(store, object.key.clone())).await;
            outcome.map_err(|fault| fault.error(verb, &object.location()))
        }
    }

    fn start<T, F>(
        &self,
        verb: &'static str,
        request: impl Fn(AmazonS3, Key) -> F + Send + Sync + 'static,
    ) -> Pending<T>
    where
        T: Send + 'static,
        F: Future<Output = object_store::Result<T>> + Send + 'static,
    {
        self.client.spawn(self.request(verb, request))
    }

    pub fn head(&self) -> Pending<Option<ObjectMeta>> {
        self.start("read", |store, key| async move { found(store.head(&key).await) })
    }

    pub fn get(&self) -> Pending<Option<(Bytes, ObjectMeta)>> {
        self.start("read", |store, key| async move {
            let Some(answer) = found(store.get(&key).await)? else { return Ok(None) };
            let entry = answer.meta.clone();
            Ok(Some((answer.bytes().await?, entry)))
        })
    }

    /// With a `version`, which is an ETag, it fails if the object has been replaced.
    pub fn range(&self, range: Range<u64>, version: Option<&str>) -> Pending<Bytes> {
        let (object, length) = (self.clone(), range.end - range.start);
        let options = GetOptions::new().with_range(Some(range)).with_if_match(version);
        let request = self.request("read", move |store, key| {
            let options = options.clone();
            async move {
                match store.get_opts(&key, options).await {
                    Err(StoreError::NotFound { .. } | StoreError::Precondition { .. }) => Ok(None),
                    answer => answer?.bytes().await.map(Some),
                }
            }
        });
        self.client.spawn(async move {
            if length == 0 {
                return Ok(Bytes::new());
            }
            let _turn = object.client.reads.acquire().await;
            request.await?.filter(|bytes| bytes.len() as u64 == length).ok_or_else(|| {
                Error::data(format!("cannot read {}: it changed while it was being read", object.location().display()))
            })
        })
    }

    /// Ranges, in the order of their starts. Those within `gap` of each other share a request.
    pub fn ranges(&self, ranges: &[Range<u64>], version: Option<&str>, gap: u64) -> Vec<Pending<Bytes>> {
        let mut pending = Vec::with_capacity(ranges.len());
        for (whole, count) in join_ranges(ranges, gap) {
            let request = self.range(whole.clone(), version);
            if count == 1 {
                pending.push(request);
                continue;
            }
            let shared = request.0.shared();
            for range in &ranges[pending.len()..][..count] {
                let own = (range.start - whole.start) as usize..(range.end - whole.start) as usize;
                // A copy, so that one range does not keep its neighbours in memory.
                pending.push(Pending(shared.clone().map_ok(move |bytes| Bytes::copy_from_slice(&bytes[own])).boxed()));
            }
        }
        pending
    }

    /// The objects of the bucket whose keys start with `prefix`, without the empty ones that stand for folders.
    pub fn list(&self, prefix: &str) -> Result<Vec<ObjectMeta>> {
        let (mut entries, mut next) = (Vec::new(), None);
        loop {
            let (prefix, options) =
                (prefix.to_owned(), PaginatedListOptions { page_token: next, ..Default::default() });
            let page = self.start("list", move |store, _| {
                let (prefix, options) = (prefix.clone(), options.clone());
                async move { store.list_paginated(Some(prefix.as_str()).filter(|it| !it.is_empty()), options).await }
            });
            let page = page.wait()?;
            entries.extend(page.result.objects);
            next = page.page_token.filter(|token| !token.is_empty());
            if next.is_none() {
                return self.without_folders(entries);
            }
        }
    }

    /// The library drops the `/` that ends a folder's marker, so an empty object may be a file or a marker.
    fn without_folders(&self, mut entries: Vec<ObjectMeta>) -> Result<Vec<ObjectMeta>> {
        let above = |entry: &ObjectMeta| Some(entry.location.as_ref().rsplit_once('/')?.0.to_owned());
        let folders: HashSet<_> = entries.iter().filter_map(above).collect();
        let is_marker = |key: &str| folders.contains(key) || key.ends_with("_$folder$");
        entries.retain(|entry| entry.size > 0 || !is_marker(entry.location.as_ref()));
        let doubted = entries.iter().filter(|entry| entry.size == 0 && entry.location.filename() != Some("_SUCCESS"));
        let mut markers = HashSet::new();
        for some in doubted.map(|entry| entry.location.clone()).collect::<Vec<_>>().chunks(client::MOST_READS) {
            let heads: Vec<_> = some.iter().map(|key| Self { key: key.clone(), ..self.clone() }.head()).collect();
            for (key, head) in some.iter().zip(heads) {
                markers.extend(head.wait()?.is_none().then(|| key.clone()));
            }
        }
        entries.retain(|entry| !markers.contains(&entry.location));
        Ok(entries)
    }

    pub fn put(&self, bytes: Bytes) -> Pending<()> {
        self.start("write", move |store, key| {
            let bytes = bytes.clone();
            async move { store.put(&key, bytes.into()).await.map(drop) }
        })
    }

    /// Writes only if the object is at `version`, or is absent for `None`. Gives the new version if it wrote.
    pub fn put_if(&self, bytes: Bytes, version: Option<&str>) -> Pending<Option<String>> {
        let update = |version: &str| PutMode::Update(UpdateVersion { e_tag: Some(version.to_owned()), version: None });
        let mode = version.map_or(PutMode::Create, update);
        self.start("write", move |store, key| {
            let (bytes, mode) = (bytes.clone(), mode.clone());
            async move {
                match store.put_opts(&key, bytes.into(), mode.into()).await {
                    Err(StoreError::AlreadyExists { .. } | StoreError::Precondition { .. }) => Ok(None),
                    written => Ok(Some(written?.e_tag.unwrap_or_default())),
                }
            }
        })
    }

    /// Copies an object of this bucket here.
    pub fn copy_from(&self, source: &ObjectMeta) -> Pending<()> {
        let from = source.location.clone();
        if source.size > MOST_COPIED {
            let download = Download::new(Self { key: from, ..self.clone() }, source.size, source.e_tag.clone());
            return Pending::done(Upload::new(self.clone()).fill_from(download));
        }
        self.start("write", move |store, key| {
            let from = from.clone();
            async move { store.copy(&from, &key).await }
        })
    }

    /// Deletes objects of this folder. One that is absent is no failure.
    pub fn delete<S: AsRef<str>>(&self, names: impl IntoIterator<Item = S>) -> Result<()> {
        let keys = names.into_iter().map(|name| Ok(self.join(name.as_ref())?.key)).collect::<Result<Vec<_>>>()?;
        keys.chunks(MOST_DELETED).map(<[Key]>::to_vec).try_for_each(|keys| {
            let delete = move |store: AmazonS3, _| {
                let deleted = store.delete_stream(futures::stream::iter(keys.clone()).map(Ok).boxed());
                deleted.map(found).try_collect::<Vec<_>>().map_ok(drop)
            };
            self.start("delete from", delete).wait()
        })
    }
}

/// Each request's range, and how many of `ranges` it covers.
fn join_ranges(ranges: &[Range<u64>], gap: u64) -> Vec<(Range<u64>, usize)> {
    let mut joined: Vec<(Range<u64>, usize)> = Vec::new();
    for range in ranges {
        match joined.last_mut() {
            Some((last, count)) if range.start <= last.end + gap && range.end - last.start <= MOST_JOINED => {
                (last.end, *count) = (last.end.max(range.end), *count + 1);
            }
            _ => joined.push((range.clone(), 1)),
        }
    }
    joined
}

#[cfg(test)]
mod tests {
    #[test]
    fn neighbours_share_a_request_of_bounded_size() {
        let ranges = [0..10, 5..8, 14..20, 25..30, 30..(9 << 20)];
        assert_eq!(super::join_ranges(&ranges, 4), [(0..20, 3), (25..30, 1), (30..(9 << 20), 1)]);
    }
}
