package shell

import "testing"

func TestCovers(t *testing.T) {
	for _, test := range []struct {
		failed, passed string
		want           Coverage
	}{
		{"go test ./tax -run TestRate", "go test -v -race ./...", Covered},
		{"cd tax && go test -run 'TestRate|TestRound' .", "go test -run TestR ./tax/", Covered},
		{"go test -tags=db ./tax", "go test -tags db ./tax/...", Covered},
		{"go build ./...", "go vet ./...", Covered},
		{"pytest tests/test_tax.py::test_rate -x", "python -m pytest tests", Covered},
		{"pytest -k rate tests", "pytest", Covered},
		{"npm test -- -t rate", "npm test", Covered},

		{"go test ./tax", "make test", LikelyCovered},
		{"cd web && npx jest cart", "npm test", LikelyCovered},
		{"ruff check .", "just lint", LikelyCovered},

		{"go test ./...", "go test ./tax", NotCovered},
		{"go test ./tax/rates", "go test ./tax", NotCovered},
		{"go test ./taxes", "go test ./tax/...", NotCovered},
		{"go test ./tax", "go test -run TestRate ./tax", NotCovered},
		{"go test ./tax", "go test -c ./tax", NotCovered},
		{"go test -race ./tax", "go test ./...", NotCovered},
		{"go test ./tax", "go test -short ./...", NotCovered},
		{"go test ./...", "cd tax && go test ./...", NotCovered},
		{"go test ./tax", "go build ./...", NotCovered},
		{"pytest -k rate", "pytest -k 'not rate'", NotCovered},
		{"pytest -m slow", "make test", NotCovered},
		{"pytest tests/integration", "make test", NotCovered},
		{"cargo test", "npm test", NotCovered},
		{"go test ./tax", "make test-unit", NotCovered},
		{"go test ./tax", "cd web && make test", NotCovered},
		{"make test", "cd web && make test", NotCovered},
		{"npm run test:e2e", "npm test", NotCovered},
		{"mypy .", "make lint", NotCovered},
	} {
		key := func(line string) string { return Observe(line, "/shop").Checks[0].Key }
		if got := Covers(key(test.passed), key(test.failed)); got != test.want {
			t.Errorf("%q fails and %q passes: got %d, want %d", test.failed, test.passed, got, test.want)
		}
	}
}
