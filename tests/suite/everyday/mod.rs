//! Starting a project, checking it and looking at it; and the manual, which is run as written.

mod debug;
mod init;
mod manual;
mod report;

use crate::harness::Suite;

const CHECK_ALL: &str = "{unique_key: id, strategy: check, check_cols: all}";

pub fn register(suite: &mut Suite) {
    manual::register(suite);
    report::register(suite);
    init::register(suite);
    debug::register(suite);
}
