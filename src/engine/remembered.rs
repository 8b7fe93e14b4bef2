//! Statistics that cost nothing, because a fit has asked for them already.

use std::rc::Rc;

use futures::FutureExt;
use futures::future::LocalBoxFuture;

use super::Engine;
use crate::resources::Resources;
use crate::stats::{Answer, Request, Scanner, Stats};
use crate::{Error, Result};

struct Remembered(Rc<Engine>);

impl Engine {
    /// Scans nothing: a request is answered at once, with an error unless its answer is known.
    pub fn remembered(self: &Rc<Self>) -> Stats {
        Stats::new(Rc::new(Remembered(Rc::clone(self))))
    }
}

impl Scanner for Remembered {
    fn submit(self: Rc<Self>, request: Request) -> LocalBoxFuture<'static, Result<Answer>> {
        let answer = self.0.recall(&request).unwrap_or_else(|| Err(Error::data("no step asked for this statistic")));
        std::future::ready(answer).boxed_local()
    }

    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn resources(&self) -> &Resources {
        self.0.resources()
    }
}
