//! Where a scheduler listens.

use std::fmt;
use std::time::Duration;

use reqwest::StatusCode;
use url::Url;

use super::{failure, root_cause};
use crate::{Error, Result};

const USUAL_PORT: u16 = 50050;
pub const ANSWER_TIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Address {
    pub(super) host: String,
    pub(super) port: u16,
    http: reqwest::Client,
}

impl Address {
    /// `HOST` or `HOST:PORT`, alone or after `http://` or Ballista's `df://`.
    pub fn parse(text: &str) -> Result<Self> {
        let wrong = || Error::recipe("write the scheduler's address as http://HOST:PORT");
        let rest = ["http://", "df://"].iter().find_map(|scheme| text.strip_prefix(scheme)).unwrap_or(text);
        let rest = Some(rest.trim_end_matches('/')).filter(|rest| !rest.contains(['/', '@', '?', '#']));
        // Under a scheme that the parser does not know, port 80 is not taken for an absent one.
        let url = Url::parse(&format!("df://{}", rest.ok_or_else(wrong)?)).map_err(|_| wrong())?;
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(ANSWER_TIME);
        Ok(Self {
            host: url.host_str().ok_or_else(wrong)?.to_owned(),
            port: url.port().unwrap_or(USUAL_PORT),
            http: http.redirect(reqwest::redirect::Policy::none()).build().map_err(failure)?,
        })
    }

    /// Asks the scheduler's readiness probe.
    pub(super) async fn has_executors(&self) -> Result<bool> {
        match self.http.get(format!("{self}/readyz")).send().await.map(|response| response.status()) {
            Ok(StatusCode::OK) => Ok(true),
            Ok(StatusCode::SERVICE_UNAVAILABLE) => Ok(false),
            Ok(other) => Err(self.unreachable(format!("something else answers there, with {other}"))),
            Err(cause) => Err(self.unreachable(root_cause(&cause))),
        }
    }

    pub(super) fn unreachable(&self, cause: impl fmt::Display) -> Error {
        failure(format!("cannot reach the scheduler at {self}: {cause}"))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "http://{}:{}", self.host, self.port)
    }
}
