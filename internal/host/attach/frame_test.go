package attach

import (
	"encoding/json"
	"reflect"
	"testing"

	"reanchor/internal/testkit/fixture"
)

func TestFramesDecodeAsJSONWould(t *testing.T) {
	for _, sent := range []message{
		{Output: []byte("\x1b[1m\xff\"}\n")},
		{Output: []byte("x"), Replaced: true},
		{Keys: `{"Output":"eA=="}`},
		{},
	} {
		line, err := json.Marshal(sent)
		fixture.Must(t, err)
		if got, err := decodeFrame(line); err != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("%s gives %+v, %v", line, got, err)
		}
		if _, err := decodeFrame(line[:len(line)-1]); err == nil {
			t.Errorf("%s is taken without its end", line)
		}
	}
}
