package recovery

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/google/renameio/v2"

	"reanchor/internal/agent"
	"reanchor/internal/store"
)

// standing is the brief or the greeting, for an agent that has to be given it with every request.
// It keeps its words and its place, so that the model's cache stays good.
type standing struct {
	Text  string
	Place int
}

func (c *call) standingFile() string {
	return c.launch.File("standing-" + strings.ReplaceAll(c.Session+c.Subagent, "/", "-") + ".json")
}

// keep makes the answer's text the standing one, and says whether it could.
func (c *call) keep(answer *agent.Answer, place int) bool {
	answer.MessageIndex = place
	if c.launch == (store.Launch{}) {
		return false
	}
	data, _ := json.Marshal(standing{answer.Context, place}) // a string and a number always encode
	err := renameio.WriteFile(c.standingFile(), data, 0o600)
	c.fault(err)
	return err == nil
}

// repeated gives a request the standing text, if there is one.
func (c *call) repeated(answer agent.Answer) agent.Answer {
	if c.Request == nil {
		return answer
	}
	var kept standing
	if data, err := os.ReadFile(c.standingFile()); err == nil && json.Unmarshal(data, &kept) == nil {
		answer.Context, answer.MessageIndex = kept.Text, kept.Place
	}
	return answer
}

// putOff leaves the text to the next request: a greeting is kept, and the rest yields to the brief.
func (c *call) putOff(answer agent.Answer) {
	if c.own().PendingBrief == "" && answer.Context != "" {
		c.keep(&answer, 0)
	}
	answer.Context = ""
	c.say(answer)
}
