//! Finds DuckDB's prebuilt library and tells the linker where it is.
//!
//! In order: `DUCKDB_LIB_DIR`, the per-user cache, DuckDB's npm package, DuckDB's release download.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use sha2::{Digest, Sha256};

const VERSION: &str = "2.0.0";
const NPM_VERSION: &str = "2.0.0-r.1";

struct Platform {
    npm: &'static str,
    release: &'static str,
    library: &'static str,
    sha256: &'static str,
}

fn platform(os: &str, arch: &str) -> Option<Platform> {
    let (npm, release, sha256) = match (os, arch) {
        ("linux", "x86_64") => (
            "linux-x64",
            "linux-amd64",
            "1f425596ada498cf1703d98768ba833d79254394c3581e5022b270ec7c2dee07",
        ),
        ("linux", "aarch64") => (
            "linux-arm64",
            "linux-arm64",
            "e81ab176315947cc2000328571cf372f07071bb472f6d54abf8e61c530be4624",
        ),
        ("macos", "x86_64") => (
            "darwin-x64",
            "osx-universal",
            "7ca435043015f7d9a98333b5a9bd269216b253aa7d6a1dcd99d4aa281394bf14",
        ),
        ("macos", "aarch64") => (
            "darwin-arm64",
            "osx-universal",
            "72b50268165284d321ec0263b39fafa9551379e72558e443d4b4f1eeb4f4042c",
        ),
        _ => return None,
    };
    let library = if os == "macos" { "libduckdb.dylib" } else { "libduckdb.so" };
    Some(Platform { npm, release, library, sha256 })
}

fn main() -> ExitCode {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=DUCKDB_LIB_DIR");
    println!("cargo:rerun-if-env-changed=DIMSNAP_RELOCATABLE");
    if env::var_os("CARGO_FEATURE_BUNDLED").is_some() {
        return ExitCode::SUCCESS;
    }
    let os = env::var("CARGO_CFG_TARGET_OS").unwrap_or_default();
    let arch = env::var("CARGO_CFG_TARGET_ARCH").unwrap_or_default();
    match library_dir(&os, &arch) {
        Ok(dir) => {
            let binary_dir = if os == "macos" { "@loader_path" } else { "$ORIGIN" };
            println!("cargo:lib_dir={}", dir.display());
            println!("cargo:rustc-link-search=native={}", dir.display());
            // Where the release archive and the wheel keep the library.
            println!("cargo:rustc-link-arg=-Wl,-rpath,{binary_dir}/../lib/dimsnap");
            // A binary for other machines must not load code from a path of this one.
            if env::var_os("DIMSNAP_RELOCATABLE").is_none() {
                println!("cargo:rustc-link-arg=-Wl,-rpath,{}", dir.display());
            }
            ExitCode::SUCCESS
        }
        Err(failures) => {
            eprintln!("DuckDB {VERSION}'s library was not found. Any one of these routes will do:");
            eprintln!("- set DUCKDB_LIB_DIR to a folder that holds it");
            for failure in failures {
                eprintln!("- {failure}");
            }
            eprintln!(
                "- build with `--features bundled`, which compiles DuckDB (about an hour of CPU)"
            );
            ExitCode::FAILURE
        }
    }
}

fn library_dir(os: &str, arch: &str) -> Result<PathBuf, Vec<String>> {
    if let Some(dir) = env::var_os("DUCKDB_LIB_DIR") {
        return fs::canonicalize(&dir).map_err(|error| vec![format!("DUCKDB_LIB_DIR: {error}")]);
    }
    let platform = platform(os, arch)
        .ok_or_else(|| vec![format!("no prebuilt library is pinned for {os} on {arch}")])?;
    let dir = data_home()
        .ok_or_else(|| vec!["set HOME, so that the library has a place to stay".to_owned()])?
        .join(format!("dimsnap/duckdb-{VERSION}-{}", platform.npm));
    let library = dir.join(platform.library);
    println!("cargo:rerun-if-changed={}", library.display());
    let mut failures = match check_digest(&library, &platform) {
        Ok(()) => return Ok(dir),
        Err(error) => vec![format!("the cache at {}: {error}", library.display())],
    };
    type Route = fn(&Platform, &Path) -> Result<PathBuf, String>;
    for (name, route) in [("npm", from_npm as Route), ("DuckDB's release download", from_release)] {
        let scratch = dir.join(format!("download-{}", std::process::id()));
        let installed = fs::create_dir_all(&scratch)
            .map_err(|error| error.to_string())
            .and_then(|()| route(&platform, &scratch))
            .and_then(|file| check_digest(&file, &platform).map(|()| file))
            .and_then(|file| fs::rename(file, &library).map_err(|error| error.to_string()));
        let _ = fs::remove_dir_all(&scratch);
        match installed {
            Ok(()) => return Ok(dir),
            Err(error) => failures.push(format!("{name}: {error}")),
        }
    }
    Err(failures)
}

/// An installed binary loads the library from here, so it is no folder that cache cleaners empty.
fn data_home() -> Option<PathBuf> {
    let from = |name| env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    from("XDG_DATA_HOME").or_else(|| Some(from("HOME")?.join(".local/share")))
}

fn from_npm(platform: &Platform, scratch: &Path) -> Result<PathBuf, String> {
    let package = format!("@duckdb/node-bindings-{}@{NPM_VERSION}", platform.npm);
    run(scratch, "npm", &["pack", "--silent", &package])?;
    let archive = format!("duckdb-node-bindings-{}-{NPM_VERSION}.tgz", platform.npm);
    run(scratch, "tar", &["xzf", &archive])?;
    Ok(scratch.join("package").join(platform.library))
}

fn from_release(platform: &Platform, scratch: &Path) -> Result<PathBuf, String> {
    let url = format!(
        "https://github.com/duckdb/duckdb/releases/download/v{VERSION}/libduckdb-{}.zip",
        platform.release
    );
    run(scratch, "curl", &["-fsSL", "--connect-timeout", "20", "-o", "library.zip", &url])?;
    run(scratch, "unzip", &["-q", "library.zip", platform.library])?;
    Ok(scratch.join(platform.library))
}

fn run(dir: &Path, program: &str, arguments: &[&str]) -> Result<(), String> {
    let output = Command::new(program)
        .args(arguments)
        .current_dir(dir)
        .output()
        .map_err(|error| format!("cannot start `{program}`: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(format!("`{program} {}` failed: {}", arguments.join(" "), complaint.trim()))
}

fn check_digest(file: &Path, platform: &Platform) -> Result<(), String> {
    let bytes = fs::read(file).map_err(|error| error.to_string())?;
    let found = format!("{:x}", Sha256::digest(bytes));
    if found == platform.sha256 {
        Ok(())
    } else {
        Err(format!("its SHA-256 is {found}, not the pinned {}", platform.sha256))
    }
}
