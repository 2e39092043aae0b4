package e2e

import (
	"crypto/sha1"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"reanchor/internal/agent/registry"
	"reanchor/protocol"
)

// npmPlatformPackage is the package with the binary for this machine.
func npmPlatformPackage() string {
	return "reanchor-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
}

// npmPackages returns the main package and the platform's.
func (r release) npmPackages(w *workspace) []string {
	return []string{w.onlyMatch(r.dist, "reanchor-[0-9]*.tgz"), w.onlyMatch(r.dist, npmPlatformPackage()+"-*.tgz")}
}

// npmInstall installs globally, with no registry and no scripts, and returns the command.
func (w *workspace) npmInstall(prefix string, args ...string) (launcher string) {
	w.Helper()
	w.mustRun(w.requireTool("npm"), append([]string{"install", "--global", "--prefix", prefix, "--offline", "--ignore-scripts"}, args...)...)
	return filepath.Join(prefix, "bin/reanchor")
}

// npmLauncher returns the command of an install that all tests share, and that none may change.
func npmLauncher(w *workspace) string {
	packages := builtRelease(w).npmPackages(w)
	return filepath.Join(sharedDir(w, "npm prefix", func(dir string) { w.npmInstall(dir, packages...) }), "bin/reanchor")
}

func TestNpmPackageRunsTheDemo(t *testing.T) {
	w := newWorkspace(t)
	checkInstalled(w, npmLauncher(w), builtRelease(w).commit)
}

func TestNpmPackageRunsAnAgent(t *testing.T) {
	onClaudeAndCodex(t, func(w *workspace) {
		w.mustRun("cp", "-pPR", filepath.Dir(filepath.Dir(npmLauncher(w))), w.path("npm"))
		launcher, link := w.path("npm/bin/reanchor"), w.path("shims/"+w.agent.name)
		w.mkdir(filepath.Dir(link))
		w.must(os.Symlink(launcher, link))
		w.prependPath(filepath.Dir(link), filepath.Dir(launcher), agentsDir())
		origin := w.newRemote()
		w.model.Play(
			sh(launcher+" note decision 'Through the launcher.'"),
			sh(launcher+" recall launcher >recalled.txt"),
			// Everything after this works only if hooks do not go through the launcher.
			sh(w.agentCommand()+" note decision 'As the agent is told.'").Before(func() { w.write(launcher, "#!/bin/sh\nexit 1\n") }),
			compaction(),
			origin.push("unapproved"),
		)

		w.mustRun(link, w.agent.headless(goal)[1:]...)

		w.briefs(1)[0].has(goal, "Through the launcher.", "As the agent is told.", w.agentCommand()+" note")
		recalled := w.file("recalled.txt").has("# reanchor recall")
		if usingRealAgents() || w.agent.name == claude.name { // Only then is the transcript in the agent's own format.
			recalled.has("Through the launcher.")
		}
		origin.wantPushes()
		w.wantEvents(protocol.Held, 1)
		w.wantRuns(1)
		w.wantExit(w.run(launcher, "--version"), 1)
	})
}

func TestNpmLauncherKnowsEveryAgentsLink(t *testing.T) {
	w := newWorkspace(t)
	launcher := npmLauncher(w)
	w.prependPath(w.path("agents"))
	for _, name := range registry.Names() {
		w.writeScript("../agents/"+name, "#!/bin/sh\necho "+name+" \"$@\"\n")
		w.must(os.Symlink(launcher, w.path(name)))
		w.expect("the output", w.mustRun(w.path(name), "--version").stdout).equals(name + " --version\n")
	}
}

func TestNpmUpgradeKeepsInstalledHooks(t *testing.T) {
	w := agentWorkspace(t, claude)
	prefix := w.path("npm")
	launcher := w.npmInstall(prefix, builtRelease(w).npmPackages(w)...)
	w.prependPath(filepath.Dir(launcher), agentsDir())
	root := filepath.Join(prefix, "lib/node_modules", npmPlatformPackage())
	checkInstalledHooksOutliveUpgrade(w, launcher, root+"/bin/reanchor", func() {
		w.npmInstall(prefix, laterRelease(w).npmPackages(w)...)
		w.file(root + "/VERSION").equals("9.0.0\n")
	})
}

func TestNpmUpgradeLeavesALiveRunAlone(t *testing.T) {
	w := agentWorkspace(t, claude)
	launcher, later := w.npmInstall(w.path("npm"), builtRelease(w).npmPackages(w)...), laterRelease(w).npmPackages(w)
	upgraded := make(chan struct{})
	w.model.Play(compaction().Before(w.blockUntil(upgraded)), noOp())
	wait := w.start(launcher, claude.headless(goal)...)
	w.awaitMainRequests(1)
	w.npmInstall(w.path("npm"), later...)
	close(upgraded)
	w.mustSucceed(wait())
	w.briefs(1)[0].has(goal)
}

