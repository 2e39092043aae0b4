// Package checkpoint saves the uncommitted work of a run, and notices when some of it has vanished. It only reads a
// repository. Package restore brings the files back.
//
// Run.Take does the following, under the run's lock:
//
//  1. scan.go and choose.go list the files of each worktree, parts.go sets aside those that are unchanged, and
//     owner.go says whose work each is.
//  2. save.go stores the contents that are new, within the limits.
//  3. vanished.go, fate.go and lines.go find out what became of each file of the previous checkpoint that is no longer as it was.
//  4. thin.go drops old checkpoints, and the index is replaced.
//
// Clean files are not copied, because restore reads them from the checkpoint's commit. Empty directories, owners and
// times are not saved. The agent waits for at most 5 seconds of hashing and 5 of copying, and the next checkpoint
// continues with the rest. A power cut can lose the contents that were saved just before it.
package checkpoint
