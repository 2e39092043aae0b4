package e2e

import (
	"testing"
)

func TestBinaryIsKeptOnlyOnAUsableFileSystem(t *testing.T) {
	t.Parallel()
	for options, want := range map[string]string{"exec": "kept", "noexec": "", "ro": "", "size=64k": ""} {
		t.Run(options, func(t *testing.T) {
			w := newWorkspace(t)
			data := w.path("data")
			w.mkdir(data)
			w.setEnv("XDG_DATA_HOME=" + data)
			w.requireNamespace("-rm", "true")
			r := w.mustRun("unshare", "-rm", "sh", "-ec", `mount -t tmpfs -o $1 tmpfs "$XDG_DATA_HOME"
				"$0" --pty=always run -- true >/dev/null
				for file in $(find "$XDG_DATA_HOME" -type f); do cmp "$0" "$file"; printf kept; done`, reanchorPath(), options)
			w.expect("the output", r.stdout).equals(want)
		})
	}
}
