//! The config that a run's next story gets.

use foreman_config::Project;
use foreman_config::paths::CONFIG_FILE;
use parking_lot::Mutex;

pub(super) struct Settings {
    last_good: Mutex<Project>,
    has_file: bool,
}

impl Settings {
    pub fn of(project: &Project) -> Self {
        Self { last_good: Mutex::new(project.clone()), has_file: project.root.join(CONFIG_FILE).exists() }
    }

    /// As the story that started last has it.
    pub fn latest(&self) -> Project {
        self.last_good.lock().clone()
    }

    /// It is read anew, as `build` would. But a file that has been stashed or is being edited must not
    /// switch the checks off, or end the night.
    pub fn now(&self, warn: impl FnOnce(&str)) -> Project {
        let mut project = self.last_good.lock();
        let is_gone = self.has_file && !project.root.join(CONFIG_FILE).exists();
        match Project::load(&project.root, Some(&project.state_dir)) {
            _ if is_gone => warn(&format!("{CONFIG_FILE} is gone, so the run keeps the config that it had")),
            Ok(fresh) => *project = fresh,
            Err(error) => warn(&format!("the run keeps the config that it had, since {error}")),
        }
        project.clone()
    }
}
