package procs_test

import _ "reanchor/internal/agent/registry" // teaches the real agents' habits
