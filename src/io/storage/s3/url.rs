//! `s3://bucket/key`. The key is taken as it is written, with no escapes, as the AWS tools take it.

use std::path::Path;

use object_store::path::Path as Key;

use crate::{Error, Result};

pub struct Url<'a> {
    /// The scheme and the bucket.
    pub root: &'a str,
    pub bucket: &'a str,
    pub key: Key,
}

/// A URL's scheme, and what follows its `://`.
pub fn split_scheme(location: &Path) -> Option<(&str, &str)> {
    let is_scheme =
        |scheme: &str| !scheme.is_empty() && scheme.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'+');
    location.to_str()?.split_once("://").filter(|(scheme, _)| is_scheme(scheme))
}

/// `None` for a local path. No error quotes the URL, which may hold a password.
pub fn parse(location: &Path) -> Result<Option<Url<'_>>> {
    let Some((scheme, rest)) = split_scheme(location) else { return Ok(None) };
    if !["s3", "s3a"].iter().any(|known| scheme.eq_ignore_ascii_case(known)) {
        return Err(Error::recipe(format!("cannot use a {scheme}:// URL: featmill takes local paths and s3:// URLs")));
    }
    let (bucket, rest) = rest.split_once('/').unwrap_or((rest, ""));
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"._-".contains(&byte);
    if !bucket.starts_with(|it: char| it.is_ascii_alphanumeric()) || !bucket.bytes().all(is_plain) {
        return Err(Error::recipe(
            "an s3:// URL must start with a bucket's name; the server goes in AWS_ENDPOINT_URL, and the keys in \
             AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        ));
    }
    let root = &location.to_str().unwrap_or_default()[..scheme.len() + "://".len() + bucket.len()];
    Ok(Some(Url { root, bucket, key: key(rest)? }))
}

pub fn key(text: &str) -> Result<Key> {
    Key::parse(text).ok().filter(|_| !text.starts_with('/')).ok_or_else(|| {
        Error::recipe(format!("cannot use the S3 key {text:?}: it has `//`, `.`, `..` or a control character"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_taken_as_written() {
        let url = parse(Path::new("s3://my.bucket/a b/50%25?#/")).unwrap().unwrap();
        assert_eq!((url.root, url.bucket, url.key.as_ref()), ("s3://my.bucket", "my.bucket", "a b/50%25?#"));
        assert!(parse(Path::new("data/s3://x")).unwrap().is_none());
    }

    #[test]
    fn a_refusal_quotes_no_password() {
        for url in ["s3://me:hunter2@b/k", "s3://me:hunter2/x@b/k", "https://me:hunter2@b/k", "s3://", "s3://b/a/../k"]
        {
            let error = parse(Path::new(url)).err().unwrap();
            assert!(error.kind == crate::ErrorKind::Recipe && !error.to_string().contains("hunter2"), "{error}");
        }
    }
}
