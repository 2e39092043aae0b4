package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

var (
	//go:embed launcher.sh
	launcher string
	//go:embed npm-readme.txt
	npmReadme []byte
)

// manifest is a package.json.
type manifest struct {
	Name                 string            `json:"name"`
	Version              string            `json:"version"`
	Description          string            `json:"description"`
	License              string            `json:"license"`
	OS                   []string          `json:"os"`
	CPU                  []string          `json:"cpu,omitempty"`
	Bin                  map[string]string `json:"bin,omitempty"`
	OptionalDependencies map[string]string `json:"optionalDependencies,omitempty"`
}

// windowsAdvice is listed as an operating system, because npm prints that list when it refuses to install. Windows
// cannot run the launcher, so there is no other place to say it.
const windowsAdvice = "on Windows install it inside WSL"

func (p platform) npmName() string { return "reanchor-" + p.goos + "-" + p.npmCPU }

func writeNpmPackages(dist, version string, archives []archive) error {
	// npm ignores what follows a plus sign, so it would take 1.2.0+dirty for 1.2.0.
	version = strings.ReplaceAll(version, "+", "-")
	for _, a := range archives {
		m := manifest{
			Name: a.npmName(), Version: version, Description: "The binary that the reanchor package runs", License: "MIT",
			OS: []string{a.goos}, CPU: []string{a.npmCPU},
		}
		if err := writeNpmPackage(dist, m, a.binary, a); err != nil {
			return err
		}
	}
	m := manifest{
		Name: "reanchor", Version: version, Description: description, License: "MIT",
		OS:  []string{"darwin", "linux", windowsAdvice},
		Bin: map[string]string{"reanchor": programPath}, OptionalDependencies: map[string]string{},
	}
	// It names platforms that were not built too, so that every machine makes the same package.
	for _, p := range platforms {
		m.OptionalDependencies[p.npmName()] = version
	}
	return writeNpmPackage(dist, m, []byte(strings.ReplaceAll(launcher, "@VERSION@", version)), archives[0])
}

// programPath is the launcher in the main package, and the binary in the others. Both must be named reanchor, since
// that is how a link to them is recognized as a shim.
const programPath = "bin/reanchor"

// writeNpmPackage writes a package, and adds it to checksums.txt. It does the work of `npm pack`, so that a release
// needs no Node and its bytes do not depend on npm's version.
func writeNpmPackage(dist string, m manifest, program []byte, from archive) error {
	packageJSON, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	files := tar.NewWriter(zipped)
	add := func(name string, mode int64, content []byte) error {
		header := tar.Header{Name: "package/" + name, Mode: mode, Size: int64(len(content)), ModTime: from.modTime}
		if err := files.WriteHeader(&header); err != nil {
			return err
		}
		_, err := files.Write(content)
		return err
	}
	err = errors.Join(
		add("package.json", 0o644, append(packageJSON, '\n')),
		add("README", 0o644, npmReadme),
		add("LICENSE", 0o644, from.license),
		add("VERSION", 0o644, []byte(m.Version+"\n")), // The launcher cannot parse JSON.
		add(programPath, 0o755, program),
		files.Close(), zipped.Close(),
	)
	if err != nil {
		return err
	}
	name := m.Name + "-" + m.Version + ".tgz"
	if err := os.WriteFile(filepath.Join(dist, name), packed.Bytes(), 0o644); err != nil {
		return err
	}
	checksums, err := os.OpenFile(filepath.Join(dist, "checksums.txt"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(checksums, "%x  %s\n", sha256.Sum256(packed.Bytes()), name)
	return errors.Join(err, checksums.Close())
}
