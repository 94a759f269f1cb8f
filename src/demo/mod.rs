//! `foreman demo`: one story, the real Claude Code, and a scripted model in place of Claude.

mod script;

use std::io::IsTerminal;
use std::path::Path;
use std::process::Command;
use std::time::Duration;
use std::{env, fs, io};

use foreman_engine::agent::Claude;
use foreman_engine::{Error, Result, run_attached};
use foreman_scripted_model::ScriptedModel;

use crate::print::{Exit, Printer, note};

const INTRODUCTION: &str = "\
This demo runs the real Claude Code against Foreman's built-in scripted model,
in a temporary repository. It needs no sign-in and spends no tokens: its key
is a dummy, and the costs are make-believe.
";

const SET_UP: &str = "git init -q -b main && git config user.name Demo && git config user.email demo@example.com \
&& git add -A && git commit -qm 'Start the blog tools'";

pub async fn run(keep: bool, printer: Printer) -> Result<Exit> {
    let claude = Claude::program()?;
    note(INTRODUCTION);
    let succeeded = play(&claude, keep, printer)
        .await
        .map_err(|error| Error::Failed(format!("the demo could not run: {error}")))?;
    Ok(if succeeded { Exit::Done } else { Exit::Failed })
}

async fn play(claude: &Path, keep: bool, printer: Printer) -> io::Result<bool> {
    // An instant model would be over before anyone could read it.
    let pause = if io::stderr().is_terminal() { Duration::from_millis(600) } else { Duration::ZERO };
    let model = ScriptedModel::start(move |request| {
        std::thread::sleep(pause);
        script::reply(request)
    })?;
    let scratch = tempfile::Builder::new().prefix("foreman-demo-").disable_cleanup(keep).tempdir()?;
    let (home, project) = (scratch.path().join("home"), scratch.path().join("blog-tools"));
    fs::create_dir(&home)?;
    for (name, content) in script::PROJECT {
        let path = project.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&project))?;
        fs::write(path, content)?;
    }

    // Nothing of the user's own sign-in, settings or git config takes part.
    let run = async |program: &Path, arguments: &[&str]| {
        let kept = ["PATH", "TERM", "LANG", "NO_COLOR", "TMPDIR"]
            .into_iter()
            .filter_map(|name| Some((name, env::var_os(name)?)));
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&project).env_clear().envs(kept).envs(model.env());
        command.env("HOME", &home).env("FOREMAN_CLAUDE", claude).env("GIT_CONFIG_NOSYSTEM", "1");
        run_attached(command).await.map(|code| code == 0)
    };
    let build: &[&str] = if printer.json { &["build", "S-1", "--json"] } else { &["build", "S-1"] };
    let shipped = run("sh".as_ref(), &["-c", SET_UP]).await? && run(&env::current_exe()?, build).await?;
    if shipped && !printer.json {
        run("git".as_ref(), &["--no-pager", "show", "--stat", "--format=%n%h %s"]).await?;
    }
    if keep {
        note(&format!("\nThe repository is kept in {}", project.display()));
    }
    Ok(shipped)
}
