package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestABackupIsNamedAfterItsPolicyAndTheTime(t *testing.T) {
	now := time.Date(2031, 2, 3, 5, 5, 6, 0, time.FixedZone("", 3600))
	assert.Equal(t, "crds-20310203040506", backupNameFor("crds", now))

	long := strings.Repeat("a", 47)
	assert.Equal(t, long+"-20310203040506", backupNameFor(long+".example.com", now), "a cut must leave a valid name")
}
