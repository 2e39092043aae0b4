package check

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"reanchor/internal/config"
	"reanchor/internal/sys/git"
	"reanchor/internal/sys/git/risk"
	"reanchor/internal/sys/shell"
	"reanchor/internal/sys/subprocess"
	"reanchor/internal/text"
	"reanchor/internal/text/redact"
	"reanchor/internal/work/weakening"
	"reanchor/protocol"
)

// Reverted is the state of a file whose changes from before the run are gone.
const Reverted = "reverted"

const (
	maxKnown = 1000 // findings that a run remembers from before it began

	defaultMaxFileSize   = 1 << 20
	defaultScriptTimeout = 2 * time.Minute
	maxScriptOutput      = 2 << 10
	scriptVariable       = "REANCHOR_CHECKING" // holds the root of the repository whose script is running
)

type Input struct {
	Repo     git.Repo
	Before   *protocol.Repository // its state when the run began; if nil, the work is what differs from HEAD
	FoundAt  time.Time            // when Before was recorded; a file that has not changed since is not the work, even if Before lacks it
	Began    time.Time            // the run's start, if known; older commits on other local branches are not its work
	Base     string               // a commit after which everything counts as the work; overrides Before
	Settings config.CheckSettings
	Surfaces []config.Surface
	Paths    redact.Paths
	Script   bool // run the repository's own script, which the caller has found to be trusted
	// ShownOutput removes from the script's output what it quotes from hidden files. Script needs it.
	ShownOutput func(output string) string
	// Hidden, if set, picks the untracked files that are neither read nor named.
	Hidden func(ctx context.Context, files []git.File) func(path string) bool

	// AtStart, if set, returns one of Before's dirty files as it was when the run began. If that is not known, the base
	// commit has it. Base overrides it.
	AtStart  func(path string) (content []byte, exists, known bool)
	Commands []string // the command lines of the run's checks, as run from the repository's root

	dirtyAtStart []string // the files to ask AtStart for
}

// Run checks the work. Anything that it cannot check is listed in the result's Problems.
func Run(ctx context.Context, in Input) Result {
	w := findWork(ctx, in)
	r := Result{Since: w.since, Files: rankByRisk(w.files, in.Surfaces), Findings: []Finding{}, Problems: []string{}}
	for _, h := range w.hits {
		r.Findings = append(r.Findings, h.Finding)
	}
	r.Findings, r.explainsFewerTests = append(r.Findings, summarize(w.weakening.Findings, in.Paths)...), w.weakening.FewerTests
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	if in.Script {
		r.Findings = append(r.Findings, in.runScript(ctx)...)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return strings.Compare(a.Severity, b.Severity) })
	for _, err := range w.problems {
		r.Problems = appendNew(r.Problems, redact.Line(err.Error()))
	}
	r.Checks, r.WiderChecks, r.Reopen = propose(os.DirFS(in.Repo.Root), r.Files, in.Surfaces)
	return r
}

// Known returns the digests of the findings in uncommitted lines, so that a run that begins now is not blamed
// for them. A large file is also known by its size, so that it can be moved.
func Known(ctx context.Context, r git.Repo, settings config.CheckSettings, paths redact.Paths) []string {
	in := Input{Repo: r, Settings: settings, Paths: paths}
	in.Hidden = func(ctx context.Context, _ []git.File) func(string) bool { return leastLikelyEdited(ctx, r, settings) }
	w := findWork(ctx, in)
	hits := w.hits
	slices.SortStableFunc(hits, func(a, b hit) int { return strings.Compare(a.Severity, b.Severity) })
	var digests []string
	for _, h := range hits[:min(len(hits), maxKnown)] {
		digests = append(digests, h.digest())
		if h.sizeDigest != "" {
			digests = append(digests, h.sizeDigest)
		}
	}
	return append(digests, text.Map(w.weakening.Findings[:min(len(w.weakening.Findings), maxKnown)], weakeningDigest)...)
}

