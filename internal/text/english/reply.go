package english

import (
	"strings"
	"unicode/utf8"
)

// BareYes reports whether a message is a yes and nothing else.
func BareYes(message string) bool {
	return saysOnly(message, "yes,yep,yeah,y,ok,okay,sure,approved,approve,go ahead,do it,proceed", "please,thanks,thank you")
}

// BareContinue reports whether a message only tells the agent to go on.
func BareContinue(message string) bool {
	const (
		goOn    = "continue,resume,proceed,go on,carry on,keep going,keep working,keep at it,pick up"
		padding = "please,pls,thanks,thank you,ok,okay,now,just,then,and,let's,you can,you may,working,from,where you left off,where we left off," +
			"with the task,with the work,the task,the work,your work"
	)
	return saysOnly(message, goOn, padding)
}

// saysOnly reports whether the typed words are made of the phrases, with at least one of the first list.
func saysOnly(message, phrases, padding string) bool {
	const maxLength = 100
	typed := strings.TrimSpace(strings.Join(TypedLines(message), " "))
	if len(typed) > maxLength || strings.Contains(typed, "?") {
		return false
	}
	said := " " + strings.Join(Words(typed), " ") + " "
	rest := withoutPhrases(said, phrases)
	return rest != said && strings.TrimSpace(withoutPhrases(rest, padding)) == ""
}

func withoutPhrases(said, phrases string) string {
	for phrase := range strings.SplitSeq(phrases, ",") {
		for strings.Contains(said, " "+phrase+" ") {
			said = strings.ReplaceAll(said, " "+phrase+" ", " ")
		}
	}
	return said
}

// IsReply reports whether a message may make no sense without the agent's message before it. It goes by length and
// punctuation, so that it works in any language: "yes", "vale, la 2", "Option B. Keep the old name as an alias".
func IsReply(message, agentMessage string) bool {
	const short, long = 80, 400 // characters
	message = strings.TrimSpace(message)
	length := utf8.RuneCountInString(message)
	if length > long || strings.HasPrefix(message, "/") {
		return false
	}
	if Asking(agentMessage) >= Offers {
		return true
	}
	if BareContinue(message) {
		return BareYes(message) || is(Words(message)[0], "ok okay") // "ok, go on" agrees to something.
	}
	opening := message
	for _, end := range []string{", ", ". ", "! ", " - ", "\n", "，", "。", "、"} {
		opening, _, _ = strings.Cut(opening, end)
	}
	return length <= short || utf8.RuneCountInString(opening) <= short/4
}
