package shell

import "testing"

func TestIsAnotherForm(t *testing.T) {
	for _, test := range []struct {
		earlier, later string
		want           bool
	}{
		{"python tools/gen.py --all", "python3 tools/gen.py --all 2>&1 | tail -5", true},
		{"pytest tests/test_tax.py", "cd api && uv run python -m pytest -q ../tests/test_tax.py", true},
		{"npm test", "pnpm run test", true},
		{"go build ./...", "CGO_ENABLED=0 go build ./...", true},
		{"git push", "git push origin fix-tax", true},
		{"gh pr create --title 'Fix tax' --label bug", "gh pr create --title 'Fix tax'", true},
		{"./seed.sh", "bash seed.sh", true},
		{"node seed.ts", "bun seed.ts && git status", true},
		{"cat config.yaml", "cat deploy/config.yaml", true},
		{"docker-compose up -d; docker ps", "sudo docker-compose up -d && docker ps", true},

		{"make test", "make test", false},
		{"./seed.sh", "./seed.sh --help", false},
		{"npm publish", "npm publish --dry-run", false},
		{"go test ./a/store", "go test ./b/store", false},
		{"node api/index.js", "node web/index.js", false},
		{"rm -rf build/a", "rm -rf dist/a", false},
		{"ENV=prod ./sync.sh", "ENV=staging ./sync.sh", false},
		{"go test ./tax/...", "go test ./refund/...", false},
		{"go test ./...", "go test -run TestTax ./...", false},
		{"go test ./...", "go test -run=TestTax ./...", false},
		{"go test ./...", "go vet ./...", false},
		{"mypy tax.py", "pytest tax.py", false},
		{"npm run build", "npm run lint", false},
		{"python gen.py", "cat gen.py", false},
		{"python gen.py", "rm gen.py", false},
		{"python gen.py", "python other.py", false},
		{"git push origin main", "git pull origin main", false},
		{"git push origin main", "git push origin topic", false},
		{"git commit -m Fix && git push", "git commit -m Fix --no-verify", false},
		{"psql -f 001.sql", "psql -f 002.sql", false},
		{"psql -c 'ALTER TABLE a DROP b'", "psql -c 'SELECT 1'", false},
		{"python3 - <<E\nprint(a)\nE", "python3 - <<E\nprint(b)\nE", false},
		{"ls internal/", "ls", false},
		{"cd nowhere", "cd somewhere", false},
		{"echo 'unclosed", "echo closed", false},
	} {
		if got := IsAnotherForm(Attempt{Line: test.earlier}, Attempt{Line: test.later}); got != test.want {
			t.Errorf("%q, then %q: got %v, want %v", test.earlier, test.later, got, test.want)
		}
	}
}

func TestANewFlagOrDirectoryIsAnotherFormOnlyIfTheErrorCallsForIt(t *testing.T) {
	for _, test := range []struct {
		failed, output, later, laterDir string
		want                            bool
	}{
		{"npm install", "retry with --legacy-peer-deps", "npm install --legacy-peer-deps", "", true},
		{"shopctl sync --al", "unknown flag --al", "shopctl sync --all", "", true},
		{"npm install", "ENOENT: no such file package.json", "cd web && npm install", "web", true},
		{"npm install", "ERESOLVE", "cd web && npm install", "web", false},
		{"python3 manage.py migrate", "column x exists", "python3 manage.py migrate --plan", "", false},
		{"make install", "-n is taken", "make -n install", "", false},
	} {
		if got := IsAnotherForm(Attempt{Line: test.failed, Output: test.output}, Attempt{Line: test.later, Dir: test.laterDir}); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
