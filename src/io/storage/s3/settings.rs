//! What the environment says about the server. No message here quotes a variable's value.

use std::collections::BTreeMap;
use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::{BackoffConfig, Certificate, ClientOptions, RetryConfig};

use crate::{Error, ErrorKind, Result};

const PATIENCE: &str = "FEATMILL_S3_PATIENCE";
const USUAL_PATIENCE: u64 = 60;
const ENDPOINTS: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];
/// With none of these, the library asks the machine's instance metadata for keys.
const KEY_SOURCES: [&str; 6] = [
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    "AWS_SKIP_SIGNATURE",
];

/// The variables that have a value.
pub struct Settings(BTreeMap<String, String>);

fn wrong(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("cannot use S3: {message}"))
}

impl Settings {
    pub fn from_environment() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.to_string_lossy().trim().to_owned()))
        };
        let is_ours =
            |(name, value): &(String, String)| (name.starts_with("AWS_") || name == PATIENCE) && !value.is_empty();
        Self(std::env::vars_os().filter_map(text).filter(is_ours).collect())
    }

    pub fn patience(&self) -> Result<Duration> {
        let seconds = self.0.get(PATIENCE).map_or(Some(USUAL_PATIENCE), |text| text.parse().ok());
        let seconds = seconds.filter(|seconds| (1..=86_400).contains(seconds));
        seconds.map(Duration::from_secs).ok_or_else(|| wrong(format!("{PATIENCE} must be 1 to 86400 seconds")))
    }

    /// `text` without the value of any variable that holds a key or a token.
    pub fn censor(&self, text: &str) -> String {
        let is_secret = |name: &str| ["KEY", "TOKEN", "PROXY_URL"].iter().any(|word| name.contains(word));
        let mut secrets: Vec<_> = self.0.iter().filter(|(name, _)| is_secret(name)).collect();
        // One may be part of another.
        secrets.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        secrets.into_iter().fold(text.to_owned(), |text, (_, value)| text.replace(value, "***"))
    }

    pub fn connect(&self, bucket: &str) -> Result<AmazonS3> {
        self.check()?;
        // Requests are short, so these retries are too. The client waits out longer failures.
        let backoff = BackoffConfig { max_backoff: Duration::from_secs(1), ..Default::default() };
        let retry = RetryConfig { backoff, max_retries: 4, retry_timeout: Duration::from_secs(4) };
        let mut builder = AmazonS3Builder::new().with_client_options(self.client_options()?).with_retry(retry);
        for (name, value) in &self.0 {
            if let Ok(key) = name.to_ascii_lowercase().parse() {
                builder = builder.with_config(key, value);
            }
        }
        builder.with_bucket_name(bucket).build().map_err(|cause| wrong(self.censor(&cause.to_string())))
    }

    fn client_options(&self) -> Result<ClientOptions> {
        let mut options = ClientOptions::new().with_timeout(Duration::from_secs(120));
        if let Some((name, endpoint)) = ENDPOINTS.iter().find_map(|name| self.0.get_key_value(*name)) {
            let is_plain = |url: &url::Url| {
                let has_extras = !url.username().is_empty() || url.password().is_some() || url.query().is_some();
                matches!(url.scheme(), "http" | "https") && endpoint.contains("://") && !has_extras
            };
            let url = url::Url::parse(endpoint).ok().filter(is_plain);
            let url = url.ok_or_else(|| wrong(format!("{name} must be like https://host:port, with no password")))?;
            options = options.with_allow_http(url.scheme() == "http");
        }
        if let Some(path) = self.0.get("AWS_CA_BUNDLE") {
            let unusable = |cause: &dyn std::fmt::Display| wrong(format!("AWS_CA_BUNDLE: {cause}"));
            let bundle = std::fs::read(path).map_err(|cause| unusable(&cause))?;
            let certificates = Certificate::from_pem_bundle(&bundle).map_err(|cause| unusable(&cause))?;
            options = certificates.into_iter().fold(options, ClientOptions::with_root_certificate);
        }
        Ok(options)
    }

    fn check(&self) -> Result<()> {
        // These go into a request's head, where the library panics at any other character.
        let sent = ["AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION"];
        let is_odd =
            |name: &&str| self.0.get(*name).is_some_and(|value| !value.bytes().all(|it| it.is_ascii_graphic()));
        if let Some(name) = sent.into_iter().chain(ENDPOINTS).find(is_odd) {
            return Err(wrong(format!("{name} has a space or a character that is not ASCII")));
        }
        // Taking the machine's role in place of the profile that was asked for would act as someone else.
        let spurns_instance = self.0.contains_key("AWS_PROFILE")
            || self.0.get("AWS_EC2_METADATA_DISABLED").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        if spurns_instance && !KEY_SOURCES.iter().any(|name| self.0.contains_key(*name)) {
            return Err(wrong(
                "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; profiles are not read, but `aws configure \
                 export-credentials --format env` prints a profile's keys",
            ));
        }
        Ok(())
    }
}
