/// DuckDB's planner makes many small allocations, and the override reaches those too.
/// A bundled DuckDB would also get its `new`, which aborts where DuckDB expects an exception.
#[cfg(all(target_os = "linux", not(feature = "bundled")))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dimsnap::cli::main()
}
