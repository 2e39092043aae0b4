package opencode

import (
	"cmp"
	"path/filepath"

	"reanchor/internal/agent"
	"reanchor/internal/sys/fsutil"
)

// loadedName is the file with which the plugin shows that it was loaded. It runs no hook before the first prompt.
const loadedName = "opencode-plugin-loaded"

// RepliedSessions asks the database, unless the plugin was loaded.
func (Adapter) RepliedSessions(process agent.Process) (sessions []string) {
	if fsutil.Exists(filepath.Join(process.Scratch, loadedName)) {
		return nil
	}
	const sql = `SELECT id, time_created FROM session WHERE directory = ? AND parent_id IS NULL
		AND EXISTS (SELECT 1 FROM message WHERE session_id = session.id AND data LIKE '%"role":"assistant"%')`
	data := cmp.Or(agent.Getenv(process.Env, "XDG_DATA_HOME"), filepath.Join(agent.Getenv(process.Env, "HOME"), ".local", "share"))
	database := agent.AbsPath(filepath.Join(data, "opencode"), cmp.Or(agent.Getenv(process.Env, "OPENCODE_DB"), "opencode.db"))
	for row, err := range query(database, sql, process.Dir) {
		if err == nil && row.ColumnInt64(1) >= process.Started.UnixMilli() {
			sessions = append(sessions, row.ColumnText(0))
		}
	}
	return sessions
}
