#!/usr/bin/env python3
"""A stand-in for `gh`, over the bare repository remote.git beside its own folder.

Its pull requests are in github/<number>.json. A test steers it with files in github/:
  ci       a shell script, run in a checkout of the head: exit 0 passes, 8 is pending, 9 gives no checks
  review   the review decision
  signed-out  if it exists, nobody is signed in
  after-*  a shell script that runs once after that command has taken effect, such as after-create
"""
import fcntl
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
STATE = ROOT / "github"
STATE.mkdir(exist_ok=True)
ARGS = sys.argv[1:]
lock = open(STATE / "lock", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
with open(STATE / "calls", "a") as calls:
    print(*ARGS, file=calls)


def git(*args, **options):
    command = ["git", "--git-dir", ROOT / "remote.git", *args]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout.strip()


def option(name):
    return ARGS[ARGS.index(name) + 1]


def save(pull):
    (STATE / "draft").write_text(json.dumps(pull))
    (STATE / "draft").rename(STATE / f"{pull['number']}.json")


def head(pull):
    return pull.get("mergedHead") or git("rev-parse", pull["headRefName"])


def run_ci(commit):
    if not (STATE / "ci").exists():
        return subprocess.CompletedProcess([], 0, "")
    with tempfile.TemporaryDirectory() as tree:
        subprocess.run(["git", "--git-dir", ROOT / "remote.git", "archive", "-o", f"{tree}/all.tar", commit], check=True)
        subprocess.run(["tar", "-xf", "all.tar"], cwd=tree, check=True)
        return subprocess.run(["sh", STATE / "ci"], cwd=tree, capture_output=True, text=True)


def checks(pull):
    code = run_ci(head(pull)).returncode
    run = {"__typename": "CheckRun", "name": "test", "workflowName": "CI", "status": "IN_PROGRESS" if code == 8 else "COMPLETED",
           "conclusion": {0: "SUCCESS", 8: ""}.get(code, "FAILURE"),
           "detailsUrl": f"https://github.example/o/r/actions/runs/{pull['number']}/job/1"}
    return [] if code == 9 else [run, {"__typename": "StatusContext", "context": "ci/other", "state": "SUCCESS"}]


pulls = sorted((json.loads(file.read_text()) for file in STATE.glob("*.json")), key=lambda pull: -pull["number"])
review = (STATE / "review").read_text().strip() if (STATE / "review").exists() else ""
if ARGS[:2] == ["auth", "status"]:
    sys.exit("You are not logged into any GitHub hosts. To log in, run: gh auth login" if (STATE / "signed-out").exists() else 0)
elif ARGS[:2] == ["pr", "create"]:
    branch, base = option("-H"), option("-B")
    git("rev-parse", branch)
    for pull in pulls:
        if pull["headRefName"] == branch and pull["state"] == "OPEN":
            sys.exit(f'a pull request for branch "{branch}" into branch "{base}" already exists:\n{pull["url"]}')
    url = f"https://github.example/o/r/pull/{len(pulls) + 1}"
    save({"number": len(pulls) + 1, "url": url, "state": "OPEN", "isDraft": "--draft" in ARGS, "headRefName": branch,
          "baseRefName": base, "title": option("-t"), "body": sys.stdin.read(), "mergeCommit": None})
    printed = url
else:
    pull = next((pull for pull in pulls if ARGS[2] in (str(pull["number"]), pull["headRefName"])), None)
    if pull is None:
        sys.exit(f'no pull requests found for branch "{ARGS[2]}"')
    printed = ""
    if ARGS[:2] == ["pr", "view"]:
        known = {**pull, "headRefOid": head(pull), "mergeable": "MERGEABLE", "reviewDecision": review,
                 "mergeStateStatus": "BLOCKED" if review == "REVIEW_REQUIRED" else "CLEAN", "statusCheckRollup": checks(pull)}
        printed = json.dumps({field: known[field] for field in option("--json").split(",")})
    elif ARGS[:2] == ["pr", "edit"]:
        save({**pull, "body": sys.stdin.read()})
    elif ARGS[:2] == ["run", "view"]:
        printed = "\n".join(f"test\tRun\t2030-01-01T00:00:00.0Z {line}" for line in run_ci(head(pull)).stdout.splitlines())
    elif ARGS[:2] == ["pr", "merge"] and "--squash" in ARGS:
        commit, base = head(pull), pull["baseRefName"]
        if "--match-head-commit" in ARGS and option("--match-head-commit") != commit:
            sys.exit("Head branch was modified")
        if review == "REVIEW_REQUIRED":
            sys.exit("the base branch policy prohibits the merge")
        if pull["state"] == "OPEN":
            message = git("log", "-1", "--format=%B", commit).replace("\n", f" (#{pull['number']})\n", 1)
            squashed = git("commit-tree", git("merge-tree", "--write-tree", base, commit), "-p", base, input=message)
            git("update-ref", f"refs/heads/{base}", squashed)
            save({**pull, "state": "MERGED", "mergedHead": commit, "mergeCommit": {"oid": squashed}})
    else:
        sys.exit("unknown command")

hook = STATE / f"after-{ARGS[1]}"
if hook.exists():
    script = hook.read_text()
    hook.unlink()
    subprocess.run(["sh", "-c", script], env={**os.environ, "CALLER": str(os.getppid())}, check=True)
if printed:
    print(printed)
