package language

import (
	"path"
	"strings"

	"reanchor/internal/text"
)

// A Language describes the files with some extensions. Lists are separated by spaces.
type Language struct {
	Extensions      string
	Debuggers       string // statements that never belong in finished work
	Prints          string // statements that belong only in a command-line program
	commentStarts   string // what begins a comment
	quotes          string // for strings within a line; a slash stands for regular expressions
	multilineQuotes string
}

var languages = [...]Language{
	{
		Extensions: ".go", commentStarts: "// /*", quotes: `"'`, multilineQuotes: "`",
		Debuggers: "spew.Dump( runtime.Breakpoint( pp.Println(", Prints: "fmt.Print( fmt.Printf( fmt.Println( println(",
	},
	{
		Extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte", commentStarts: "// /* <!--", quotes: `"'/`, multilineQuotes: "`",
		Debuggers: "debugger", Prints: "console.log( console.debug( console.trace( console.dir(",
	},
	{
		Extensions: ".py", commentStarts: "#", quotes: `"'`, multilineQuotes: `""" '''`,
		Debuggers: "breakpoint( pdb.set_trace( ipdb.set_trace(", Prints: "print( pprint(",
	},
	{Extensions: ".rs", commentStarts: "// /*", quotes: "'", multilineQuotes: `"`, Debuggers: "dbg!(", Prints: "println!( print!("},
	{Extensions: ".rb", commentStarts: "#", quotes: `"'/`, Debuggers: "binding.pry binding.irb byebug debugger", Prints: "puts"},
	{Extensions: ".php", commentStarts: "// /* #", quotes: `"'`, Debuggers: "var_dump( dd( print_r("},
	{
		Extensions: ".java .kt .scala .cs .swift", commentStarts: "// /*", quotes: `"'`, multilineQuotes: `"""`,
		Debuggers: "Debugger.Break(", Prints: "System.out.println( System.out.print( System.out.printf( println( print( Console.WriteLine(",
	},
	{Extensions: ".c .h .cc .cpp .hpp .m .dart .zig .proto .css .scss", commentStarts: "// /*", quotes: `"'`},
	{Extensions: ".sh .bash .zsh .yaml .yml .toml .tf .mk .pl .r .ex .exs makefile dockerfile", commentStarts: "#", quotes: `"'`},
	{Extensions: ".sql .lua .hs", commentStarts: "-- /*", quotes: `"'`},
	{Extensions: ".html .xml", commentStarts: "<!--"},
}

// Of returns nil for a file that is not source code.
func Of(file string) *Language {
	name := path.Ext(file)
	if name == "" {
		name = path.Base(file)
	}
	for i := range languages {
		if languages[i].Has(strings.ToLower(name)) {
			return &languages[i]
		}
	}
	return nil
}

// Has reports whether the language is that of an extension.
func (l *Language) Has(extension string) bool { return text.InList(extension, l.Extensions, ' ') }

func (l *Language) HasBlockComments() bool { return strings.Contains(l.commentStarts, "/*") }

// MatchPrefix returns the word of list that s starts with, or "".
func MatchPrefix(s, list string) string {
	for word := range strings.SplitSeq(list, " ") {
		if strings.HasPrefix(s, word) {
			return word
		}
	}
	return ""
}

// IsNameByte reports whether c can be part of an identifier.
func IsNameByte(c byte) bool {
	return c == '_' || c >= 0x80 || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
}
