package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	veleroflag "github.com/vmware-tanzu/velero/pkg/cmd/util/flag"
	"sigs.k8s.io/yaml"

	"github.com/velero-policies/velero-policies/internal/printable"
)

func addJobOutputFlag(cmd *cobra.Command) *veleroflag.Enum {
	formats := []string{"table", "json", "yaml"}
	format := veleroflag.NewEnum(formats[0], formats...)
	cmd.Flags().VarP(format, "output", "o", "Output `format`: table, json or yaml.")
	completeFlag(cmd, "output", completeWords(formats))
	return format
}

// printJobRows prints rows as a list in JSON or YAML, or as a table of cells.
func printJobRows[T any](cmd *cobra.Command, format *veleroflag.Enum, rows []T, none string, header []string, cells func(T) []string) error {
	out := cmd.OutOrStdout()
	switch {
	case format.String() == "json":
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(rows)
	case format.String() == "yaml":
		text, err := yaml.Marshal(rows)
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	case len(rows) == 0:
		cmd.PrintErrln(none)
		return nil
	}

	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, strings.Join(header, "\t"))
	for _, row := range rows {
		line := cells(row)
		for i, cell := range line {
			line[i] = cmp.Or(printable.Text(cell), "<unknown>")
		}
		fmt.Fprintln(table, strings.Join(line, "\t"))
	}
	return table.Flush()
}
