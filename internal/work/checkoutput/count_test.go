package checkoutput

import (
	"strings"
	"testing"
)

func TestTestsRun(t *testing.T) {
	const (
		unknown = -1
		goTests = "=== RUN   TestA\n=== RUN   TestA/x\n=== RUN   TestA/y\n--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\n    --- SKIP: TestA/y (0.00s)\n"
		goEnd   = "FAIL\nFAIL\tshop\t0.007s\n"
		cargo   = "test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 4 filtered out; finished in 0.15s\n"
		maven   = "[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0.1 s -- in ATest\n[INFO] Results:\n" +
			"[\x1b[1;31mERROR\x1b[m] Tests run: 6, Failures: 1, Errors: 1, Skipped: 2\n"
	)
	for _, c := range []struct {
		want   int
		output string
	}{
		{5, "\x1b[31m=== \x1b[1m2 failed\x1b[0m, \x1b[32m3 passed\x1b[0m, 1 skipped, 4 deselected, 1 xfailed, 1 warning in 61.20s (0:01:01) ===\r\n"},
		{3, "SUBFAILED[0] test_a.py::T::test_g - AssertionError\n1 failed, 3 passed, 2 subtests passed in 0.05s"},
		{0, "2 skipped in 0.01s"},
		{0, "=== no tests ran in 0.01s ==="},
		{4, "Ran 7 tests in 0.001s\n\nFAILED (failures=2, skipped=1, expected failures=1, unexpected successes=1)"},
		{1, "Ran 2 tests in 0.001s\n\nOK (skipped=1)"},
		{8, "Test Suites: 1 skipped, 2 failed, 2 of 3 total\nTests:       2 failed, 2 skipped, 2 todo, 6 passed, 12 total"},
		{6, " Test Files  2 failed (2)\n      Tests  2 failed | 4 passed | 2 expected fail | 2 skipped | 2 todo (12)"},
		{5, "web:test:       Tests  2 passed (2)\napi:test: Tests:       3 passed, 3 total"},
		{3, "  2 passing (8ms)\n  1 pending\n  1 failing"},
		{3, "# tests 5\n# suites 1\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 1"},
		{2, "ℹ tests 2\nℹ pass 2\nℹ fail 0"},
		{3, " 2 pass\n 1 skip\n 1 todo\n 1 fail\nRan 5 tests across 1 file. [63.00ms]"},
		{6, cargo + "error: test failed, to rerun pass `--lib`\n" + cargo + "error: 2 targets failed:"},
		{6, cargo + "     Summary [   0.286s] 6 tests run: 4 passed, 2 failed, 2 skipped"},
		{8, maven + maven},
		{5, "[WARNING] Tests run: 5, Failures: 0, Errors: 0, Skipped: 0, Flakes: 1"},
		{92, "93 tests completed, 1 failed, 1 skipped\n\nFAILURE: Build failed with an exception."},
		{3, "4 examples, 1 failure, 1 pending"},
		{2, "3 runs, 1 assertions, 1 failures, 0 errors, 1 skips"},
		{2, goTests + goEnd},
		{2, goTests + goEnd + "DONE 3 tests, 1 skipped, 2 failures in 0.007s"},

		{unknown, ""},
		{unknown, "ok  \tshop\t0.01s"},
		{unknown, "BUILD SUCCESSFUL in 2s"},
		{unknown, "7 tests collected in 0.01s\nbuilt in 0.3s\n in 2s"},
		{unknown, "!!!! stopping after 1 failures !!!!\n1 failed, 1 passed in 0.03s"},
		{unknown, "ERROR test_b.py\n!!!! Interrupted: 1 error during collection !!!!\n1 error in 0.13s"},
		{unknown, "ERROR: file or directory not found: nope.py\nno tests ran in 0.00s"},
		{unknown, "ImportError: Failed to import test module: test_b\nRan 1 test in 0.000s\n\nFAILED (errors=1)"},
		{unknown, "Test Suites: 1 failed, 1 of 2 total\nTests:       1 failed, 3 passed, 4 total"},
		{unknown, "  ● Test suite failed to run\nTests:       6 passed, 6 total"},
		{unknown, " Test Files  1 failed (2)\n      Tests  1 failed | 1 passed (2)"},
		{unknown, " FAIL  c.test.js [ c.test.js ]\n      Tests  4 passed (4)"},
		{unknown, "  1) \"before all\" hook for \"a\"\n  0 passing (2ms)\n  1 failing"},
		{unknown, "not ok 1 - /shop/c.test.js\n# pass 0\n# fail 1"},
		{unknown, "# Unhandled error between tests\n 2 pass\n 1 fail\n 1 error"},
		{unknown, cargo + "error: test failed, to rerun pass `--lib`"},
		{unknown, cargo + "[40 lines truncated]\n" + cargo},
		{unknown, cargo + "     Summary [   0.169s] 2/6 tests run: 1 passed, 1 failed, 2 skipped"},
		{unknown, maven + "[INFO] web ................ SKIPPED"},
		{unknown, "2 examples, 0 failures, 1 error occurred outside of examples"},
		{unknown, "--- FAIL: TestA (0.00s)\n" + goEnd},
		{unknown, goTests},
		{unknown, "--- PASS: TestB (0.00s)\n" + goTests + goEnd},
		{unknown, goTests + "panic: x [recovered]\n" + goEnd},
		{unknown, goTests + goEnd + "FAIL\tshop/cart [build failed]"},
		{unknown, strings.Repeat(goTests+goEnd, 2000)},
		{unknown, "DONE 3 tests, 1 error in 0.1s"},
	} {
		got, known := TestsRun(c.output)
		if got != max(c.want, 0) || known != (c.want != unknown) {
			t.Errorf("%.300s\ngot %d, %t; want %d", c.output, got, known, c.want)
		}
	}
}
