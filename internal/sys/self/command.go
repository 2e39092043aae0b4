package self

import (
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Command returns the program that the agent is told to run, for `note` and `recall`. It is a link beside the builds
// to the one that was launched last, so its path outlasts an upgrade. It cannot belong to a run, because the agent's
// permission names it before the run is known. Without such a link, Command is Path.
func Command() (string, error) {
	path, err := Path()
	if err != nil {
		return "", err
	}
	link := commandLink(path)
	if link == "" || unix.Access(link, unix.X_OK) != nil {
		return path, nil
	}
	// The host and a hook must spell it alike, and only the hook's own path has its symbolic links resolved.
	return filepath.EvalSymlinks(link)
}

// commandLink returns the link that goes with a build's copy, or "" for any other program. It does not read the
// environment, which an agent may change for its hooks.
func commandLink(copyPath string) string {
	builds := filepath.Dir(filepath.Dir(copyPath))
	if filepath.Base(builds) != buildsName || !isBuildName(filepath.Base(filepath.Dir(copyPath))) {
		return ""
	}
	return filepath.Join(filepath.Dir(builds), programName)
}

// linkCommand makes Command run a copy. The link is a hard one, so that it still works once the copy is pruned.
func linkCommand(copyPath string) error {
	link := commandLink(copyPath)
	if IsThisBuild(link) {
		return nil
	}
	temp := fmt.Sprintf("%s.%d", copyPath, os.Getpid())
	defer os.Remove(temp)
	if err := os.Link(copyPath, temp); err != nil {
		return err
	}
	return os.Rename(temp, link)
}
