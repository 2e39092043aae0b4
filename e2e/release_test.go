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

	"github.com/gofrs/flock"

	"reanchor/internal/sys/shell"
	"reanchor/protocol"
)

// untaggedClone commits the project's files, as they are now, to a repository with no tag or remote.
func untaggedClone(w *workspace, dir string) (commit string) {
	w.mkdir(dir)
	for _, name := range []string{"cmd", "internal", "packaging", "protocol", "recovery", "supervisor", "scripts"} {
		w.must(os.CopyFS(filepath.Join(dir, name), os.DirFS(w.projectFile(name))))
	}
	for _, name := range []string{"go.mod", "go.sum", "LICENSE", "README.md", ".gitignore", ".goreleaser.yaml"} {
		w.write(filepath.Join(dir, name), w.read(w.projectFile(name)))
	}
	w.git("-C", dir, "init")
	w.git("-C", dir, "add", ".")
	w.git("-C", dir, "commit", "-m", "All of it")
	return strings.TrimSpace(w.git("-C", dir, "rev-parse", "HEAD"))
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

// sharedDir returns a directory that the first caller fills, and that lasts until the tests end.
func sharedDir(w *workspace, name string, fill func(dir string)) string {
	w.Helper()
	dir := filepath.Join(filepath.Dir(reanchorPath()), name)
	lock := flock.New(dir + ".lock")
	w.must(lock.Lock())
	defer lock.Close()
	if !w.exists(dir + ".complete") {
		w.must(os.RemoveAll(dir))
		w.mkdir(dir)
		fill(dir)
		w.write(dir+".complete", "")
	}
	return dir
}

// release is what `scripts/release --this-machine` built.
type release struct{ dist, commit, version string }

// builtRelease builds the release once for all tests, and deletes its source.
func builtRelease(w *workspace) release {
	w.requireTool("goreleaser")
	dir := sharedDir(w, "the release", func(dir string) {
		commit := untaggedClone(w, dir)
		runBuild(w, dir, "scripts/release", "--this-machine")
		w.must(os.Rename(filepath.Join(dir, "dist"), dir+".dist"))
		w.must(os.RemoveAll(dir))
		w.write(filepath.Join(dir, "commit"), commit)
		w.must(os.Rename(dir+".dist", filepath.Join(dir, "dist")))
	})
	r := release{dist: filepath.Join(dir, "dist"), commit: w.read(filepath.Join(dir, "commit"))}
	r.version = strings.Split(filepath.Base(w.onlyMatch(r.dist, "*.tar.gz")), "_")[1]
	return r
}

// laterRelease packages the same binary as version 9.0.0, to upgrade to.
func laterRelease(w *workspace) release {
	r := builtRelease(w)
	later := release{commit: r.commit, version: "9.0.0"}
	later.dist = sharedDir(w, "the later release", func(dir string) {
		archive := w.onlyMatch(r.dist, "*.tar.gz")
		w.must(os.Link(archive, filepath.Join(dir, strings.Replace(filepath.Base(archive), r.version, later.version, 1))))
		runBuild(w, w.projectFile("."), "go", "run", "./packaging", dir, later.version)
	})
	return later
}

// checkInstalled does what a new user would.
func checkInstalled(w *workspace, installed, commit string) {
	w.Helper()
	w.expect("the version", w.mustRun(installed, "--version").stdout).has("v0.0.0-", "commit "+commit).lacks("dirty")
	w.expect("the demo", w.mustRun(installed, "demo").stdout).has(briefHeading, "✓ known")
}

// checkInstalledHooksOutliveUpgrade runs the agent by itself, with hooks that were installed before an upgrade. They
// must name the program hook.
func checkInstalledHooksOutliveUpgrade(w *workspace, installed, hook string, upgrade func()) {
	w.Helper()
	w.mustRun("env", "TMPDIR=/nowhere", installed, "install", claude.name, "--yes")
	w.file("~/.claude/settings.json").has(hook)
	upgrade()
	w.model.Play(compaction(), noOp())
	w.mustSucceed(w.startUnwrapped(claude.headless(goal))())
	w.briefs(1)[0].has(goal)
}

func TestReleaseHasAChecksumForEachPackage(t *testing.T) {
	w := newWorkspace(t)
	r := builtRelease(w)
	for _, path := range append(r.npmPackages(w), w.onlyMatch(r.dist, "*.tar.gz")) {
		w.file(filepath.Join(r.dist, "checksums.txt")).
			has(fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(w.read(path))), filepath.Base(path)))
	}
}

