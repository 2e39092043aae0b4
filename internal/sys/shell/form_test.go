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
		{"npm install", "npm install --legacy-peer-deps", true},
		{"git push", "git push -u origin fix-tax", true},
		{"gh pr create --title 'Fix tax' --label bug", "gh pr create --title 'Fix tax'", true},
		{"./seed.sh", "bash seed.sh", true},
		{"node seed.ts", "bun seed.ts && git status", true},
		{"cat config.yaml", "cat deploy/config.yaml", true},
		{"docker-compose up -d; docker ps", "sudo docker-compose up -d && docker ps", true},

		{"make test", "make test", false},
		{"./seed.sh", "./seed.sh --help", false},
		{"npm publish", "npm publish --dry-run", false},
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
		if got := IsAnotherForm(test.earlier, test.later); got != test.want {
			t.Errorf("%q, then %q: got %v, want %v", test.earlier, test.later, got, test.want)
		}
	}
}
