//! Why a request failed, in few words. The library's own message is never shown: it quotes the server's whole answer,
//! in which S3 repeats the key's id and the session token.

use std::error::Error as _;
use std::path::Path;

use object_store::client::HttpError;

use crate::{Error, ErrorKind};

#[derive(Clone)]
pub struct Fault {
    pub words: String,
    /// The server is out of reach or overloaded, so the same request may work later.
    pub may_pass: bool,
    lacks_bucket: bool,
}

fn between<'a>(text: &'a str, before: &str, after: &str) -> Option<&'a str> {
    let rest = text.split_once(before)?.1;
    Some(rest.split_once(after).map_or(rest, |(inner, _)| inner))
}

impl Fault {
    pub fn silence(cause: impl std::fmt::Display) -> Self {
        Self { words: format!("the server cannot be reached: {cause}"), may_pass: true, lacks_bucket: false }
    }

    /// `censor` gets every word that came from outside.
    pub fn of(error: &object_store::Error, censor: impl Fn(&str) -> String) -> Self {
        let causes: Vec<_> = std::iter::successors(error.source(), |&cause| cause.source()).collect();
        let root = causes.last().map_or_else(|| error.to_string(), ToString::to_string);
        let text = error.to_string();
        if !causes.iter().any(|cause| cause.is::<HttpError>()) {
            Self::of_answer(&text, &root, censor)
        } else if text.contains("/latest/api/token") {
            let words = "there are no keys: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".to_owned();
            Self { words, ..Self::silence("") }
        } else {
            Self::silence(censor(&root))
        }
    }

    /// The library keeps an answer's status and body private, but prints them.
    fn of_answer(text: &str, root: &str, censor: impl Fn(&str) -> String) -> Self {
        let (status, code) = (between(text, "status code: ", ":"), between(text, "<Code>", "<"));
        let said: Vec<_> = [status, code, between(text, "<Message>", "<")].into_iter().flatten().collect();
        let has_status = |starts: &[&str]| status.is_some_and(|status| starts.iter().any(|it| status.starts_with(it)));
        let hint = if has_status(&["401", "403"]) {
            "; check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and what they may do"
        } else {
            ""
        };
        let words = match said[..] {
            [] => censor(root.lines().next().unwrap_or_default()),
            _ => format!("the server answered {}{hint}", censor(said.join(", ").trim_end_matches('.'))),
        };
        let is_busy = has_status(&["500", "502", "503", "504", "408", "429"]);
        Self {
            words: words.replace(char::is_control, " "),
            may_pass: is_busy || matches!(code, Some("InternalError" | "SlowDown" | "RequestTimeout")),
            lacks_bucket: code == Some("NoSuchBucket"),
        }
    }

    pub fn error(self, verb: &str, location: &Path) -> Error {
        let error = Error::io(verb, location, self.words);
        // As with a local folder that is not there, a retry will not help.
        if self.lacks_bucket && verb == "list" { Error { kind: ErrorKind::Data, ..error } } else { error }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_gist_of_an_answer_is_kept() {
        let text = "Server returned non-2xx status code: 403 Forbidden: <Error><Code>SignatureDoesNotMatch</Code>\
                    <Message>No match for hunter2.</Message><CanonicalRequest>x-amz-security-token:abc</CanonicalRequest>";
        let fault = Fault::of_answer(text, text, |words| words.replace("hunter2", "***"));
        assert!(
            fault.words.starts_with("the server answered 403 Forbidden, SignatureDoesNotMatch, No match for ***; ")
        );
        assert!(!fault.may_pass && !fault.words.contains("abc"));
        assert!(Fault::of_answer("status code: 503 Service Unavailable: ", "", str::to_owned).may_pass);
    }
}
