// Package markdown tells the prose of a Markdown text from its fenced code and its HTML comments,
// one line at a time. It also fences a text.
//
// It does not use goldmark, which compiles regular expressions and builds tables when the program
// starts, and so on every tool call. Linking goldmark v1.8.8 took `reanchor --version` from 3.0 to
// 4.6 million instructions (callgrind), and from 202 to 485 KB allocated before main.
package markdown
