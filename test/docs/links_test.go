package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	localLink = regexp.MustCompile(`\]\(([^):#]*)#?([^):]*)\)`)
	title     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug = regexp.MustCompile(`[^\w -]`)
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	all := pages(t)
	for page, text := range all {
		for _, link := range localLink.FindAllStringSubmatch(codeBlock.ReplaceAllString(text, ""), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			_, err := os.Stat(target)
			require.NoError(t, err, page)
			anchors := []string{""}
			for _, heading := range title.FindAllStringSubmatch(all[target], -1) {
				anchors = append(anchors, strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
			}
			assert.Contains(t, anchors, link[2], "%s links to %s", page, target)
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	readme := pages(t)[filepath.Join(root, "README.md")]
	for page := range read(t, "docs/*.md") {
		assert.Contains(t, readme, "(docs/"+filepath.Base(page)+")")
	}
}
