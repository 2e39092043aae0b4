package install

import (
	"path/filepath"
	"strings"

	"reanchor/internal/agent"
	"reanchor/internal/sys/git"
)

// gitExcludeEdit keeps a project's file out of git, by the list that is never committed.
func gitExcludeEdit(project, path string) (edit agent.Edit, inGit bool) {
	found, err := git.Find(project)
	if project == "" || err != nil {
		return edit, false
	}
	lines := "# Added by `reanchor install`:\n" + strings.TrimPrefix(path, project) + "\n"
	return agent.Edit{
		Path: filepath.Join(found.CommonDir, "info", "exclude"),
		Add: func(list string) (string, error) {
			switch {
			case strings.Contains(list, lines):
				return list, nil
			case list != "" && !strings.HasSuffix(list, "\n"):
				list += "\n"
			}
			return list + lines, nil
		},
		Remove: func(list string) (string, error) { return strings.ReplaceAll(list, lines, ""), nil },
	}, true
}
