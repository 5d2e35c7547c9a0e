package policy

import (
	"errors"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// parseEnum finds text among valid. Its error lists the valid values.
func parseEnum[T ~string](text string, valid []T) (T, error) {
	for _, value := range valid {
		if strings.EqualFold(strings.TrimSpace(text), string(value)) {
			return value, nil
		}
	}
	return "", errors.New(field.NotSupported(nil, shorten(text), valid).ErrorBody())
}
