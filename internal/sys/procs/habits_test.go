package procs_test

import _ "reanchor/internal/agent/known" // teaches the real agents' habits