func TestReleaseRefusesATagThatNpmCannotUse(t *testing.T) {
	w := newWorkspace(t)
	w.writeScript("scripts/release", w.read(w.projectFile("scripts/release")))
	w.commit()
	for _, tag := range []string{"v1.2", "v1.02.0", "v1.2.0-rc.01", "v1.2.0+build", "v1.2.0_x"} {
		w.git("tag", tag)
		w.wantExit(w.run("scripts/release"), 1).has("npm cannot use the tag " + tag)
		w.git("tag", "--delete", tag)
	}
}

func TestReleaseInstallsFromThePackage(t *testing.T) {
	w := newWorkspace(t)
	r := builtRelease(w)
	dist, root := r.dist, w.path("a new root")
	w.mkdir(root)

	w.mustRun("tar", "-xzf", w.onlyMatch(dist, "*.tar.gz"), "-C", root)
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
			"usr/share/bash-completion/completions/reanchor", "usr/share/zsh/vendor-completions/_reanchor",
			"usr/share/fish/vendor_completions.d/reanchor.fish"}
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
	checkInstalled(w, installed, r.commit)
}

func TestReleaseInstallsFromAGitURL(t *testing.T) {
	w := newWorkspace(t)
	origin, clone := w.path("the source"), w.path("my clone")
	commit := untaggedClone(w, origin)
	w.git("clone", "file://"+origin, clone)
	runBuild(w, clone, "go", "install", "./cmd/reanchor")
	w.must(os.RemoveAll(clone))
	checkInstalled(w, w.path("go bin/reanchor"), commit)
}

// copyBinary copies reanchor to a path with spaces. Its new modification time makes it another build.
func copyBinary(w *workspace) string {
	installed := w.path("my tools/reanchor")
	w.mkdir(filepath.Dir(installed))
	w.mustRun("cp", reanchorPath(), installed)
	return installed
}

func TestRunOutlivesItsBinary(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		installed, data := copyBinary(w), w.path("my data")
		w.setEnv("XDG_DATA_HOME=" + data)
		noteCommand := shell.Join([]string{filepath.Join(data, "reanchor/reanchor")}) + " note"
		w.model.Play(
			sh("mv '../my tools/reanchor' ../moved; echo 'exit 2' > '../my tools/reanchor'"),
			sh(noteCommand+" decision 'After the upgrade.'").Full(),
			sh("rm -r ../moved '../my tools'"),
			w.slowCommand(),
			sh(noteCommand+" decision 'After the deletion.'"),
			sh("git push origin topic"),
		)
		wait := w.start(installed, append([]string{"--gate=off", "--allow=mutate"}, w.agent.headless(goal)...)...)
		w.awaitSlowCommand()
		w.output("prune").has("Nothing to remove")
		w.killAgent()
		w.wantExit(wait(), 0)

		w.brief(w.model.Requests().Parent().AfterCompaction()[0]).has("decision: After the upgrade.", noteCommand+" decision|")
		w.requestText(restartPrompt).has("Your process ended and was restarted").lacks("reanchor' hook", "reanchor host")
		w.output("brief").has("After the deletion.")
		wantEqual(w, "the binary still exists", w.exists(installed), false)
		w.wantEvents(protocol.Held, 1)
		w.eventually("prune to clear the copy", func() bool { return strings.Contains(w.reanchor("prune").stdout, data) })
	})
}

func TestBinaryIsKeptOnlyOnAUsableFileSystem(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{"exec": "copy link ", "noexec": "", "ro": "", "size=64k": ""} {
		t.Run(options, func(t *testing.T) {
			w := newWorkspace(t)
			data := w.path("data")
			w.mkdir(data)
			w.setEnv("XDG_DATA_HOME=" + data)
			w.requireNamespace("-rm", "true")
			r := w.mustRun("unshare", "-rm", "sh", "-ec", `mount -t tmpfs -o $1 tmpfs "$XDG_DATA_HOME"
				"$0" --pty=always run -- true >/dev/null
				for file in $(find "$XDG_DATA_HOME" -type f | sort); do
					cmp "$0" "$file"
					case $file in */builds/*) printf 'copy ';; *) printf 'link ';; esac
				done`, reanchorPath(), options)
			w.expect("the output", r.stdout).equals(want)
		})
	}
}
