package nameglob

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatch(t *testing.T) {
	for pattern, test := range map[string]struct{ matches, others []string }{
		"*.example.com":   {[]string{"a.b.example.com", "a\n.example.com"}, []string{"example.com", "a.exampleXcom", "a.example.com\n"}},
		"web-*-tls":       {[]string{"web-a-tls", "web--tls"}, []string{"web-tls"}},
		"db-?":            {[]string{"db-1", "db-é"}, []string{"db-", "db-12"}},
		"[a-c][!0-9]":     {[]string{"ax"}, []string{"a1", "dx"}},
		`[x^\]]`:          {[]string{"x", "^", "]"}, []string{"y"}},
		"{web,db-*}{,.1}": {[]string{"web", "db-a.1"}, []string{"web.2", "db"}},
		"app{}":           {[]string{"app"}, []string{"apps"}},
		`a\*,(b)`:         {[]string{"a*,(b)"}, []string{"ax,(b)"}},
	} {
		compiled, err := Compile(pattern)
		require.NoError(t, err, pattern)
		for _, name := range test.matches {
			assert.True(t, compiled.Match(name), "%q against %q", pattern, name)
		}
		for _, name := range test.others {
			assert.False(t, compiled.Match(name), "%q against %q", pattern, name)
		}
	}
}

func TestBrokenGlobsAreRefused(t *testing.T) {
	for _, pattern := range []string{"app{", "{a,{b}", "[a", "[]", "[z-a]", strings.Repeat("{", 99) + strings.Repeat("}", 99)} {
		_, err := Compile(pattern)
		assert.Error(t, err, pattern)
	}
}
