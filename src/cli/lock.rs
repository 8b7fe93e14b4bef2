use std::path::PathBuf;

use clap::Args;
use featmill::commands::{self, Runner, Summary};
use featmill::fitted::lock::Lock as LockFile;
use featmill::recipe::Recipe;
use featmill::{Error, ErrorKind, Result};

use super::Exit;
use super::options::{Running, Vars};

/// Writes NAME.lock beside NAME.yaml: digests of what the recipe reads, learns and writes.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill lock pipelines/crabs.yaml")]
pub struct Lock {
    #[command(flatten)]
    recipes: Recipes,
    #[command(flatten)]
    running: Running,
}

/// Recomputes recipes, publishes nothing, and names the first thing that differs from each lock file.
#[derive(Args)]
#[command(after_help = "Example:\n  featmill verify pipelines/*.yaml")]
pub struct Verify {
    #[command(flatten)]
    recipes: Recipes,
    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
struct Recipes {
    /// The recipes, YAML files.
    #[arg(required = true, value_name = "RECIPE")]
    paths: Vec<PathBuf>,
    /// Replaces each recipe's input path, and keeps its other options. May be repeated.
    #[arg(long, value_name = "PATH")]
    input: Vec<PathBuf>,
    #[command(flatten)]
    vars: Vars,
}

impl Recipes {
    /// Goes on after a failure, so that one report covers every recipe. Any other failure outranks a difference.
    fn each<T>(&self, work: impl Fn(&Recipe, PathBuf) -> Result<T>) -> Result<Vec<T>> {
        let mut recipes = all(self.paths.iter().map(|path| Recipe::load(path, &self.vars.pairs)))?;
        self.vars.refuse_unused(&recipes.iter().map(|recipe| &recipe.unused_vars).collect::<Vec<_>>())?;
        if !self.input.is_empty() {
            recipes.iter_mut().for_each(|recipe| recipe.input.paths.clone_from(&self.input));
        }
        all(recipes.iter().zip(&self.paths).map(|(recipe, path)| {
            let unplaced = |error: &Error| error.kind != ErrorKind::Differs && self.paths.len() > 1;
            work(recipe, LockFile::path(path)).map_err(|it| if unplaced(&it) { it.context(path.display()) } else { it })
        }))
    }
}

fn all<T>(results: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    let (done, mut errors): (Vec<_>, Vec<Error>) = itertools::Itertools::partition_result(results);
    errors.sort_by_key(|error| (error.kind == ErrorKind::Empty, error.kind == ErrorKind::Differs));
    Error::all(errors).map(|()| done)
}

impl Lock {
    pub fn execute(self) -> Result<(), Exit> {
        let lock_all = |runner: &Runner| {
            let locks = self.recipes.each(|recipe, path| Ok((commands::lock(recipe, runner)?, path)))?;
            let save = |((lock, summary), path): ((LockFile, Summary), PathBuf)| {
                lock.save(&path).map(|()| Summary { notes: vec![format!("wrote {}", path.display())], ..summary })
            };
            all(locks.into_iter().map(save)).map(Summary::joined)
        };
        self.running.execute(lock_all)
    }
}

impl Verify {
    pub fn execute(self) -> Result<(), Exit> {
        self.running.execute(|runner| {
            self.recipes.each(|recipe, path| commands::verify(recipe, &path, runner)).map(Summary::joined)
        })
    }
}
