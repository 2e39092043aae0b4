package shell

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestPaths(t *testing.T) {
	t.Setenv("HOME", "/h")
	for _, tt := range []struct{ line, reads, writes, dirs string }{
		{line: `cat a.md "b c.md" d\ e ~/f $HOME/g`, reads: "/r/a.md,/r/b c.md,/r/d e,/h/f,/h/g"},
		{line: `sed -n '1,200p' a | head -n 5; tail -20 b; nl -ba c; awk -F , '{print}' d`, reads: "/r/a,/r/b,/r/c,/r/d"},
		{line: `grep -n -A 3 x a; rg -e x b; grep -rn x src; grep -q x c; rg x .`, reads: "/r/a,/r/b"},
		{line: `cat $UNKNOWN *.md {a,b} $(cat list) - /dev/null`, reads: "/r/list"},
		{line: `D=docs; cat "$D/a" ${D}/b ${D:-x}/c '$D'`, reads: "/r/docs/a,/r/docs/b,/r/docs/c,/r/$D"},
		{line: `(cd sub && cat a); cat b`, reads: "/r/sub/a,/r/b", dirs: "/r/sub"},
		{line: `cd "$X" && cat a /b`, reads: "/b"},
		{line: `pushd x; popd; cat a; cd y; cd -; cat b`, reads: "/r/a,/r/b", dirs: "/r/x,/r/y"},
		{line: `for f in a b; do cat $f.md; done`, reads: "/r/a.md,/r/b.md"},
		{line: `show() { cat "$1"; }; never() { cat b; }; show a`, reads: "/r/a"},
		{line: `while read l; do echo; done < a`, reads: "/r/a"},
		{line: `sudo -u x env -C /e A=1 timeout -s KILL 5 bash -lc 'eval "cat a"' > out`, reads: "/e/a", writes: "/r/out"},
		{line: "bash <<'EOF'\ncat a\nEOF", reads: "/r/a"},
		{line: "cat > a <<EOF\ncat b\nEOF", writes: "/r/a"},
		{line: `echo cat a 2>&1 >/dev/null | tee -a b &>> c`, writes: "/r/c,/r/b"},
		{line: `sed -i.before s/x/y/ a; sed -i '' -e s/x/y/ b; perl -pi -e s/x/y/ c`, writes: "/r/a,/r/b,/r/c"},
		{line: `cp a b; mv c d /e; cp -t f g`, writes: "/r/b,/e/c,/e/d,/r/f/g"},
		{line: `git -C ../other -C sub status`, dirs: "/other/sub"},
		{line: `cat 'a`},
	} {
		f := Observe(tt.line, "/r")
		got := [3]string{strings.Join(f.Reads, ","), strings.Join(f.Writes, ","), strings.Join(f.Dirs, ",")}
		if want := [3]string{tt.reads, tt.writes, tt.dirs}; got != want {
			t.Errorf("%s\n got %q\nwant %q", tt.line, got, want)
		}
	}
}

func TestChecks(t *testing.T) {
	for want, lines := range map[bool][]string{
		true: {
			"go test ./...", "go -C x vet .", "npm test", "pnpm --filter web run test:unit", "yarn lint", "bun test",
			"python3 -m pytest -x", "uv run pytest", ".venv/bin/pytest", "cargo +nightly clippy", "make", "make -j 4 clean test",
			"scripts/test", "bash run_tests.sh", "./mvnw clean verify", "./gradlew clean :app:test", "npx tsc --noEmit",
			"pnpm exec vitest run", "CI=1 timeout 60 jest", "time ruff check .", "python manage.py test",
			"mise run test", "mise r lint:go", "mise test", "mise exec go@1 -- go vet", "just fmt test", "just ci", "task -d api lint",
			"turbo run build --filter web", "pnpm turbo test", "nx run-many -t test", "npx nx run web:lint", "npm -w web test",
			"rtk bun run test", "rtk proxy go test", "rtk -v test cargo test", "bun run validate", "npm run ci", "pnpm biome check",
			"bash -n setup.sh", "node --check a.js", "node --import tsx --test", "scripts/test unit", "./tasks.sh lint", "./parser_test",
		},
		false: {
			"go run .", "go test -list .", "pytest --help", "pytest --collect-only", "npm install test", "npm run dev",
			"make deploy", "make clean", "make -n test", "echo go test", "test -f a", "/usr/bin/test -f a", "cat scripts/test",
			"which pytest", "command -v pytest", "git commit -m 'go test'", "tsc --version",
			"mise install", "mise which golangci-lint", "mise run fmt", "just deploy test", "task --list", "nx serve test", "npm ci",
			"rtk git status", "/tmp/shop-test serve --port 1", "./test-rig.sh start", "bash deploy.sh -n", "node app.js --check",
		},
	} {
		for _, line := range lines {
			if f := Observe(line, "/r"); f.Check != want || f.Proves != want {
				t.Errorf("%s: Check %v and Proves %v, want %v", line, f.Check, f.Proves, want)
			}
		}
	}
}

