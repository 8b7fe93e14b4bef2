//! Stands on loopback between the binary and the server. It notes each request, and can hold one up or drop out.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::Range;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// A request's line and headers, in lower case.
#[derive(Clone, Debug)]
pub struct Request(String);

impl Request {
    pub fn is(&self, method: &str, in_target: &str) -> bool {
        self.0.starts_with(method) && self.0.lines().next().unwrap().contains(in_target)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.0.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "))
    }

    pub fn range(&self) -> Option<Range<u64>> {
        let (first, last) = self.header("range")?.strip_prefix("bytes=")?.split_once('-')?;
        Some(first.parse().ok()?..last.parse::<u64>().ok()? + 1)
    }

    pub fn is_copy(&self) -> bool {
        self.header("x-amz-copy-source").is_some()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Action {
    Pass,
    /// Until [`Relay::resume`].
    Stall,
    /// Closes the connection.
    Cut,
    /// The server gets the request, and the client no answer.
    LoseAnswer,
}

type Rule = Box<dyn FnMut(&Request) -> Action + Send>;

#[derive(Default)]
struct State {
    rule: Option<Rule>,
    seen: Vec<Request>,
    stalled: usize,
    is_resumed: bool,
}

pub struct Relay {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[track_caller]
pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never came to that");
        thread::sleep(Duration::from_millis(10));
    }
}

impl Relay {
    pub fn to(server: &str) -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<State>>::default());
        let relay = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::clone(&state) };
        let server = server.trim_start_matches("http://").to_owned();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let (server, state) = (TcpStream::connect(&server).unwrap(), Arc::clone(&state));
                thread::spawn(move || {
                    _ = forward(&client, &server, &state);
                    [client, server].iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
                });
            }
        });
        relay
    }

    pub fn follow(&self, rule: impl FnMut(&Request) -> Action + Send + 'static) {
        self.state.lock().rule = Some(Box::new(rule));
    }

    /// From the first request that is a `trigger`, every request meets `action`, for a while or for good.
    pub fn from(&self, trigger: fn(&Request) -> bool, action: Action, lasting: Option<Duration>) {
        let mut since = None;
        self.follow(move |request| {
            since = since.or_else(|| trigger(request).then(Instant::now));
            let is_on = since.is_some_and(|since| lasting.is_none_or(|lasting| since.elapsed() < lasting));
            if is_on { action } else { Action::Pass }
        });
    }

    pub fn stall(&self, which: fn(&Request) -> bool) {
        self.follow(move |request| if which(request) { Action::Stall } else { Action::Pass });
    }

    #[track_caller]
    pub fn wait_for_stall(&self) {
        wait_until(|| self.state.lock().stalled > 0);
    }

    pub fn resume(&self) {
        self.state.lock().is_resumed = true;
    }

    pub fn seen(&self, which: impl Fn(&Request) -> bool) -> Vec<Request> {
        self.state.lock().seen.iter().filter(|request| which(request)).cloned().collect()
    }
}

fn forward(client: &TcpStream, mut server: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    [client, server].iter().try_for_each(|end| end.set_nodelay(true))?;
    let (mut answers, mut back) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut answers, &mut back).and_then(|_| back.shutdown(Shutdown::Both)));
    let mut requests = BufReader::new(client);
    loop {
        let mut head = String::new();
        while !head.ends_with("\r\n\r\n") {
            if requests.read_line(&mut head)? == 0 {
                return Ok(());
            }
        }
        let request = Request(head.to_lowercase());
        let mut body = vec![0; request.header("content-length").map_or(0, |length| length.parse().unwrap())];
        requests.read_exact(&mut body)?;
        let action = {
            let mut state = state.lock();
            let action = state.rule.as_mut().map_or(Action::Pass, |rule| rule(&request));
            state.stalled += usize::from(action == Action::Stall);
            state.seen.push(request);
            action
        };
        let whole = [head.as_bytes(), &body].concat();
        match action {
            Action::Cut => return Ok(()),
            Action::LoseAnswer => {
                let mut aside = TcpStream::connect(server.peer_addr()?)?;
                return aside.write_all(&whole).and_then(|()| aside.read_exact(&mut [0]));
            }
            Action::Stall | Action::Pass => {}
        }
        while action == Action::Stall && !state.lock().is_resumed {
            thread::sleep(Duration::from_millis(20));
        }
        server.write_all(&whole)?;
    }
}
