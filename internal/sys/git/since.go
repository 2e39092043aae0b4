package git

// HandoffPath is where a worktree has its handoff. It describes the work and is no part of it, so a
// Fingerprint leaves it out: writing it does not make a passing check stale.
const HandoffPath = ".context/handoff.md"
