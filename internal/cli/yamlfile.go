package cli

import (
	"io"
	"os"

	"github.com/velero-policies/velero-policies/internal/yamlfile"
)

// readYAMLFile reads a file, or standard input for "-", just far enough for
// its parser to see that it is too large.
func readYAMLFile(stdin io.Reader, name string) ([]byte, error) {
	source := stdin
	if name != "-" {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		source = file
	}
	return io.ReadAll(io.LimitReader(source, yamlfile.MaxSize+1))
}
