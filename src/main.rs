/// DuckDB's planner makes many small allocations, and the override reaches those too.
#[cfg(target_os = "linux")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    dimsnap::cli::main()
}
