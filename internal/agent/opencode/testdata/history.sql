PRAGMA journal_mode = WAL;
CREATE TABLE session (id text PRIMARY KEY, parent_id text);
CREATE TABLE message (id text PRIMARY KEY, session_id text, data text);
CREATE TABLE part (id text PRIMARY KEY, message_id text, session_id text, data text);
CREATE INDEX part_session_idx ON part (session_id);

INSERT INTO session VALUES
  ('main', NULL),
  ('child', 'main'),
  ('other', NULL),
  ('damaged', NULL);

INSERT INTO message VALUES
  ('m1', 'main', '{"role": "user", "time": {"created": 1798196401000}, "path": {"cwd": "/app"}, "summary": {"diffs": []}}'),
  ('m2', 'other', '{"role": "user", "time": {"created": 1798196402000}, "path": {"cwd": "/app"}}'),
  ('m3', 'main', '{"role": "assistant", "time": {"created": 1798196403000}, "path": {"cwd": "/app"}}'),
  ('m4', 'main', '{"role": "assistant", "time": {"created": 1798196404000}, "path": {"cwd": "/app"}}'),
  ('m5', 'main', '{"role": "assistant", "time": {"created": 1798196405000}, "path": {"cwd": "/app"}}'),
  ('m6', 'main', '{"role": "assistant", "time": {"created": 1798196406000}, "path": {"cwd": "/app"}}'),
  ('m7', 'main', '{"role": "assistant", "time": {"created": 1798196407000}, "path": {"cwd": "/app"}}'),
  ('m8', 'main', '{"role": "assistant", "time": {"created": 1798196408000}, "path": {"cwd": "/app"}}'),
  ('m9', 'child', '{"role": "assistant", "time": {"created": 1798196409000}, "path": {"cwd": "/app"}}'),
  ('m10', 'main', '{"role": "user", "time": {"created": 1798196410000}, "path": {"cwd": "/app"}}'),
  ('m11', 'main', '{"role": "assistant", "time": {"created": 1798196411000}, "path": {"cwd": "/app"}, "summary": true}'),
  ('m12', 'main', '{"role": "user", "time": {"created": 1798196412000}, "path": {"cwd": "/app"}}'),
  ('m13', 'main', '{"role": "assistant", "time": {"created": 1798196413000}, "path": {"cwd": "/app"}}'),
  ('m14', 'main', '{"role": "assistant", "time": {"created": 1798196414000}, "path": {"cwd": "/app"}}'),
  ('m15', 'damaged', '{"role": "user", "time": {"created": 1798196415000}, "path": {"cwd": "/app"}}');

INSERT INTO part VALUES
  ('p1.0', 'm1', 'main', '{"type": "text", "text": "\"Fix the totals\""}'),
  ('p1.1', 'm1', 'main', '{"type": "text", "text": "<path>/app/notes.md</path>\nattached", "synthetic": true}'),
  ('p2.0', 'm2', 'other', '{"type": "text", "text": "Another conversation"}'),
  ('p3.0', 'm3', 'main', '{"type": "step-start"}'),
  ('p3.1', 'm3', 'main', '{"type": "reasoning", "text": "hm"}'),
  ('p3.2', 'm3', 'main', '{"type": "text", "text": "On it"}'),
  ('p3.3', 'm3', 'main', '{"type": "tool", "tool": "bash", "callID": "call2", "state": {"status": "completed", "input": {"command": "make", "workdir": "sub"}, "output": "broken", "metadata": {"exit": 2}}}'),
  ('p4.0', 'm4', 'main', '{"type": "tool", "tool": "edit", "callID": "call3", "state": {"status": "completed", "input": {"filePath": "tax.go", "oldString": "float", "newString": "int"}, "output": "applied"}}'),
  ('p5.0', 'm5', 'main', '{"type": "tool", "tool": "read", "callID": "call4", "state": {"status": "error", "input": {"filePath": "/app/none"}, "error": "not found"}}'),
  ('p6.0', 'm6', 'main', '{"type": "tool", "tool": "bash", "callID": "call5", "state": {"status": "error", "input": {"command": "git push"}, "error": "The user rejected permission to use this specific tool call with the following feedback: use a branch"}}'),
  ('p7.0', 'm7', 'main', '{"type": "tool", "tool": "question", "callID": "call6", "state": {"status": "completed", "input": {"questions": [{"question": "Which?"}]}, "output": "answered sqlite", "metadata": {"answers": [["sqlite"]]}}}'),
  ('p8.0', 'm8', 'main', '{"type": "tool", "tool": "task", "callID": "call7", "state": {"status": "completed", "input": {"description": "count", "prompt": "Count them"}, "output": "<task id=\"child\" state=\"completed\">\n<task_result>\nSeven\n</task_result>\n</task>"}}'),
  ('p9.0', 'm9', 'child', '{"type": "text", "text": "Seven"}'),
  ('p10.0', 'm10', 'main', '{"type": "compaction"}'),
  ('p11.0', 'm11', 'main', '{"type": "text", "text": "So far"}'),
  ('p12.0', 'm12', 'main', '{"type": "text", "text": "Continue", "synthetic": true}'),
  ('p13.0', 'm13', 'main', '{"type": "tool", "tool": "bash", "callID": "call12", "state": {"status": "completed", "input": {"command": "seq"}, "output": "cut", "metadata": {"exit": 0, "outputPath": "testdata/tool-output/long"}}}'),
  ('p14.0', 'm14', 'main', '{"type": "tool", "tool": "bash", "callID": "call13", "state": {"status": "running", "input": {"command": "serve"}, "metadata": {"output": "listening"}}}'),
  ('p15.0', 'm15', 'damaged', '{"type": "text", "text": "before"}'),
  ('p15.1', 'm15', 'damaged', '{"type": "te'),
  ('p15.2', 'm15', 'damaged', '{"type": "text", "text": "after"}');
