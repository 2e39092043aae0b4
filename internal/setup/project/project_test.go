package project

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"reanchor/internal/config"
	"reanchor/internal/sys/fsutil"
	"reanchor/internal/testkit/fixture"
)

func TestAddingAndRemovingTheBlockRestoresTheFile(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"text", "\n", "\r\n", "\r", "\ufeff", " ", "\xe9", "```\n", "see " + beginMarker})
	fixture.Property(t, func(t *rapid.T) {
		original := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		once, err := withBlock(original)
		twice, _ := withBlock(once)
		back, _ := withoutBlock(once)
		if err != nil || !strings.HasPrefix(once, original) || twice != once || back != original {
			t.Fatalf("%q came back as %q (idempotent: %v, error: %v)", original, back, twice == once, err)
		}
	})
}

func TestEveryCommentedSettingLoads(t *testing.T) {
	root := fixture.Dir(t)
	t.Setenv("XDG_CONFIG_HOME", fixture.Dir(t))
	fixture.Write(t, config.ProjectFile(root), strings.ReplaceAll(commentedConfig, "\n# ", "\n"))
	_, err := config.Trust(config.ProjectFile(root))
	fixture.Must(t, err)
	if c, warnings := config.Load(root); len(warnings) > 0 || c.Check.MaxFileSize != 1<<20 || len(c.Surfaces) != 1 {
		t.Fatal(c, warnings)
	}
}

func TestRemoveRecognisesTheConfigurationOfAnEarlierRelease(t *testing.T) {
	earlier, err := os.ReadFile("testdata/earlier-config.yaml")
	fixture.Must(t, err)
	for edit, wantKept := range map[string]bool{"": false, "guard: strict\n": true} {
		root := fixture.Dir(t)
		fixture.Write(t, config.ProjectFile(root), string(earlier)+edit)
		_, err := Remove(root, nil)
		fixture.Must(t, err)
		if kept := fsutil.Exists(config.ProjectFile(root)); kept != wantKept {
			t.Errorf("with the edit %q, the file was kept: %v", edit, kept)
		}
	}
}