// leastLikelyEdited picks the untracked files that are not worth reading in advance: of very many, all but the newest and the large.
func leastLikelyEdited(ctx context.Context, r git.Repo, settings config.CheckSettings) func(path string) bool {
	const maxRead = 500
	dirty, _ := r.Dirty(ctx) // The caller reports the error.
	oldest, find := dirty.OldestOfNewestUntracked(maxRead), dirty.Finder()
	return func(path string) bool {
		f, _ := find(path)
		return f.Changed < oldest && config.Size(f.Size) <= cmp.Or(settings.MaxFileSize, defaultMaxFileSize)
	}
}

// KnownInStashes is like Known, for the large files that popping a stash would bring back.
func KnownInStashes(ctx context.Context, r git.Repo, settings config.CheckSettings) (digests []string) {
	sizes, _ := r.StashedSizes(ctx) // After an error, such a file is a finding like any other.
	for _, size := range sizes {
		if config.Size(size) > cmp.Or(settings.MaxFileSize, defaultMaxFileSize) {
			digests = append(digests, sizeDigest(size))
		}
	}
	return digests
}

func rankByRisk(files []File, surfaces []config.Surface) []File {
	ranked, levels := make([]File, len(files)), config.RiskSurfaces(surfaces)
	for i, f := range files {
		f.Risk = risk.Rank(f.Path, levels)
		for _, s := range levels {
			if s.Matches(f.Path) && (f.Surface == "" || s.Level == f.Risk) {
				f.Surface = redact.Line(s.Name)
			}
		}
		if f.Surface == "" && risk.Generated(f.Path) {
			f.Risk = risk.Docs // as in the brief
		}
		ranked[i] = f
	}
	slices.SortFunc(ranked, func(a, b File) int { return cmp.Or(cmp.Compare(a.Risk, b.Risk), strings.Compare(a.Path, b.Path)) })
	return ranked
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if item != "" && !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

func matchesGlobs(globs []string, file string) bool { return risk.Surface{Paths: globs}.Matches(file) }

// UntrustedScript returns a note on how to enable the repository's script, if there is an untrusted one.
func (in Input) UntrustedScript() []Finding {
	if in.Script || !canRunScript(in.Repo.Root) {
		return nil
	}
	return []Finding{{config.CheckScript, 0, kindScript, Note, "not run; read it, then run `reanchor trust` to enable it"}}
}

// canRunScript reports whether there is a script, and it is not our caller.
func canRunScript(root string) bool {
	info, err := os.Stat(config.CheckScriptPath(root))
	return err == nil && info.Mode().IsRegular() && os.Getenv(scriptVariable) != root
}

func (in Input) runScript(ctx context.Context) []Finding {
	root := in.Repo.Root
	if !canRunScript(root) {
		return nil
	}
	result := subprocess.Task{
		Command: scriptVariable + "=" + shell.Join([]string{root}) + " ./" + config.CheckScript,
		Dir:     root, Limit: cmp.Or(max(in.Settings.ScriptTimeout, 0), defaultScriptTimeout),
	}.Run(ctx)
	if result.Exit == 0 {
		return nil
	}
	message := fmt.Sprintf("exited %d\n%s", result.Exit, text.Tail(in.ShownOutput(result.Output), maxScriptOutput))
	return []Finding{{config.CheckScript, 0, kindScript, Error, strings.TrimSpace(message)}}
}

// work holds the changes of a run, without those that were there before or were merged in.
type work struct {
	since     string
	files     []File
	hits      []hit
	weakening weakening.Result
	problems  []error
}

func findWork(ctx context.Context, in Input) (w work) {
	var before protocol.Repository
	if in.Before != nil && in.Base == "" {
		before = *in.Before
	}
	if in.Base != "" || in.AtStart == nil {
		in.AtStart = func(string) ([]byte, bool, bool) { return nil, false, false }
	} else {
		in.dirtyAtStart = before.Dirty
	}
	ctx = git.WithCache(ctx)
	var untouched map[string]bool
	var marksErr error
	var marking sync.WaitGroup
	marking.Go(func() { untouched, marksErr = untouchedSince(ctx, in.Repo, before, in.FoundAt) })
	tree, err := in.Repo.Worktree(ctx)
	marking.Wait()
	if err != nil {
		return work{problems: []error{err}}
	}
	if in.Hidden != nil {
		hidden := in.Hidden(ctx, tree.Files)
		wasHidden := map[string]bool{}
		tree.Files = slices.DeleteFunc(tree.Files, func(f git.File) bool {
			wasHidden[f.Path] = f.State == git.Untracked && hidden(f.Path)
			return wasHidden[f.Path]
		})
		in.dirtyAtStart = slices.DeleteFunc(slices.Clone(in.dirtyAtStart), func(path string) bool { return wasHidden[path] })
		before.Dirty, err = in.Repo.Tracked(ctx, before.Dirty) // An untracked one would be named as reverted.
		w.addProblem(err)
	}
	w.problems = append(w.problems, tree.Problems...)
	w.addProblem(marksErr)

	bases := []string{cmp.Or(in.Base, tree.Head.Commit)}
	if in.Base == "" {
		start := tree.Head.Commit
		if in.Before != nil {
			start = before.Head
		}
		found, err := in.Repo.Bases(ctx, start, tree.Head.Commit, in.Began)
		w.addProblem(err)
		if err == nil {
			bases = found
		}
		if before.Branch == tree.Head.Branch {
			bases = in.Repo.WithoutRewinds(ctx, bases)
		}
	}
	if bases[0] != tree.Head.Commit {
		w.since = bases[0]
	}

	// A change belongs to the work only if it shows against every base. The rest was merged in.
	var states map[string]string
	for i, base := range bases {
		c := compare(ctx, in, tree, base, i == 0, untouched)
		w.problems = append(w.problems, c.problems...)
		if i == 0 {
			states, w.hits, w.weakening = c.states, c.hits, c.weakening
			continue
		}
		w.weakening = withoutMerged(w.weakening, c.weakening)
		maps.DeleteFunc(states, func(path, _ string) bool { return c.states[path] == "" })
		also := multisetOf(c.hits, hit.locationKey)
		w.hits = slices.DeleteFunc(w.hits, func(h hit) bool { return !also.remove(h.locationKey()) })
	}
	known := multisetOf(before.Known, func(digest string) string { return digest })
	w.hits = slices.DeleteFunc(w.hits, func(h hit) bool { return known.remove(h.digest()) || known.remove(h.sizeDigest) })
	w.weakening.Findings = slices.DeleteFunc(w.weakening.Findings, func(f weakening.Finding) bool {
		return !in.reports(f) || known.remove(weakeningDigest(f)) && !in.knowsStartOf(f.File)
	})

	for _, f := range tree.Files {
		if states[f.Path] == "" || f.State == git.Conflicted || f.State == git.Submodule {
			states[f.Path] = f.State
		}
	}
	for _, path := range before.Dirty {
		if states[path] == "" && before.Head == tree.Head.Commit {
			states[path] = Reverted
		}
	}
	for path, state := range states {
		w.files = append(w.files, File{Path: path, State: state, Before: untouched[path]})
	}
	return w
}

func (w *work) addProblem(err error) {
	if err != nil {
		w.problems = append(w.problems, err)
	}
}

// untouchedSince returns the files that were dirty before the run and have not changed since.
func untouchedSince(ctx context.Context, r git.Repo, before protocol.Repository, foundAt time.Time) (map[string]bool, error) {
	if len(before.Dirty) == 0 || len(before.Marks) != len(before.Dirty) {
		return nil, nil
	}
	now, err := r.Fingerprint(ctx)
	untouched := map[string]bool{}
	for i, path := range before.Dirty {
		untouched[path] = now.Dirty[path] == before.Marks[i]
	}
	if len(before.Dirty) < git.MaxMarked {
		return untouched, err
	}
	dirty, dirtyErr := r.Dirty(ctx) // Only the newest of very many files have marks.
	for i := range dirty.Files {
		if file := &dirty.Files[i]; file.HasContent() && file.ChangedAt().To.Before(foundAt) {
			untouched[file.Path] = true
		}
	}
	return untouched, cmp.Or(err, dirtyErr)
}

type multiset map[string]int

func multisetOf[T any](items []T, key func(T) string) multiset {
	c := multiset{}
	for _, item := range items {
		c[key(item)]++
	}
	return c
}

// remove removes key once, and reports whether it was there.
func (c multiset) remove(key string) bool {
	if c[key] == 0 {
		return false
	}
	c[key]--
	return true
}