func TestNpmLauncherSaysWhyItHasNoBinary(t *testing.T) {
	w := newWorkspace(t)
	r := builtRelease(w)
	launcher := w.npmInstall(w.path("npm"), "--omit=optional", r.npmPackages(w)[0])
	addPackage := func(dir, version string) (binary string) {
		root := filepath.Join(w.path(dir), "node_modules", npmPlatformPackage())
		w.write(root+"/VERSION", version+"\n")
		w.writeScript(root+"/bin/reanchor", "#!/bin/sh\n")
		return root + "/bin/reanchor"
	}

	addPackage(".", r.version) // This one is above the install, so it does not count.
	w.wantExit(w.run(launcher), 125).has(npmPlatformPackage(), "is not installed", "--omit=optional", filepath.Base(r.npmPackages(w)[1]))
	addPackage("npm/lib", "0.1.0")
	w.wantExit(w.run(launcher), 125).has("has version 0.1.0, not " + r.version)
	w.must(os.Chmod(addPackage("npm/lib", r.version), 0o600))
	w.wantExit(w.run(launcher), 125).has("cannot execute")

	w.prependPath(w.path("bin"))
	for system, want := range map[string]string{
		"MINGW64_NT-10.0 x86_64": "inside WSL",
		"FreeBSD amd64":          "no binary for FreeBSD amd64",
		"Linux riscv64":          "no binary for Linux riscv64",
	} {
		w.writeScript("../bin/uname", "#!/bin/sh\necho "+system+"\n")
		w.wantExit(w.run(launcher), 125).has(want)
	}
}

func TestNpmRefusesAnotherSystemAndNamesWSL(t *testing.T) {
	w := newWorkspace(t)
	npm, main := w.requireTool("npm"), builtRelease(w).npmPackages(w)[0]
	// Not win32, which would also change how npm handles paths.
	w.write("../system.js", `Object.defineProperty(process, "platform", {value: "freebsd"})`)
	w.setEnv("NODE_OPTIONS=--require=" + w.path("system.js"))
	w.wantExit(w.run(npm, "install", "--global", "--prefix", w.path("npm"), "--offline", main), 1).has("EBADPLATFORM", "inside WSL")
}

func TestNpxRunsTheFiles(t *testing.T) {
	w := newWorkspace(t)
	r := builtRelease(w)
	packages := r.npmPackages(w)
	out := w.mustRun(w.requireTool("npx"), "--offline", "--yes", "--package", packages[0], "--package", packages[1], "reanchor", "--version")
	w.expect("the version", out.stdout).has(r.commit)
}

// serveNpmPackages starts a registry on loopback that has only the release, and returns its URL.
func serveNpmPackages(w *workspace, r release) string {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	w.Cleanup(server.Close)
	mux.Handle("/files/", http.StripPrefix("/files/", http.FileServer(http.Dir(r.dist))))
	serve := func(name, manifest, file string) {
		dist := fmt.Sprintf(`{"dist": {"tarball": "%s/files/%s", "shasum": "%x"},`, server.URL, filepath.Base(file), sha1.Sum([]byte(w.read(file))))
		document := fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": %q}, "versions": {%[2]q: %s}}`, name, r.version, dist+manifest[1:])
		mux.HandleFunc("/"+name, func(out http.ResponseWriter, _ *http.Request) {
			out.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(out, document) // The install fails without it.
		})
	}
	packages := r.npmPackages(w)
	for i, name := range []string{"reanchor", npmPlatformPackage()} {
		serve(name, w.mustRun("tar", "-xzOf", packages[i], "package/package.json").stdout, packages[i])
	}
	// Yarn insists that the other platforms' packages exist. They were not built, so any file stands in for them.
	for _, system := range []string{"darwin", "linux"} {
		for _, cpu := range []string{"arm64", "x64"} {
			if name := "reanchor-" + system + "-" + cpu; name != npmPlatformPackage() {
				serve(name, fmt.Sprintf(`{"name": %q, "version": %q, "os": [%q], "cpu": [%q]}`, name, r.version, system, cpu), packages[0])
			}
		}
	}
	return server.URL
}

// From a registry, the main package alone brings the binary. Each manager puts it somewhere else. Those
// that are not on PATH are skipped.
func TestPackageManagersBringTheOptionalDependency(t *testing.T) {
	t.Parallel()
	for install, command := range map[string]string{
		"npm install":                        "node_modules/.bin/reanchor",
		"npm install --global --prefix=../g": "../g/bin/reanchor",
		"pnpm add":                           "node_modules/.bin/reanchor",
		"pnpm add --global":                  "../pnpm/reanchor",
		"yarn add":                           "node_modules/.bin/reanchor",
		"bun add":                            "node_modules/.bin/reanchor",
		"bun add --linker=isolated":          "node_modules/.bin/reanchor",
	} {
		t.Run(install, func(t *testing.T) {
			w := newWorkspace(t)
			words := strings.Fields(install)
			manager, r := w.requireTool(words[0]), builtRelease(w)
			w.write("package.json", "{}")
			w.setEnv("PNPM_HOME="+w.path("pnpm"), "npm_config_update_notifier=false", "npm_config_audit=false")
			w.prependPath(w.path("pnpm"))
			w.mustRun(manager, append(words[1:], "--ignore-scripts", "--registry="+serveNpmPackages(w, r), "reanchor")...)
			w.expect("the version", w.mustRun(w.resolve(command), "--version").stdout).has(r.commit)
		})
	}
}