// Proves must be set exactly when a failing check makes bash fail the line.
func TestProvesAgreesWithBash(t *testing.T) {
	for _, line := range []string{
		"T", "cd / && T && echo ok", "T | tail -1", "set -o pipefail; T | tail -1", "T || true", "T; echo $?", "T &", "! T",
		"echo; T", "true || T", "set -e; T; echo", "set -e; T && echo; echo", "set -euo pipefail\nT | cat\necho",
		"set -e; set +e; T; echo", "T || exit 1; echo", "T || { echo; exit 2; }", "T || exit 0", "(T)", "{ T; echo; }",
		"(set -e; T; echo) && echo", "if T; then echo; fi", "echo $(T)", "bash -c 'T; echo'", "bash -ec 'T; echo'",
		"set -o pipefail; bash -c 'T | cat'", "eval T", "f() { T; }; f", "false || exit 0; T", "T | cat; true", "T 2>&1 >/dev/null",
	} {
		fails := exec.CommandContext(t.Context(), "bash", "-c", strings.ReplaceAll(line, "T", "false")).Run() != nil
		if f := Observe(strings.ReplaceAll(line, "T", "go test"), "/r"); !f.Check || f.Proves != fails {
			t.Errorf("%s: Check %v and Proves %v, but bash fails it: %v", line, f.Check, f.Proves, fails)
		}
	}
}

func TestKey(t *testing.T) {
	for _, line := range []string{
		"go  test './...'", "cd /r && go test ./... 2>&1 | tail -20", "timeout 60 go test ./... > log; echo $?",
		"sed -i s/a/b/ x.go && go test ./...", "set -o pipefail; bash -c 'go test ./...' | grep FAIL || true",
	} {
		if f := Observe(line, "/r"); f.Key != "go test ./..." || f.Dir != "/r" {
			t.Errorf("%s: Key %q in %q", line, f.Key, f.Dir)
		}
	}
	for _, pair := range [][2]string{
		{"go test ./a", "go test ./b"}, {"go test && git push", "go test"}, {"cd a", "cd b"},
		{"python3 - <<E\na\nE", "python3 - <<E\nb\nE"},
	} {
		if key := Observe(pair[0], "/r").Key; key == Observe(pair[1], "/r").Key {
			t.Errorf("%q share the key %q", pair, key)
		}
	}
}

func TestEditsAfterACheck(t *testing.T) {
	for want, lines := range map[Edits][]string{
		NoEdits: {
			"T", "sed -i s/a/b/ c && T", "T 2>&1 | tee out | tail", "timeout 9 T > out; tail out", "T; echo $? > /tmp/status", "T; gofmt -l .",
			"T && git add -A && git commit -m x; git status; git stash list", "T | sed s/a/b/; ls; rm /tmp/a",
		},
		UnknownEdits: {"T && ./shop", "T; python3 demo.py"},
		KnownEdits: {
			"T; sed -i s/a/b/ c", "T; echo a > b.go", "T; echo a | tee b.go", "T; rm a", "T && gofmt -w .", "T; npm run format", "T; mise run fmt",
			"T; git stash pop", "T; git checkout main", "T; gh pr checkout 1", "T; find . -delete",
		},
	} {
		for _, line := range lines {
			if got := Observe(strings.ReplaceAll(line, "T", "go test"), "/r").EditsAfter; got != want {
				t.Errorf("%s: got %v, want %v", line, got, want)
			}
		}
	}
}

