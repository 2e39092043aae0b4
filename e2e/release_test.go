package e2e

import (
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// untaggedClone commits the project's files, as they are now, to a repository with no tag or remote.
func untaggedClone(w *workspace) (dir, commit string) {
	dir = w.path("the source")
	w.mkdir(dir)
	for _, name := range []string{"cmd", "internal", "protocol", "recovery", "supervisor", "scripts"} {
		w.must(os.CopyFS(filepath.Join(dir, name), os.DirFS(w.projectFile(name))))
	}
	for _, name := range []string{"go.mod", "go.sum", "LICENSE", "README.md", ".gitignore", ".goreleaser.yaml"} {
		w.write(filepath.Join(dir, name), w.read(w.projectFile(name)))
	}
	w.git("-C", dir, "init")
	w.git("-C", dir, "add", ".")
	w.git("-C", dir, "commit", "-m", "All of it")
	return dir, strings.TrimSpace(w.git("-C", dir, "rev-parse", "HEAD"))
}

// runBuild runs a command in dir, with the caches of whoever runs the tests and no network.
func runBuild(w *workspace, dir, name string, args ...string) {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), name, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "GOPROXY=off", "GOFLAGS=-trimpath", "CGO_ENABLED=0", "GOBIN="+w.path("go bin"))
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%s %v: %v\n%s", name, args, err, out)
	}
}

// checkInstalled does what a new user would, once the source is gone.
func checkInstalled(w *workspace, installed, source, commit string) {
	w.Helper()
	w.must(os.RemoveAll(source))
	w.expect("the version", w.mustRun(installed, "--version").stdout).has("v0.0.0-", "commit "+commit).lacks("dirty")
	w.expect("the demo", w.mustRun(installed, "demo").stdout).has(briefHeading, "✓ known")
}

func TestReleaseInstallsFromThePackage(t *testing.T) {
	w := newWorkspace(t)
	w.requireTool("goreleaser")
	source, commit := untaggedClone(w)
	runBuild(w, source, "scripts/release", "--this-machine")
	dist, root := filepath.Join(source, "dist"), w.path("a new root")
	w.mkdir(root)

	archive := w.onlyMatch(dist, "*.tar.gz")
	w.file(filepath.Join(dist, "checksums.txt")).
		has(fmt.Sprintf("%x  %s", sha256.Sum256([]byte(w.read(archive))), filepath.Base(archive)))
	w.mustRun("tar", "-xzf", archive, "-C", root)
	files := []string{"reanchor", "LICENSE", "man/reanchor.1.gz", "man/reanchor-resume.1.gz",
		"completions/reanchor.bash", "completions/_reanchor", "completions/reanchor.fish"}
	for _, name := range files {
		w.onlyMatch(root, name)
	}
	if dpkg, err := exec.LookPath("dpkg"); err == nil && runtime.GOOS == "linux" {
		w.write(filepath.Join(root, "var/lib/dpkg/status"), "")
		w.mkdir(filepath.Join(root, "var/lib/dpkg/updates"))
		w.mustRun(dpkg, "--root", root, "--log", w.path("dpkg.log"), "--path-include", "*",
			"--force-not-root", "--force-bad-path", "--force-depends", "--install", w.onlyMatch(dist, "*.deb"))
		files = []string{"usr/bin/reanchor", "usr/share/doc/reanchor/copyright", "usr/share/man/man1/reanchor.1.gz",
			"usr/share/bash-completion/completions/reanchor", "usr/share/zsh/vendor-completions/_reanchor", "usr/share/fish/vendor_completions.d/reanchor.fish"}
		for _, name := range files {
			w.onlyMatch(root, name)
		}
	}
	installed := filepath.Join(root, files[0])
	if binary, err := elf.Open(installed); err == nil {
		if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
			w.Error("the binary is not static")
		}
		w.must(binary.Close())
	}
	if strings.Contains(w.read(installed), "md2man") {
		w.Error("the binary has the man page generator in it")
	}
	checkInstalled(w, installed, source, commit)
}

func TestReleaseInstallsFromAGitURL(t *testing.T) {
	w := newWorkspace(t)
	origin, commit := untaggedClone(w)
	clone := w.path("my clone")
	w.git("clone", "file://"+origin, clone)
	runBuild(w, clone, "go", "install", "./cmd/reanchor")
	checkInstalled(w, w.path("go bin/reanchor"), clone, commit)
}
