package fakemodel

import (
	"os"
	"path/filepath"

	"reanchor/internal/agent/registry"
)

// PrepareHome furnishes the empty directory home so that the agents trust project, run the script's
// commands unasked and talk only to m. It returns their whole environment, which takes nothing
// but PATH from ours, so that no real key is within reach.
func (m *Model) PrepareHome(home, project string) ([]string, error) {
	env := []string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/bash", "TERM=xterm-256color", "LANG=C.UTF-8"}
	for _, adapter := range registry.All() {
		setup := adapter.OfflineSetup(m.URL, project)
		env = append(env, setup.Env...)
		for name, text := range setup.Files {
			path := filepath.Join(home, name)
			if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
				return nil, err
			}
			if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
				return nil, err
			}
		}
	}
	return env, nil
}
