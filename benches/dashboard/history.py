"""Run in a project that has built S-1. `grow N` gives it a history of N stories; `event TEXT` adds one event."""

import json
import pathlib
import sqlite3
import sys
import time

EVENTS_IN_A_STORY, IN_THE_LAST_RUN, WAITING = 100, 20, 5
db = sqlite3.connect(".foreman/foreman.db", timeout=30)
db.execute("PRAGMA synchronous = NORMAL")


def now_ms():
    return int(time.time() * 1000)


def append(subject, at_ms, events):
    rows = [(subject, at_ms, kind, body) for kind, body in events]
    db.executemany("INSERT INTO events (story, at_ms, kind, body) VALUES (?, ?, ?, ?)", rows)


def event(kind, **fields):
    return kind, json.dumps({"kind": kind, **fields})


def denial(reason):
    return event("denied", role="tester", denial={"tool": "Bash", "target": "git push", "reason": reason})


def write_story(story, status, depends_on):
    front = f"id: {story}\ntitle: Story {story}\nstatus: {status}\ndepends_on: [{depends_on}]"
    pathlib.Path(f"stories/{story}.md").write_text(f"---\n{front}\n---\n## Done when\n\n- it works\n")


def grow(stories):
    real = db.execute("SELECT kind, body FROM events ORDER BY id").fetchall()
    events = real[:3] + [denial("agents do not push")] * (EVENTS_IN_A_STORY - len(real)) + real[3:]
    copy_row = "INSERT INTO stories SELECT ?, title, standing, rounds, cost_usd, ?, ? FROM stories WHERE story = 'S-1'"
    for n in range(stories):
        story, at_ms = f"H-{n}", now_ms() - (stories - n) * 600_000
        if n == stories - IN_THE_LAST_RUN:
            append("(run)", at_ms, [event("run_started", until=None, cost_before=0)])
        append(story, at_ms, [(kind, body.replace("S-1", story)) for kind, body in events])
        db.execute(copy_row, (story, at_ms, at_ms))
        write_story(story, "done", f"H-{n - 1}" if n else "")
        if n % 5 == 0:
            write_story(f"O-{n}", "todo", story)
    options = [{"label": "approve", "hint": ""}]
    question = {"cause": "lesson", "summary": "A rule?", "options": options, "recommendation": "", "explanation": ""}
    for n in range(WAITING):
        append(f"L-{n}", now_ms(), [event("asked", question=question)])


if sys.argv[1] == "grow":
    grow(int(sys.argv[2]))
else:
    append("S-1", now_ms(), [denial(sys.argv[2])])
    print(now_ms())
db.commit()
