//! Collects tests and runs each in a sandbox of its own.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Failed, Trial};

use super::{Cluster, Engine, Sandbox};

thread_local! {
    static FAILURE: Cell<String> = const { Cell::new(String::new()) };
    static IN_TEST: Cell<bool> = const { Cell::new(false) };
}

#[derive(Default)]
pub struct Suite {
    trials: Vec<Trial>,
}

/// Adds functions that take a [`Sandbox`], as `<engine>::<module>::<function>`.
#[macro_export]
macro_rules! tests {
    ($suite:expr, $engines:expr, [$($test:ident),+ $(,)?]) => {
        let module = module_path!().trim_start_matches("suite::");
        $($suite.add($engines, &format!("{module}::{}", stringify!($test)), $test);)+
    };
}

impl Suite {
    /// Adds `test` once for each engine. It fails by panicking.
    pub fn add(
        &mut self,
        engines: &[Engine],
        name: &str,
        test: impl Fn(&Sandbox) + Clone + Send + 'static,
    ) {
        for &engine in engines {
            let test = test.clone();
            let trial = Trial::test(format!("{}::{name}", engine.name()), move || {
                let sandbox = catching(|| Sandbox::new(engine))?;
                catching(|| test(&sandbox)).map_err(|failure| {
                    Failed::from(format!("{}\n\n{failure}", sandbox.transcript()))
                })
            });
            self.trials.push(trial.with_ignored_flag(engine.is_skipped()));
        }
    }

    /// Reports the tests that `register` adds as ignored, unless what they need `is_present`.
    pub fn needing(&mut self, is_present: bool, register: impl FnOnce(&mut Self)) {
        let mut needy = Self::default();
        register(&mut needy);
        let mark = |trial: Trial| if is_present { trial } else { trial.with_ignored_flag(true) };
        self.trials.extend(needy.trials.into_iter().map(mark));
    }

    pub fn run(self) -> ExitCode {
        let print_panic = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match IN_TEST.get() {
            true => FAILURE.set(panic.to_string()),
            false => print_panic(panic),
        }));
        let conclusion = libtest_mimic::run(&Arguments::from_args(), self.trials);
        Cluster::stop_shared();
        conclusion.exit_code()
    }
}

/// Keeps a panic's message and place for the test's own report.
fn catching<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    IN_TEST.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IN_TEST.set(false);
    result.map_err(|_| FAILURE.take())
}
