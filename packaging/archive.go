package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// platform is one target in .goreleaser.yaml, with the names that npm and Homebrew give it.
type platform struct {
	goos, goarch, npmCPU string
	BrewOS, BrewCPU      string
}

var platforms = []platform{
	{"darwin", "arm64", "arm64", "macos", "arm"},
	{"darwin", "amd64", "x64", "macos", "intel"},
	{"linux", "arm64", "arm64", "linux", "arm"},
	{"linux", "amd64", "x64", "linux", "intel"},
}

// archive is the release for one platform.
type archive struct {
	platform
	Name, SHA256    string
	binary, license []byte
	modTime         time.Time // the commit's
}

// readArchives reads the archives that dist has. After --this-machine there is only one.
func readArchives(dist, version string) ([]archive, error) {
	var archives []archive
	for _, p := range platforms {
		a := archive{platform: p, Name: fmt.Sprintf("reanchor_%s_%s_%s.tar.gz", version, p.goos, p.goarch)}
		err := a.read(filepath.Join(dist, a.Name))
		switch {
		case err == nil:
			archives = append(archives, a)
		case !errors.Is(err, fs.ErrNotExist):
			return nil, fmt.Errorf("cannot read %s: %w", a.Name, err)
		}
	}
	if len(archives) == 0 {
		return nil, fmt.Errorf("%s has no archive of version %s", dist, version)
	}
	return archives, nil
}

func (a *archive) read(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	a.SHA256 = fmt.Sprintf("%x", sha256.Sum256(data))
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); a.binary == nil || a.license == nil; {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("it lacks reanchor or LICENSE")
		case err != nil:
			return err
		case header.Name == "reanchor":
			a.modTime = header.ModTime
			a.binary, err = io.ReadAll(files)
		case header.Name == "LICENSE":
			a.license, err = io.ReadAll(files)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
