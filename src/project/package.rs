//! `dbt_project.yml`, of the root project and of each package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::setting::Setting;
use super::text::{FileText, covers, files_under, without_dot};
use super::variables::Renderer;
use super::yaml::{self, Yaml};
use crate::error::{Error, Location, Result};

pub const PROJECT_FILE: &str = "dbt_project.yml";
const IGNORE_FILE: &str = ".dbtignore";

#[derive(Debug)]
pub struct Package {
    pub name: String,
    pub folder: PathBuf,
    /// The folder as seen from the root project.
    pub prefix: PathBuf,
    /// `None` for a folder of snapshots with no configuration.
    pub file: Option<Yaml>,
    pub variables: Option<Arc<Yaml>>,
    /// For the values of `file`.
    pub renderer: Renderer,
    /// Whether `x.sql.j2` counts as `x.sql`.
    pub allows_jinja_extensions: bool,
    /// Each pattern, and whether it ignores what it matches or, after `!`, takes it back.
    ignored: Vec<(glob::Pattern, bool)>,
}

/// The setting that lists a kind of folder, its former name, and its default.
#[derive(Clone, Copy)]
pub struct Folders(&'static str, &'static str, &'static str);

impl Folders {
    pub const MODELS: Self = Self("model-paths", "source-paths", "models");
    pub const SEEDS: Self = Self("seed-paths", "data-paths", "seeds");
    pub const SNAPSHOTS: Self = Self("snapshot-paths", "", "snapshots");
    pub const MACROS: Self = Self("macro-paths", "", "macros");
    pub const TESTS: Self = Self("test-paths", "", "tests");
    pub const ANALYSES: Self = Self("analysis-paths", "", "analyses");
    pub const DOCS: Self = Self("docs-paths", "", "docs");
}

#[derive(Clone, Debug)]
pub struct PackageFile {
    /// From the package's folder.
    pub path: PathBuf,
    /// From the folder of its kind, such as `models/`.
    pub inner_path: PathBuf,
    /// Without an extension that only marks it as Jinja.
    name: PathBuf,
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|it| extensions.iter().any(|known| it.eq_ignore_ascii_case(known)))
}

impl PackageFile {
    pub fn has_extension(&self, extensions: &[&str]) -> bool {
        has_extension(&self.name, extensions)
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The name of the model, seed or test that the whole file is.
    pub fn node_name(&self) -> String {
        self.name.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// The package's name, the folders down to this file, and `leaves`.
    pub fn fqn(&self, package: &Package, leaves: &[&str]) -> Vec<String> {
        let folders =
            self.inner_path.parent().into_iter().flatten().map(|it| it.to_string_lossy().into());
        let leaves = leaves.iter().map(|leaf| (*leaf).to_owned());
        [package.name.clone()].into_iter().chain(folders).chain(leaves).collect()
    }
}

impl Package {
    pub fn root(folder: &Path, renderer: &Renderer) -> Result<Self> {
        if folder.join(PROJECT_FILE).exists() {
            return Self::read(folder, Path::new(""), renderer);
        }
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            name: name.replace(|c: char| !c.is_alphanumeric(), "_"),
            folder: folder.into(),
            prefix: PathBuf::new(),
            file: None,
            variables: None,
            renderer: renderer.clone(),
            allows_jinja_extensions: false,
            ignored: Vec::new(),
        })
    }

    fn read(folder: &Path, prefix: &Path, renderer: &Renderer) -> Result<Self> {
        let shown = prefix.join(PROJECT_FILE);
        // dbt strips the file, so a block of text at its end has no final line break.
        let text = FileText::read(&folder.join(PROJECT_FILE), &shown);
        let file = yaml::parse(text.exact()?.trim_end(), &shown)?;
        let name = Setting::text_under(&file, "name", renderer)?.ok_or_else(|| {
            Error::usage("the project has no `name`").at(Location::new(&shown, None))
        })?;
        Ok(Self {
            name,
            folder: folder.into(),
            prefix: prefix.into(),
            variables: file.map("vars")?.cloned().map(Arc::new),
            file: Some(file),
            renderer: renderer.clone(),
            allows_jinja_extensions: false,
            ignored: match folder.join(IGNORE_FILE) {
                path if !path.is_file() => Vec::new(),
                path => ignore_patterns(FileText::read(&path, &prefix.join(IGNORE_FILE)).exact()?),
            },
        })
    }

