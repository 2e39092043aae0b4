// Package checkpointstore reads and writes the files in which checkpoints are kept. Package work/checkpoint decides what
// goes into them.
//
// Each run has an Index, a small JSON file that is replaced whole. It refers to lists of files, and those refer to
// contents. Lists and contents are shared by all runs, named by their hash, and never changed. They are written before
// the index that refers to them, so a write that fails or is killed leaves only files that Sweep removes.
package checkpointstore
