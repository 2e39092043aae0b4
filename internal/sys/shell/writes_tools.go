package shell

import (
	"path/filepath"
	"strings"
)

// rewriter describes a program, mostly a formatter, that changes the files among its operands.
type rewriter struct {
	names      string
	subcommand string
	writeFlags string // if set, it writes only with one of these
	valueFlags string // besides rewriterValueFlags
	hasScript  bool   // the first operand is a script, unless -f names one
}

const rewriterValueFlags = "--config --config-path --ignore-path --ignore-pattern --exclude --extend-exclude --stdin-filename --stdin-filepath"

var rewriters = [...]rewriter{
	{names: "gofmt goimports gofumpt shfmt", writeFlags: "-w --write", valueFlags: "-r -i -ln -local"},
	{names: "prettier", writeFlags: "-w --write", valueFlags: "--parser --plugin --log-level --tab-width --print-width"},
	{names: "eslint stylelint oxlint markdownlint", writeFlags: "--fix", valueFlags: "-c -f --ext --format --rule --max-warnings"},
	{names: "biome", subcommand: "format check lint", writeFlags: "--write --fix --apply"},
	{names: "black isort rustfmt", valueFlags: "-l -t --line-length --target-version --profile --skip --edition"},
	{names: "ruff", subcommand: "format", valueFlags: "--line-length"},
	{names: "ruff", subcommand: "check", writeFlags: "--fix", valueFlags: "--select --ignore --extend-select"},
	{names: "go deno terraform tofu zig", subcommand: "fmt"},
	{names: "clang-format autopep8 yapf", writeFlags: "-i --in-place", valueFlags: "-style --style"},
	{names: "rubocop", writeFlags: "-a -A --autocorrect --autocorrect-all", valueFlags: "-c --only --except"},
	{names: "yq", writeFlags: "-i --inplace", hasScript: true},
	{names: "awk gawk", writeFlags: "inplace", valueFlags: "-i -F -v -f", hasScript: true},
}

func rewrittenFiles(c Command) (files []Word) {
	if InList(c.Program(), "yarn pnpm") && len(c.Args) > 1 { // They also run the programs that a project has installed.
		c.Args = c.Args[1:]
	}
	program, _, _ := strings.Cut(c.Program(), "@") // npx takes a version
	for _, r := range &rewriters {
		if !InList(program, r.names) {
			continue
		}
		opts := AllOptions(c.Args[1:], strings.TrimSpace(rewriterValueFlags+" "+r.valueFlags))
		writes := HasAnyArg(c.Args, r.writeFlags) || opts.Has(r.writeFlags)
		if r.writeFlags == "" {
			writes = !HasAnyArg(c.Args, "--check --check-only -check -c --diff -n")
		}
		first, rest := opts.Subcommand()
		if !writes || r.subcommand != "" && !InList(first, r.subcommand) {
			continue
		}
		if r.subcommand != "" || r.hasScript && !opts.Has("-f") {
			opts.Operands = rest
		}
		for _, file := range opts.Operands {
			files = append(files, Word{strings.TrimSuffix(file.Text, "..."), file.Dynamic})
		}
	}
	return files
}

// outputFiles returns the files and directories that a command's flags name for its output.
func outputFiles(c Command) []Word {
	args := c.Args[1:]
	switch c.Program() {
	case "dd":
		return ddOutput(args)
	case "sort":
		return AllOptions(args, "-o -k -t -S -T --output").Values("-o --output")
	case "wget":
		const outputs = "-O -o -P --output-document --output-file --directory-prefix"
		return AllOptions(args, outputs).Values(outputs)
	case "curl":
		opts := AllOptions(args, "-o -A -b -d -e -F -H -T -u -w -x -X --output --output-dir --data --header")
		files := opts.Values("-o --output")
		if dir := opts.Value("--output-dir"); dir.Text != "" {
			for i, file := range files {
				files[i] = Word{filepath.Join(dir.Text, file.Text), dir.Dynamic || file.Dynamic}
			}
		}
		return files
	case "unzip":
		return AllOptions(args, "-d").Values("-d")
	case "tar":
		if len(args) > 0 && !strings.HasPrefix(args[0].Text, "-") { // `tar xf` is `tar -xf`.
			args = append([]Word{{Text: "-" + args[0].Text}}, args[1:]...)
		}
		opts := AllOptions(args, "-f -C --file --directory")
		if opts.Has("-x --extract") && !opts.Has("-O --to-stdout") {
			return opts.Values("-C --directory")
		}
		if opts.Has("-c --create") {
			return opts.Values("-f --file")
		}
	}
	return nil
}
