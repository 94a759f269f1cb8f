//! The system's table of processes.

use rustix::process::Pid;

use super::scope::MARK_VARIABLE;

fn holds_mark(variable: &[u8], mark: &str) -> bool {
    let marks = variable.strip_prefix(MARK_VARIABLE.as_bytes()).and_then(|rest| rest.strip_prefix(b"="));
    marks.is_some_and(|marks| marks.split(|byte| *byte == b',').any(|found| found == mark.as_bytes()))
}

/// The other processes that carry this mark. `first` is the one that was given it, if it started
/// only a moment ago.
pub fn with_mark(mark: &str, first: Option<Pid>) -> Vec<Pid> {
    let mut found = system::with_variable(first, |variable| holds_mark(variable, mark));
    found.retain(|pid| *pid != rustix::process::getpid());
    found
}

pub use system::{environment, start_time};

/// This runs after every check, so on Linux it reads just the one file that it needs.
#[cfg(target_os = "linux")]
mod system {
    use std::fs::{self, File};
    use std::io::Read;
    use std::sync::LazyLock;

    use super::Pid;

    /// Ids are given out in order, so a process's descendants lie between it and the newest.
    fn few_since(first: Pid) -> Option<Vec<i32>> {
        let newest: i32 =
            fs::read_to_string("/proc/loadavg").ok()?.trim_end().rsplit(' ').next()?.parse().ok()?;
        let first = first.as_raw_pid();
        (0..64).contains(&(newest - first)).then(|| (first..=newest).collect())
    }

    fn all() -> Vec<i32> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect()
    }

    pub fn with_variable(first: Option<Pid>, wanted: impl Fn(&[u8]) -> bool) -> Vec<Pid> {
        let mut environment = Vec::with_capacity(16 << 10);
        let inspect = |id| {
            environment.clear();
            File::open(format!("/proc/{id}/environ"))
                .ok()?
                .take(u64::MAX)
                .read_to_end(&mut environment)
                .ok()?;
            Pid::from_raw(id).filter(|_| environment.split(|byte| *byte == 0).any(&wanted))
        };
        first.and_then(few_since).unwrap_or_else(all).into_iter().filter_map(inspect).collect()
    }

    /// With a zero byte between the variables.
    pub fn environment(pid: Pid) -> Option<Vec<u8>> {
        fs::read(format!("/proc/{}/environ", pid.as_raw_pid())).ok()
    }

    /// Tells a process from a later one with the same id. The kernel counts from its boot, so that is mixed in.
    pub fn start_time(pid: Pid) -> Option<u64> {
        static BOOT: LazyLock<u64> = LazyLock::new(|| {
            let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
            uuid::Uuid::parse_str(id.trim()).map_or(0, |id| id.as_u64_pair().0)
        });
        let stat = fs::read_to_string(format!("/proc/{}/stat", pid.as_raw_pid())).ok()?;
        let fields = stat.rsplit_once(") ")?.1;
        let has_ended = fields.starts_with('Z');
        fields.split(' ').nth(19)?.parse().ok().filter(|_| !has_ended).map(|ticks: u64| ticks ^ *BOOT)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

    use super::Pid;

    fn read(which: ProcessesToUpdate) -> Option<System> {
        let mut system = System::new().ok()?;
        let environment = ProcessRefreshKind::nothing().with_environ(UpdateKind::Always);
        system.refresh_processes_specifics(which, false, environment);
        Some(system)
    }

    pub fn with_variable(_first: Option<Pid>, wanted: impl Fn(&[u8]) -> bool) -> Vec<Pid> {
        let Some(system) = read(ProcessesToUpdate::All) else { return Vec::new() };
        let marked =
            system.processes().values().filter(|p| p.environ().iter().any(|v| wanted(v.as_encoded_bytes())));
        marked.filter_map(|process| Pid::from_raw(process.pid().as_u32().cast_signed())).collect()
    }

    /// With a zero byte between the variables.
    pub fn environment(pid: Pid) -> Option<Vec<u8>> {
        let pid = sysinfo::Pid::from_u32(pid.as_raw_pid().cast_unsigned());
        Some(
            read(ProcessesToUpdate::Some(&[pid]))?
                .process(pid)?
                .environ()
                .join("\0".as_ref() as &std::ffi::OsStr)
                .into_encoded_bytes(),
        )
    }

    /// Tells a process from a later one with the same id.
    pub fn start_time(pid: Pid) -> Option<u64> {
        let pid = sysinfo::Pid::from_u32(pid.as_raw_pid().cast_unsigned());
        let system = read(ProcessesToUpdate::Some(&[pid]))?;
        let process = system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie)?;
        Some(process.start_time())
    }
}
