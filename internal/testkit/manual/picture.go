package manual

import (
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// The picture's terminal, in columns and in pixels.
const (
	columns    = 104
	cellWidth  = 8
	lineHeight = 17
	margin     = 16
)

// splitBrief separates the brief, which is the first quoted passage, from the rest of the demo's output.
func splitBrief(output string) (narration, brief []string) {
	const bar = "   │ "
	over := false
	for line := range strings.SplitSeq(strings.TrimSpace(strings.ReplaceAll(output, "\r", "")), "\n") {
		text, quoted := strings.CutPrefix(ansi.Strip(line), bar)
		if !quoted || over {
			narration, over = append(narration, line), brief != nil
			continue
		}
		if brief == nil {
			narration = append(narration, line, "   \x1b[2m│ [the rest of the brief is left out of this picture]\x1b[0m")
		}
		brief = append(brief, text)
	}
	return narration, brief
}

// excerpt returns the named sections of a brief as a code block.
func excerpt(brief []string, sections ...string) string {
	text, wanted := "", false
	for _, line := range brief {
		if title, isHeading := strings.CutPrefix(line, "## "); isHeading {
			wanted = slices.Contains(sections, title)
		}
		if wanted {
			text += line + "\n"
		}
	}
	return "````text\n" + strings.TrimSpace(text) + "\n````\n"
}

// picture draws lines as a terminal would, in SVG.
func picture(lines []string) string {
	rows := strings.Split(ansi.Wordwrap(strings.Join(lines, "\n"), columns, ""), "\n")
	width, height := columns*cellWidth+2*margin, len(rows)*lineHeight+2*margin
	svg := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img">
<title>reanchor demo in a terminal</title>
<style>
text { font: 13px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #d0d7de; white-space: pre }
.sgr1 { font-weight: bold; fill: #fff } .sgr2 { fill: #8b949e } .sgr31 { fill: #ff7b72 } .sgr32 { fill: #56d364 }
</style>
<rect width="100%%" height="100%%" rx="8" fill="#161b22"/>
`, width, height)
	styled := regexp.MustCompile("\x1b\\[(\\d+)m([^\x1b]*)\x1b\\[0m")
	for i, row := range rows {
		if row != "" {
			spans := ansi.Strip(styled.ReplaceAllString(html.EscapeString(row), `<tspan class="sgr$1">$2</tspan>`))
			svg += fmt.Sprintf("<text x=\"%d\" y=\"%d\" xml:space=\"preserve\">%s</text>\n", margin, margin+(i+1)*lineHeight-4, spans)
		}
	}
	return svg + "</svg>\n"
}
