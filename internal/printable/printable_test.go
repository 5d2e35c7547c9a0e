package printable

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyWhatWouldNotShowIsEscaped(t *testing.T) {
	assert.Equal(t, `"café" a\b`, Text(`"café" a\b`))
	assert.Equal(t, `\x1b[2J\n\u00a0\u202e`+"\ufffd", Text("\x1b[2J\n\u00a0\u202e\x9b"))
}
