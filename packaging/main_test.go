package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reanchor/internal/testkit/fixture"
)

const dirtyVersion = "1.2.0+dirty"

var commitTime = time.Unix(1_700_000_000, 0)

// newDist returns a directory with an archive for every platform. Each binary holds its platform's name.
func newDist(t *testing.T) string {
	dist := filepath.Join(t.TempDir(), `my "#{dist}`)
	for _, p := range platforms {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		files := tar.NewWriter(zipped)
		for _, file := range [][2]string{{"LICENSE", "MIT"}, {"reanchor", p.goos + "/" + p.goarch}} {
			fixture.Must(t, files.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1])), ModTime: commitTime}))
			_, err := io.WriteString(files, file[1])
			fixture.Must(t, err)
		}
		fixture.Must(t, errors.Join(files.Close(), zipped.Close()))
		fixture.Write(t, archivePath(dist, p.goos+"_"+p.goarch), packed.String())
	}
	return dist
}

func archivePath(dist, target string) string {
	return filepath.Join(dist, "reanchor_"+dirtyVersion+"_"+target+".tar.gz")
}

// unpack returns a package's manifest and program, and checks its files' modes and times.
func unpack(t *testing.T, path string) (m manifest, program string) {
	unzipped, err := gzip.NewReader(strings.NewReader(fixture.ReadFile(t, path)))
	fixture.Must(t, err)
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return m, program
		}
		fixture.Must(t, err)
		content, err := io.ReadAll(files)
		fixture.Must(t, err)
		mode := int64(0o644)
		switch header.Name {
		case "package/package.json":
			fixture.Must(t, json.Unmarshal(content, &m))
		case "package/bin/reanchor":
			program, mode = string(content), 0o755
		}
		if header.Mode != mode || !header.ModTime.Equal(commitTime) {
			t.Errorf("%s has mode %o and time %v", header.Name, header.Mode, header.ModTime)
		}
	}
}

func TestEveryPlatformGetsItsOwnBinary(t *testing.T) {
	dist := newDist(t)
	fixture.Must(t, writePackages(dist, dirtyVersion, ""))
	dependencies := map[string]string{}
	for name, want := range map[string]string{
		"reanchor-darwin-arm64": "darwin/arm64", "reanchor-darwin-x64": "darwin/amd64",
		"reanchor-linux-arm64": "linux/arm64", "reanchor-linux-x64": "linux/amd64",
	} {
		m, binary := unpack(t, filepath.Join(dist, name+"-1.2.0-dirty.tgz"))
		if binary != want || m.Name != name || strings.Join(slices.Concat([]string{"reanchor"}, m.OS, m.CPU), "-") != name {
			t.Errorf("%s has the binary for %s and the manifest %+v", name, binary, m)
		}
		dependencies[name] = m.Version
	}
	m, script := unpack(t, filepath.Join(dist, "reanchor-1.2.0-dirty.tgz"))
	if diff := cmp.Diff(dependencies, m.OptionalDependencies); diff != "" || m.Version != "1.2.0-dirty" {
		t.Errorf("version %s, and the dependencies differ:\n%s", m.Version, diff)
	}
	for name := range dependencies {
		if !strings.Contains(script, name) {
			t.Errorf("the launcher does not know %s", name)
		}
	}
}

func TestPlatformsAreTheTargetsOfTheBuild(t *testing.T) {
	_, rest, _ := strings.Cut(fixture.ReadFile(t, "../.goreleaser.yaml"), "targets: [")
	list, _, _ := strings.Cut(rest, "]")
	var ours []string
	for _, p := range platforms {
		ours = append(ours, p.goos+"_"+p.goarch)
	}
	if diff := cmp.Diff(slices.Sorted(strings.SplitSeq(list, ", ")), slices.Sorted(slices.Values(ours))); diff != "" {
		t.Error(diff)
	}
}

func TestPackagesAreReproducible(t *testing.T) {
	var sums []string
	for range 2 {
		dist := newDist(t)
		fixture.Must(t, writePackages(dist, dirtyVersion, ""))
		sums = append(sums, fixture.ReadFile(t, filepath.Join(dist, "checksums.txt")))
	}
	if sums[0] != sums[1] || strings.Count(sums[0], ".tgz\n") != len(platforms)+1 {
		t.Errorf("the checksums are\n%s\nand\n%s", sums[0], sums[1])
	}
}

func TestFormulaHasEachArchivesURLAndChecksum(t *testing.T) {
	dist := newDist(t)
	fixture.Must(t, writePackages(dist, dirtyVersion, "https://example.com/v1/"))
	formula := strings.Join(strings.Fields(fixture.ReadFile(t, filepath.Join(dist, "reanchor.rb"))), " ")
	block := func(cpu, target string) string {
		sum := sha256.Sum256([]byte(fixture.ReadFile(t, archivePath(dist, target))))
		return fmt.Sprintf(`on_%s do url "https://example.com/v1/reanchor_1.2.0%%2Bdirty_%s.tar.gz" sha256 "%x" end `, cpu, target, sum)
	}
	for _, want := range []string{
		"on_macos do " + block("arm", "darwin_arm64") + block("intel", "darwin_amd64") + "end",
		"on_linux do " + block("arm", "linux_arm64") + block("intel", "linux_amd64") + "end",
	} {
		if !strings.Contains(formula, want) {
			t.Errorf("the formula lacks\n%s\nin\n%s", want, formula)
		}
	}
}

func TestURLsAreSafeInRuby(t *testing.T) {
	if got, err := archivesURL(`/my "#{dist}`, ""); err != nil || got != "file:///my%20%22%23%7Bdist%7D" {
		t.Errorf("got %s, %v", got, err)
	}
	for _, bad := range []string{"example.com/v1", "ftp://example.com", "https://example.com/?a=b", `https://a"b/`, "https://example.com/#{x}"} {
		if got, err := archivesURL("dist", bad); err == nil {
			t.Errorf("%s became %s", bad, got)
		}
	}
}

func TestMissingOrDamagedArchivesAreErrors(t *testing.T) {
	dist := newDist(t)
	if err := writePackages(dist, "2.0.0", ""); err == nil {
		t.Error("a version without archives was packaged")
	}
	fixture.Must(t, os.Truncate(archivePath(dist, "linux_arm64"), 40))
	if err := writePackages(dist, dirtyVersion, ""); err == nil || !strings.Contains(err.Error(), "linux_arm64") {
		t.Errorf("got %v, want an error that names the archive", err)
	}
}
