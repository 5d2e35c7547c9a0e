// Package nameglob compiles globs in the syntax of Velero's name filters.
//
// It parses with Velero's library, and matches with a regular expression. That
// library's own matcher panics on "app{" and "app{}", and lets "web-*-tls" match
// "web-tls".
package nameglob

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/gobwas/glob"
	"github.com/gobwas/glob/syntax"
	"github.com/gobwas/glob/syntax/ast"
	"github.com/gobwas/glob/syntax/lexer"
)

// Compile reads a glob: *, ?, [abc], [a-z], [!abc], {one,two}, and \ to quote.
func Compile(pattern string) (glob.Glob, error) {
	if err := checkBraces(pattern); err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(pattern)
	if err != nil {
		return nil, err
	}
	expression, err := regexp.Compile(`(?s)^` + translate(tree) + `$`)
	if err != nil {
		return nil, err
	}
	return matcher{expression}, nil
}

type matcher struct{ expression *regexp.Regexp }

func (m matcher) Match(name string) bool { return m.expression.MatchString(name) }

// checkBraces finds what the parser lets through.
func checkBraces(pattern string) error {
	const deepest = 20
	depth := 0
	for tokens := lexer.NewLexer(pattern); depth <= deepest; {
		switch tokens.Next().Type {
		case lexer.TermsOpen:
			depth++
		case lexer.TermsClose:
			depth--
		case lexer.Error:
			return nil // The parser reports it.
		case lexer.EOF:
			if depth > 0 {
				return errors.New(`a "{" is never closed`)
			}
			return nil
		}
	}
	return fmt.Errorf("braces are nested more than %d deep", deepest)
}

func translate(node *ast.Node) string {
	parts := make([]string, len(node.Children))
	for i, child := range node.Children {
		parts[i] = translate(child)
	}
	switch value := node.Value.(type) {
	case ast.Text:
		return regexp.QuoteMeta(value.Text)
	case ast.Range:
		return class(value.Not, fmt.Sprintf(`\x{%x}-\x{%x}`, value.Lo, value.Hi))
	case ast.List:
		var members strings.Builder
		for _, char := range value.Chars {
			fmt.Fprintf(&members, `\x{%x}`, char)
		}
		return class(value.Not, members.String())
	}
	switch node.Kind {
	case ast.KindAny, ast.KindSuper:
		return ".*"
	case ast.KindSingle:
		return "."
	case ast.KindAnyOf:
		return "(?:" + strings.Join(parts, "|") + ")"
	default:
		return strings.Join(parts, "")
	}
}

func class(negated bool, members string) string {
	if negated {
		return "[^" + members + "]"
	}
	return "[" + members + "]"
}