    pub fn yaml(&self, key: &str) -> Option<&Yaml> {
        self.file.as_ref()?.get(key)
    }

    pub fn setting(&self, key: &str) -> Result<Option<Setting>> {
        self.file.as_ref().map_or(Ok(None), |file| Setting::under(file, key, &self.renderer))
    }

    pub fn text(&self, key: &str) -> Result<Option<String>> {
        self.setting(key)?.map(|setting| setting.text()).transpose()
    }

    pub fn folders(&self, Folders(key, former_key, default): Folders) -> Result<Vec<String>> {
        let listed = self.setting(key)?.or(self.setting(former_key)?);
        listed.map_or(Ok(vec![default.to_owned()]), |listed| listed.texts())
    }

    pub fn files(&self, kind: Folders) -> Result<Vec<PackageFile>> {
        let mut files = Vec::new();
        for folder in self.folders(kind)? {
            let folder = without_dot(Path::new(&folder));
            for inner_path in files_under(&self.folder.join(&folder))? {
                let path = folder.join(&inner_path);
                if !self.is_ignored(&path) {
                    files.push(PackageFile { name: self.file_name(&path), path, inner_path });
                }
            }
        }
        Ok(files)
    }

    fn file_name(&self, path: &Path) -> PathBuf {
        let inner = Path::new(path.file_stem().unwrap_or_default());
        let is_marked = self.allows_jinja_extensions
            && has_extension(path, &["j2", "jinja", "jinja2"])
            && has_extension(inner, &["sql", "md"]);
        if is_marked { inner.into() } else { path.file_name().unwrap_or_default().into() }
    }

    fn is_ignored(&self, path: &Path) -> bool {
        let last_match = self.ignored.iter().rfind(|(pattern, _)| covers(pattern, path));
        last_match.is_some_and(|(_, ignores)| *ignores)
    }

    pub fn read_file(&self, path: &Path) -> FileText {
        FileText::read(&self.folder.join(path), &self.prefix.join(path))
    }

    /// The installed packages by name, and local ones even if `dbt deps` has not linked them.
    pub fn dependencies(&self, renderer: &Renderer, warn: &dyn Fn(&Error)) -> Result<Vec<Self>> {
        let installed =
            PathBuf::from(self.text("packages-install-path")?.as_deref().unwrap_or("dbt_packages"));
        let entries =
            std::fs::read_dir(self.folder.join(&installed)).into_iter().flatten().flatten();
        let prefixes =
            entries.map(|entry| installed.join(entry.file_name())).chain(self.local_packages(warn));
        let mut packages: Vec<Self> = Vec::new();
        for prefix in
            prefixes.filter(|prefix| self.folder.join(prefix).join(PROJECT_FILE).is_file())
        {
            match Self::read(&self.folder.join(&prefix), &prefix, renderer) {
                Ok(new) if packages.iter().chain([self]).any(|known| known.name == new.name) => {}
                Ok(new) => packages.push(new),
                Err(error) => warn(&error.context("this package is skipped")),
            }
        }
        packages.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(packages)
    }

    fn local_packages(&self, warn: &dyn Fn(&Error)) -> Vec<PathBuf> {
        let read = |name: &str| {
            let path = Some(self.folder.join(name)).filter(|path| path.is_file())?;
            yaml::load(&path).map_err(|error| warn(&error.context("this list is skipped"))).ok()
        };
        let lists = ["packages.yml", "dependencies.yml"].map(read);
        let entries =
            lists.iter().flatten().flat_map(|list| list.list("packages").unwrap_or_default());
        let local = |entry| Setting::text_under(entry, "local", &self.renderer).ok().flatten();
        entries.filter_map(local).map(PathBuf::from).collect()
    }
}

/// As in `.gitignore`, a pattern without a slash matches at any depth.
fn ignore_patterns(text: &str) -> Vec<(glob::Pattern, bool)> {
    let lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let pattern = |line: &str| {
        let line = line.trim_end_matches('/');
        let anywhere = if line.contains('/') { "" } else { "**/" };
        let pattern = format!("{anywhere}{}", line.trim_start_matches('/'));
        glob::Pattern::new(&pattern)
            .or_else(|_| glob::Pattern::new(&format!("**/{}", line.replace("**", "*"))))
            .ok()
    };
    lines
        .filter_map(|line| Some((pattern(line.trim_start_matches('!'))?, !line.starts_with('!'))))
        .collect()
}
