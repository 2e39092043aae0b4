package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
)

//go:embed reanchor.rb.tmpl
var formulaTemplate string

// writeFormula writes reanchor.rb. It is not in checksums.txt, because its URLs can depend on the directory.
func writeFormula(dist, version, baseURL string, archives []archive) error {
	base, err := archivesURL(dist, baseURL)
	if err != nil {
		return err
	}
	bySystem := map[string][]archive{}
	for _, a := range archives {
		bySystem[a.BrewOS] = append(bySystem[a.BrewOS], a)
	}
	// Some servers take a plus sign in a path for a space.
	funcs := template.FuncMap{"url": func(name string) string { return base + "/" + url.QueryEscape(name) }}
	var formula bytes.Buffer
	err = template.Must(template.New("formula").Funcs(funcs).Parse(formulaTemplate)).Execute(&formula, struct {
		Description, Version string
		Systems              map[string][]archive
	}{description, version, bySystem})
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dist, "reanchor.rb"), formula.Bytes(), 0o644)
}

// archivesURL returns the URL of the directory with the archives. It is safe inside a Ruby string.
func archivesURL(dist, baseURL string) (string, error) {
	if baseURL == "" {
		dir, err := filepath.Abs(dist)
		return (&url.URL{Scheme: "file", Path: dir}).String(), err
	}
	base, err := url.Parse(baseURL)
	if err != nil || !slices.Contains([]string{"https", "http", "file"}, base.Scheme) || strings.ContainsAny(baseURL, `"\#?`) {
		return "", fmt.Errorf("the base URL %q is not the https, http or file URL of a directory", baseURL)
	}
	return strings.TrimRight(base.String(), "/"), nil
}
