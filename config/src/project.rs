//! A project: its root, its state folder, and its config read through every layer.

use std::mem;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::diagnose::Diagnosis;
use crate::layers::{merge, set_dotted};
use crate::paths::{self, CONFIG_FILE, PERSONAL_FILE};
use crate::problem::{ConfigError, KeyPath, Mistake, Problem};
use crate::source::Source;
use crate::text::read_optional;
use crate::{Config, Pack, rules};

#[derive(Debug, Clone)]
pub struct Project {
    pub root: PathBuf,
    pub state_dir: PathBuf,
    pub config: Config,
}

impl Project {
    /// The project that holds the folder `start`, with `FOREMAN_STATE_DIR` honoured.
    pub fn find(start: &Path) -> Result<Self, ConfigError> {
        Self::load(paths::project_root(start), paths::env_path("FOREMAN_STATE_DIR").as_deref())
    }

    /// Reads the layers, later over earlier: defaults, pack, `foreman.config.json`, personal settings.
    pub fn load(root: &Path, state_dir: Option<&Path>) -> Result<Self, ConfigError> {
        let mut problems = Vec::new();
        let team_file = Source::new(Path::new(CONFIG_FILE), read_optional(&root.join(CONFIG_FILE))?);
        let team = team_file.parse(&mut problems)?;

        let state_dir = Self::state_dir_of(root, team.get("stateDir").and_then(Value::as_str), state_dir);
        let personal_path = state_dir.join(PERSONAL_FILE);
        let personal_file = Source::new(&personal_path, read_optional(&personal_path)?);
        let config = Self::lay(root, (&team_file, team), &personal_file, problems)?;
        Ok(Self { root: root.into(), state_dir, config })
    }

    /// `named` is the config's `stateDir`, and `forced` the environment's. With neither, a folder that
    /// is no repository uses the user's own.
    pub fn state_dir_of(root: &Path, named: Option<&str>, forced: Option<&Path>) -> PathBuf {
        let chosen = forced.or(named.map(Path::new)).map(|folder| paths::resolve(root, folder));
        let outside_git = || paths::UserDirs::from_env().filter(|_| !root.join(".git").exists());
        chosen.or_else(|| Some(outside_git()?.state)).unwrap_or_else(|| root.join(paths::STATE_DIR))
    }

    /// The config that the two files would give if they held these texts.
    pub fn config_from(root: &Path, team: &str, personal: &str) -> Result<Config, ConfigError> {
        let mut problems = Vec::new();
        let team_file = Source::new(Path::new(CONFIG_FILE), Some(team.into()));
        let team = team_file.parse(&mut problems)?;
        Self::lay(
            root,
            (&team_file, team),
            &Source::new(Path::new(PERSONAL_FILE), Some(personal.into())),
            problems,
        )
    }

    fn lay(
        root: &Path,
        (team_file, team): (&Source, Map<String, Value>),
        personal_file: &Source,
        mut problems: Vec<Problem>,
    ) -> Result<Config, ConfigError> {
        let personal = personal_file.parse(&mut problems)?;

        let mut diagnosis = Diagnosis::default();
        let mut merged = json!(Config::default()).as_object_mut().map(mem::take).unwrap_or_default();
        let pack = personal.get("pack").or(team.get("pack")).map(<Pack as Deserialize>::deserialize);
        if let Some(Ok(pack)) = pack {
            let layer =
                Source::new(Path::new("pack.json"), Some(pack.config().into())).parse(&mut problems)?;
            merge(&mut merged, layer, &KeyPath::default(), &mut diagnosis.mistakes);
        }
        merge(&mut merged, team, &KeyPath::default(), &mut diagnosis.mistakes);
        let mut merged = Value::Object(merged);
        let mut personal_keys = Vec::new();
        for (dotted, value) in personal {
            match set_dotted(&mut merged, &dotted, value) {
                Ok(path) => personal_keys.push((path, dotted)),
                Err(mistake) => problems.push(personal_file.locate(mistake)),
            }
        }

        let mut config = diagnosis.read(merged);
        config.drop_unwanted_builders();
        for mistake in rules::mistakes(&config, root) {
            diagnosis.add(mistake);
        }
        let locate = |mistake| trace(mistake, team_file, personal_file, &personal_keys);
        problems.extend(diagnosis.mistakes.into_iter().map(locate));
        if problems.is_empty() {
            return Ok(config);
        }
        problems.sort_by(|a, b| (&b.file, a.line).cmp(&(&a.file, b.line)));
        Err(ConfigError::Invalid(problems))
    }

    pub fn is_repository(&self) -> bool {
        self.root.join(".git").exists()
    }

    pub fn name(&self) -> String {
        let folder = || self.root.file_name().unwrap_or_default().to_string_lossy().into();
        self.config.project.name.as_ref().map_or_else(folder, ToString::to_string)
    }

    /// With links followed, since git knows a file only by its real place.
    pub fn stories_dir(&self) -> PathBuf {
        let named = paths::resolve(&self.root, Path::new(&*self.config.stories.dir));
        let (Ok(real), Ok(root)) = (named.canonicalize(), self.root.canonicalize()) else { return named };
        real.strip_prefix(root).map_or_else(|_| real.clone(), |inside| self.root.join(inside))
    }
}

/// Places a mistake in the file that made it. `personal_keys` has where each dotted key landed, and that key.
fn trace(mistake: Mistake, team: &Source, personal: &Source, personal_keys: &[(KeyPath, String)]) -> Problem {
    // A mistake above a personal key is the team's, unless that key is what brought it in.
    let set_personally = personal_keys.iter().rfind(|(path, _)| {
        mistake.path.is_within(path) || (path.is_within(&mistake.path) && !team.has(&mistake.path))
    });
    let Some((set, dotted)) = set_personally else { return team.locate(mistake) };
    let mut path = KeyPath::default().key(dotted);
    path.0.extend(mistake.path.0.iter().skip(set.0.len()).cloned());
    personal.locate(Mistake { path, ..mistake })
}
