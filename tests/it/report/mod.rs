//! Profiles, their findings, and the page that shows them.

mod browser;
mod findings;
mod page;

use featmill::commands::{self, ProfileOptions};
use featmill::io::input::InputSpec;
use featmill::kernels::random::{mix, uniform};
use serde_json::Value;

use crate::mill::Mill;

/// Seeded draws from the standard normal distribution.
fn normal(seed: u64, rows: usize) -> Vec<f64> {
    let draw = |row: u64| {
        let [radius, turn] = [0, 1].map(|part| uniform(mix(seed + 1), 2 * row + part));
        (-2.0 * (1.0 - radius).ln()).sqrt() * (std::f64::consts::TAU * turn).cos()
    };
    (0..rows as u64).map(draw).collect()
}

impl Mill {
    fn spec(&self, relative: &str) -> InputSpec {
        InputSpec { paths: vec![self.path(relative)], options: Default::default() }
    }

    /// Profiles `in/` into `run/`, and gives the entry of profile.json.
    fn profiled(&self, target: Option<&str>, against: Option<&str>) -> Value {
        let (target, against) = (target.map(str::to_owned), against.map(|path| self.spec(path)));
        let options = ProfileOptions { target, against, no_report: false };
        commands::profile(self.spec("in"), &options, &self.path("run"), &self.runner).unwrap();
        self.profile_entry()
    }

    fn profile_entry(&self) -> Value {
        serde_json::from_slice::<Value>(&std::fs::read(self.path("run/profile.json")).unwrap()).unwrap()[0].take()
    }

    pub fn publish_run(&self, yaml: &str) {
        commands::run(&self.recipe(yaml).unwrap(), &self.runner).unwrap();
    }

    fn page(&self) -> String {
        std::fs::read_to_string(self.path("run/report.html")).unwrap()
    }
}
