package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os/exec"
	"slices"
	"strings"
	"time"

	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/spawn"
	"reanchor/internal/work/weakening"
)

func main() {
	count := flag.Int("n", 300, "how many commits to judge, without merges")
	from := flag.String("from", "HEAD", "the newest commit")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 {
		log.Fatal("usage: weakened [-n COMMITS] [-from REVISION] REPOSITORY")
	}
	dir := flag.Arg(0)
	objects := git.Objects(strings.TrimSpace(gitOutput(dir, "rev-parse", "--absolute-git-dir")))
	commits := strings.Fields(gitOutput(dir, "rev-list", "--min-parents=1", "--max-parents=1", fmt.Sprint("--max-count=", *count), *from, "--"))
	if len(commits) == 0 {
		log.Fatal("there is no commit with one parent")
	}
	var withTests, flagged int
	var times []time.Duration
	for _, commit := range commits {
		names := gitOutput(dir, "diff-tree", "-r", "-z", "--name-only", "--no-renames", commit+"^", commit)
		changed := strings.FieldsFunc(names, func(r rune) bool { return r == 0 })
		if slices.ContainsFunc(changed, risk.IsTest) {
			withTests++
		}
		began := time.Now()
		result := weakening.Compare(weakening.Work{Changed: changed, Read: func(paths []string) []weakening.File { return read(objects, commit, paths) }})
		times = append(times, time.Since(began))
		if len(result.Findings) > 0 {
			flagged++
			fmt.Print(gitOutput(dir, "log", "-1", "--format=%h %s", commit))
		}
		for _, f := range result.Findings {
			fmt.Printf("  %s:%d: %s (%s)\n", f.File, f.Line, f.What, f.Name)
		}
	}
	slices.Sort(times)
	fmt.Printf("%d commits from %.10s to %.10s: %d change tests, %d are flagged; %v at the 95th percentile, %v at most\n",
		len(commits), commits[len(commits)-1], commits[0], withTests, flagged,
		times[len(times)*95/100].Round(time.Millisecond), times[len(times)-1].Round(time.Millisecond))
}

func read(objects git.Repo, commit string, paths []string) (files []weakening.File) {
	var names []string
	paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return strings.ContainsAny(path, " \n") }) // ReadBlobs cannot ask for them.
	for _, path := range paths {
		names = append(names, commit+"^:"+path, commit+":"+path)
	}
	contents := map[string]string{}
	err := objects.ReadBlobs(context.Background(), names, func(name string, _ int64, content io.Reader) error {
		data, err := io.ReadAll(content)
		contents[name] = string(data)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	for i, path := range paths {
		files = append(files, weakening.File{Path: path, Before: contents[names[2*i]], After: contents[names[2*i+1]]})
	}
	return files
}

func gitOutput(dir string, args ...string) string {
	var out, errors bytes.Buffer
	cmd := exec.Command("git", append([]string{"-C", dir}, args...)...)
	cmd.Stdout, cmd.Stderr = &out, &errors
	if err := spawn.Run(cmd); err != nil {
		log.Fatalf("git %s: %v: %s", args[0], err, &errors)
	}
	return out.String()
}
