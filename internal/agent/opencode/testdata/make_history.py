"""Writes history.db, with the tables of OpenCode 1.19.5 that hold conversations. Run it in this directory."""
import json
import pathlib
import sqlite3

pathlib.Path("history.db").unlink(missing_ok=True)
db = sqlite3.connect("history.db", isolation_level=None)
db.executescript("""
    pragma page_size = 512;
    create table `session` (`id` text primary key, `project_id` text, `parent_id` text);
    create table `message` (`id` text primary key, `session_id` text, `time_created` integer, `time_updated` integer, `data` text);
    create table `part` (`id` text primary key, `message_id` text, `session_id` text, `time_created` integer, `time_updated` integer, `data` text);
    create index `message_session_time_created_id_idx` on `message` (`session_id`,`time_created`,`id`);
    create index `part_session_idx` on `part` (`session_id`);
    insert into session values ('main', 'p', null), ('child', 'p', 'main'), ('other', 'p', null), ('damaged', 'p', null);
""")
count = 0


def message(session, role, *parts, **more):
    global count
    count += 1
    data = {"role": role, "time": {"created": 1798196400000 + 1000 * count}, "path": {"cwd": "/app"}, **more}
    db.execute("insert into message values (?, ?, 0, 0, ?)", (f"m{count}", session, json.dumps(data)))
    for i, part in enumerate(parts):
        stored = part if isinstance(part, str) else json.dumps(part)
        db.execute("insert into part values (?, ?, ?, 0, 0, ?)", (f"p{count}.{i}", f"m{count}", session, stored))


def text(words, **more):
    return {"type": "text", "text": words, **more}


def tool(name, arguments, status="completed", **state):
    return {"type": "tool", "tool": name, "callID": f"call{count}", "state": {"status": status, "input": arguments, **state}}


message("main", "user", text('"Fix the totals"'), text("<path>/app/notes.md</path>\nattached", synthetic=True), summary={"diffs": []})
message("other", "user", text("Another conversation"))
message("main", "assistant", {"type": "step-start"}, {"type": "reasoning", "text": "hm"}, text("On it"),
        tool("bash", {"command": "make", "workdir": "sub"}, output="broken", metadata={"exit": 2}))
message("main", "assistant", tool("edit", {"filePath": "tax.go", "oldString": "float", "newString": "int"}, output="applied"))
message("main", "assistant", tool("read", {"filePath": "/app/none"}, "error", error="not found"))
message("main", "assistant", tool("bash", {"command": "git push"}, "error",
        error="The user rejected permission to use this specific tool call with the following feedback: use a branch"))
message("main", "assistant", tool("question", {"questions": [{"question": "Which?"}]}, output="answered sqlite", metadata={"answers": [["sqlite"]]}))
message("main", "assistant", tool("task", {"description": "count", "prompt": "Count them"},
        output='<task id="child" state="completed">\n<task_result>\nSeven\n</task_result>\n</task>'))
message("child", "assistant", text("Seven"))
message("main", "user", {"type": "compaction"})
message("main", "assistant", text("So far"), summary=True)
message("main", "user", text("Continue", synthetic=True))
message("main", "assistant", tool("bash", {"command": "seq"}, output="cut", metadata={"exit": 0, "outputPath": "testdata/tool-output/long"}))
message("main", "assistant", tool("bash", {"command": "serve"}, "running", metadata={"output": "listening"}))
message("damaged", "user", text("before"), '{"type": "te', text("after"))
