package attach

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
)

// maxFrame is far above a viewer's largest backlog, and any command line with its environment.
const maxFrame = 64 << 20

// decodeFrame reads one line of a link. Output is nearly all that a link carries, and is spared
// the JSON decoder, which would look at each byte twice.
func decodeFrame(line []byte) (m message, err error) {
	rest, isOutput := bytes.CutPrefix(line, []byte(`{"Output":"`))
	if encoded, whole := bytes.CutSuffix(rest, []byte(`"}`)); isOutput && whole {
		if output, err := base64.StdEncoding.AppendDecode(nil, encoded); err == nil {
			return message{Output: output}, nil
		}
	}
	err = json.Unmarshal(line, &m)
	return m, err
}