func TestRerun(t *testing.T) {
	for line, want := range map[string]string{
		"python3 -m unittest discover -s tests 2>&1 | tail": "python3 -m unittest discover -s tests",
		"cd web && CI=1 npx jest 'a b' src/*.js; git push":  "cd /r/web && CI=1 npx jest 'a b' src/*.js",
		"source env/bin/activate; pytest --tb=short > log":  ". env/bin/activate && pytest --tb=short",
		"uv run --directory api pytest":                     "uv run --directory api pytest",
		"go vet; rm a; go test; go test | tail":             "go vet && go test",
		"ls":                                                "",
	} {
		if got := Observe(line, "/r").Rerun("/r"); got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

func TestProbe(t *testing.T) {
	for line, want := range map[string]bool{
		"grep x a": true, "cd a && rg x": true, "ps aux | grep x": true, "[[ -f a ]] && echo yes": true, "[ -f a ]": true,
		"git diff --quiet": true, "command -v x": true, "make; pgrep x": true,
		"make && grep x a": false, "grep -q x a || make": false, "git diff": false, "cd a": false, "cat a": false,
		"set -o pipefail; go test | grep ok": false,
	} {
		if got := Observe(line, "/r").Probe; got != want {
			t.Errorf("%s: got %v, want %v", line, got, want)
		}
	}
}

func TestServices(t *testing.T) {
	for line, want := range map[string]string{
		"tmux new-session -d -s dev 'npm run dev'":            "[{tmux dev}] []",
		"tmux kill-session -t dev; tmux new -ds dev":          "[{tmux dev}] [{tmux dev}]",
		"tmux new -ds dev; tmux kill-server":                  "[] [{tmux }]",
		"screen -dmS job ./run":                               "[{screen job}] []",
		"screen -S job -X quit":                               "[] [{screen job}]",
		"screen -XS job quit":                                 "[] [{screen job}]",
		"sudo docker run -p 1:2 -itd -e A=b --name=db pg":     "[{docker db}] []",
		"docker run --rm alpine ls -d /":                      "[] []",
		"podman container rm -f a b":                          "[] [{podman a} {podman b}]",
		"cd App && docker compose up -d":                      "[{compose app}] []",
		"docker-compose -p x down -v":                         "[] [{compose x}]",
		"ssh -fNL 1:localhost:2 box":                          "[{ssh box}] []",
		"ssh box tail -f log":                                 "[] []",
		"ssh -S ctl -O exit box":                              "[] [{ssh box}]",
		"nohup emulator -no-window -avd pixel &":              "[{emulator pixel}] []",
		"xcrun simctl boot 'iPhone 15'":                       "[{simulator iPhone 15}] []",
		"systemd-run --user --unit=job x":                     "[{systemd job}] []",
		"systemctl --user stop job.service":                   "[] [{systemd job}]",
		"brew services start redis; npx pm2 start src/app.js": "[{brew redis} {pm2 app}] []",
		"pm2 delete all":                                      "[] [{pm2 }]",
		"echo docker run -d x; tmux ls":                       "[] []",
	} {
		if f := Observe(line, "/r"); fmt.Sprint(f.Started, f.Stopped) != want {
			t.Errorf("%s: got %v %v, want %s", line, f.Started, f.Stopped, want)
		}
	}
	id := strings.Repeat("0a", 32)
	name := ServiceName(Service{Kind: "docker"}, "Digest: sha256:"+strings.Repeat("f", 64)+"\r\n"+id+"\r\n")
	if stopped := Observe("docker stop "+id, "/r").Stopped; !slices.Equal(stopped, oneService("docker", name)) || name != id[:shortIDLength] {
		t.Errorf("started %q, stopped %v", name, stopped)
	}
}

func TestLimits(t *testing.T) {
	for name, line := range map[string]string{
		"length":    strings.Repeat("a", maxLength+1),
		"brackets":  strings.Repeat("( ", maxLength/2),
		"wrappers":  strings.Repeat("env ", 1000) + "x",
		"eval":      `x='eval "$x"; eval "$x"'; eval "$x"`,
		"loops":     strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 12) + "x" + strings.Repeat("; done", 12),
		"expansion": "x=" + strings.Repeat("a", maxValue) + "; echo " + strings.Repeat("$x", 100_000),
	} {
		if _, err := flatten(line, "/r"); err == nil {
			t.Errorf("%s: got no error", name)
		}
	}
	long := strings.Repeat("true && ", 500) + "cat > a <<E\n" + strings.Repeat("text\n", 100_000) + "E"
	if f := Observe(long, "/r"); len(f.Writes) != 1 {
		t.Errorf("a long but ordinary line gave %v", f.Writes)
	}
}

func TestJoinIsReadBackByAShell(t *testing.T) {
	args := []string{"plain", "", "a b", "it's", "$x `y` \\", "*", "~", "#", "a\nb", "{a,b}", "é"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+Join(args)).Output()
	if want := strings.Join(args, "\x00") + "\x00"; err != nil || string(out) != want {
		t.Errorf("got %q, %v", out, err)
	}
}

func FuzzObserve(f *testing.F) {
	for _, seed := range []string{
		"cd a && X=1 sudo sh -c 'go test | tee b' <<E\n$(cat c)\nE", "for i in a; do [[ -f ${i} ]] || tmux new -s `x`; done",
		"f() { case $1 in a) export b=(c);; esac; }; time f; coproc x", "docker compose -f a up -d; ssh -f h; sed -i x y; cp a b/",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		facts := Observe(line, "/r")
		for _, path := range slices.Concat(facts.Reads, facts.Writes, facts.Dirs) {
			if !strings.HasPrefix(path, "/") {
				t.Errorf("%q is not absolute", path)
			}
		}
		for _, write := range Writes(line, "/r") {
			if !strings.HasPrefix(write.Path, "/") {
				t.Errorf("%q is not absolute", write.Path)
			}
		}
		Evaluated(line)
	})
}

func BenchmarkObserve(b *testing.B) {
	for b.Loop() {
		Observe("cd sub && sed -n 1,80p README.md && timeout 60 go test ./... 2>&1 | tail -20", "/r")
	}
}
