//! Reading a project's settings, its profile and its packages.

use super::flags::Flags;
use super::jinja::Jinja;
use super::loaded::Loaded;
use super::options::warn;
use super::package::{Folders, PROJECT_FILE, Package};
use super::profile::Profile;
use super::variables::{Renderer, Variables};
use super::{LoadOptions, Project, context, variables};
use crate::error::{Error, Result};
use chrono::Utc;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

impl Project {
    pub fn load(options: &LoadOptions) -> Result<Self> {
        variables::register_secrets();
        let root = find_root(options.project_dir.as_deref())?;
        let outer_variables = Variables::outer(options.vars.as_deref(), &root)?;
        let before_profile = Renderer::new(outer_variables.clone());
        let mut package = Package::root(&root, &before_profile)?;
        let profile = Profile::load(options, &package, &before_profile)?;
        let renderer = before_profile.with("target", profile.jinja_target());
        package.renderer = renderer.clone();
        let target_path = match &options.target_path {
            Some(path) => root.join(path),
            None => root.join(package.text("target-path")?.as_deref().unwrap_or("target")),
        };
        let warn = |warning: &Error| warn(options, warning);
        let in_project = package.file.as_ref().map_or(Ok(None), |file| file.map("flags"))?;
        let flags = Flags::read(in_project, profile.former_flags.as_ref(), &renderer, &warn)?;
        let dependencies = package.dependencies(&renderer, &warn)?;
        let packages = [package].into_iter().chain(dependencies).map(|mut package| {
            package.allows_jinja_extensions = flags.is_on("allow_jinja_file_extensions");
            Arc::new(package)
        });
        let packages: Vec<_> = packages.collect();
        let macros = Arc::new(context::macros_of(&packages, profile.adapter.macros));
        Ok(Self(Arc::new(Loaded {
            options: options.clone(),
            packages,
            profile,
            flags,
            outer_variables,
            jinja: Jinja::with_macros(Arc::clone(&macros)),
            macros,
            catalog: OnceLock::new(),
            target_path,
            invocation_id: uuid::Uuid::new_v4().to_string(),
            started_at: Utc::now(),
        })))
    }
}

/// Where the project keeps its macros. No profile is read.
pub fn macro_folder(options: &LoadOptions) -> Result<PathBuf> {
    let root = find_root(options.project_dir.as_deref())?;
    let renderer = Renderer::new(Variables::outer(options.vars.as_deref(), &root)?);
    let package = Package::root(&root, &renderer)?;
    let Some(file) = &package.file else {
        return Err(Error::usage(format!("{} has no {PROJECT_FILE}", root.display())).hint(
            "go to the dbt project, give it as --project-dir, or start one with `dimsnap init`",
        ));
    };
    let folder = package.folders(Folders::MACROS)?.into_iter().next();
    let none = || file.error("`macro-paths` is empty").hint("add a folder to it, such as `macros`");
    Ok(root.join(folder.ok_or_else(none)?))
}

fn find_root(given: Option<&Path>) -> Result<PathBuf> {
    let start = given.unwrap_or(Path::new("."));
    let Some(folder) = start.canonicalize().ok().filter(|folder| folder.is_dir()) else {
        return Err(Error::usage(format!("there is no folder {}", start.display()))
            .hint("give the folder that holds dbt_project.yml or snapshots/ as --project-dir"));
    };
    let searched = if given.is_some() { 1 } else { usize::MAX };
    let project = folder.ancestors().take(searched).find(|it| it.join(PROJECT_FILE).is_file());
    Ok(project.unwrap_or(&folder).to_owned())
}
