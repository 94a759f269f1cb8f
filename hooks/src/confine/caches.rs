//! The caches of the usual build tools. No tool's programs or settings are among them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use foreman_config::paths::env_path;

struct Cache {
    /// A missing cache is made when this is installed. Empty means always.
    program: &'static str,
    /// The variable that moves `base`.
    variable: &'static str,
    /// From the home folder.
    base: &'static str,
    /// From `base`. A name that ends in a slash is a folder.
    entries: &'static str,
}

const fn cache(
    program: &'static str,
    variable: &'static str,
    base: &'static str,
    entries: &'static str,
) -> Cache {
    Cache { program, variable, base, entries }
}

const CACHES: &[Cache] = &[
    cache("", "XDG_CACHE_HOME", ".cache", "./"),
    cache(
        "cargo",
        "CARGO_HOME",
        ".cargo",
        "registry/ git/ .package-cache .package-cache-mutate .global-cache",
    ),
    cache("npm", "npm_config_cache", ".npm", "./"),
    cache("pnpm", "PNPM_HOME", ".local/share/pnpm", "store/"),
    cache("yarn", "YARN_GLOBAL_FOLDER", ".yarn/berry", "./"),
    cache("bun", "BUN_INSTALL", ".bun", "install/cache/"),
    cache("go", "GOPATH", "go", "pkg/"),
    cache("java", "MAVEN_USER_HOME", ".m2", "repository/ wrapper/"),
    cache(
        "java",
        "GRADLE_USER_HOME",
        ".gradle",
        "caches/ wrapper/ daemon/ native/ workers/ notifications/ .tmp/",
    ),
    cache("dotnet", "NUGET_PACKAGES", ".nuget/packages", "./"),
    cache("bundle", "BUNDLE_USER_CACHE", ".bundle/cache", "./"),
];

/// Variables that name a cache outright.
const CACHE_VARIABLES: &str = "NPM_CONFIG_CACHE YARN_CACHE_FOLDER PIP_CACHE_DIR UV_CACHE_DIR POETRY_CACHE_DIR \
                               GOCACHE GOMODCACHE CCACHE_DIR SCCACHE_DIR DENO_DIR";

/// Lists the caches, and makes those that are missing: a confined tool could not.
pub(super) fn prepare(home: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for cache in CACHES {
        let base = env_path(cache.variable).unwrap_or_else(|| home.join(cache.base));
        let is_used = std::cell::LazyCell::new(|| cache.program.is_empty() || is_installed(cache.program));
        for entry in cache.entries.split(' ') {
            let path: PathBuf = base.join(entry).components().collect();
            let make = || match entry.ends_with('/') {
                true => fs::create_dir_all(&path),
                false => fs::File::options().create(true).append(true).open(&path).map(drop),
            };
            if path.exists() || *is_used && make().is_ok() {
                paths.push(path);
            }
        }
    }
    let named = CACHE_VARIABLES.split(' ').filter_map(env_path);
    paths.extend(named.filter(|folder| folder.is_absolute() && fs::create_dir_all(folder).is_ok()));
    paths.retain(|path| path.is_absolute());
    paths
}

fn is_installed(program: &str) -> bool {
    env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).exists())
}
