package store

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

const pinSuffix = ".keep"

// isPin also covers the temporary file through which some tools write a pin.
func isPin(name string) bool {
	return strings.HasSuffix(name, pinSuffix) || strings.HasSuffix(name, pinSuffix+".tmp")
}

func isArchiveName(name string) bool {
	return strings.HasPrefix(name, "checkpoint-") && strings.HasSuffix(name, ".tar")
}

// timeInName is not tied to the end of the name, so that "…Z (copy).tar" keeps
// its original's age. No Kubernetes name holds a capital T or a colon.
var timeInName = regexp.MustCompile(`(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?)(Z|[+-]\d\d:\d\d)?`)

// takenAt returns the time in an archive's name, or modified when it has none.
func takenAt(name string, modified time.Time) (time.Time, error) {
	match := timeInName.FindStringSubmatch(name)
	if match == nil {
		return modified, nil
	}
	layout := time.RFC3339
	if match[2] == "" {
		layout = "2006-01-02T15:04:05"
	}
	taken, err := time.ParseInLocation(layout, match[0], time.Local)
	if err != nil {
		return time.Time{}, errors.New("the time in its name does not exist")
	}
	return taken, nil
}
