fn main() -> std::process::ExitCode {
    dimsnap::cli::main()
}
