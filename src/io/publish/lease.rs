//! One run at a time for each output on S3: an object that is written conditionally, and lapses unless it is renewed.

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::hold::held;
use crate::io::storage::s3::{Object, ObjectMeta};
use crate::{Error, ErrorKind, Result};

pub const HOLD: &str = "_featmill/hold.json";
const RENEWALS_PER_TERM: u32 = 4;

#[derive(Debug)]
pub struct Lease {
    state: Arc<Mutex<State>>,
    /// Dropping it ends the renewals.
    _renewing: Sender<()>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Claim {
    holder: String,
    /// It lapses this long after it was last written.
    seconds: u64,
    /// Gives each write an ETag of its own.
    writes: u64,
}

#[derive(Debug)]
struct State {
    output: Object,
    object: Object,
    claim: Claim,
    /// `None` once the hold is lost or released.
    version: Option<String>,
}

impl Lease {
    pub fn take(output: &Object, holder: &str) -> Result<Self> {
        let (object, term) = (output.join(HOLD)?, output.patience());
        let claim = Claim { holder: holder.to_owned(), seconds: term.as_secs(), writes: 0 };
        let mut state = State { output: output.clone(), object, claim, version: None };
        if !(state.write()? || state.take_over()?) {
            return Err(held(&output.location()));
        }
        if state.object.put_if(state.bytes(), None).wait()?.is_some() {
            output.delete([HOLD])?;
            let cause = "the server ignores conditional writes, so two runs could mix their files there";
            return Err(Error::io("hold", &output.location(), cause));
        }
        let (state, (renewing, ended)) = (Arc::new(Mutex::new(state)), mpsc::channel());
        let shared = Arc::clone(&state);
        let renew = move || {
            while ended.recv_timeout(term / RENEWALS_PER_TERM) == Err(RecvTimeoutError::Timeout) {
                // A loss is met again, and reported, before anything is replaced.
                _ = shared.lock().renew();
            }
        };
        std::thread::Builder::new().spawn(renew).map_err(|cause| Error::io("hold", &output.location(), cause))?;
        Ok(Self { state, _renewing: renewing })
    }

    /// Fails unless the hold is still this run's, as it then is for a whole term.
    pub fn renew(&self) -> Result<()> {
        self.state.lock().renew()
    }

    pub fn release(&self) -> Result<()> {
        let mut state = self.state.lock();
        state.renew()?;
        state.version = None;
        state.output.delete([HOLD])
    }
}

impl State {
    fn bytes(&self) -> Bytes {
        serde_json::json!(self.claim).to_string().into()
    }

    fn read(&self) -> Result<Option<(Option<Claim>, ObjectMeta)>> {
        Ok(self.object.get().wait()?.map(|(bytes, entry)| (serde_json::from_slice(&bytes).ok(), entry)))
    }

    /// Writes over `version`, or over nothing. False if another run came first.
    fn write(&mut self) -> Result<bool> {
        self.claim.writes += 1;
        if let Some(version) = self.object.put_if(self.bytes(), self.version.as_deref()).wait()? {
            self.version = Some(version);
            return Ok(true);
        }
        // A write whose answer was lost has worked, and its repeat is refused.
        let Some((Some(claim), entry)) = self.read()?.filter(|(claim, _)| self.is_own(claim.as_ref())) else {
            self.version = None;
            return Ok(false);
        };
        let has_moved = std::mem::replace(&mut self.version, entry.e_tag) != self.version;
        Ok(claim.writes == self.claim.writes || has_moved && self.write()?)
    }

    fn is_own(&self, claim: Option<&Claim>) -> bool {
        claim.is_some_and(|claim| claim.holder == self.claim.holder)
    }

    fn take_over(&mut self) -> Result<bool> {
        // The time comes first: a hold that is read after it, and is too old for it, has truly lapsed.
        let Some(now) = self.server_time()? else { return Ok(false) };
        if let Some((claim, entry)) = self.read()? {
            let age = u64::try_from(now - entry.last_modified.timestamp()).unwrap_or(0);
            if age <= claim.map_or(self.claim.seconds, |claim| claim.seconds) {
                return Ok(false);
            }
            self.version = entry.e_tag;
        }
        self.write()
    }

    /// Read off a new object, so that no machine's own clock counts. `None` if the holder has cleared that away.
    fn server_time(&self) -> Result<Option<i64>> {
        let name = format!("_featmill/{}.clock", self.claim.holder);
        let probe = self.output.join(&name)?;
        probe.put(self.bytes()).wait()?;
        let entry = probe.head().wait()?;
        self.output.delete([name])?;
        Ok(entry.map(|entry| entry.last_modified.timestamp()))
    }

    fn renew(&mut self) -> Result<()> {
        if self.version.is_some() && self.write()? {
            return Ok(());
        }
        let output = self.output.location();
        Err(Error::new(ErrorKind::Held, format!("the hold on {} lapsed, and another run took it", output.display())))
    }
}
