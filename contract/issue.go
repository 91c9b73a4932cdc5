package contract

import (
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	markdown "github.com/yuin/goldmark/text"

	"exitcheck/text"
)

// IssueID returns the ID of the task that an issue stands for, such as "#12".
func IssueID(number int) string { return "#" + strconv.Itoa(number) }

// IssueNumber returns the number of the issue that a task's ID names, if it names one.
func IssueNumber(id string) (int, bool) {
	digits, isIssue := strings.CutPrefix(id, "#")
	number, err := strconv.ParseUint(digits, 10, 31)
	return int(number), isIssue && err == nil
}

// Blocks returns the fenced blocks tagged "exitcheck" in an issue's text. Only those that
// GitHub would show count, so one in a comment or inside another fence does not.
func Blocks(issue string) []string {
	source := []byte(strings.ReplaceAll(string(text.Decode([]byte(issue))), "\r\n", "\n"))
	document := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...)).Parse(markdown.NewReader(source))
	var blocks []string
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // the visitor never fails
		if fence, ok := node.(*ast.FencedCodeBlock); ok && entering && fence.Info != nil && isTagged(string(fence.Info.Value(source))) {
			blocks = append(blocks, string(fence.Lines().Value(source)))
		}
		return ast.WalkContinue, nil
	})
	return blocks
}

// isTagged also takes "yaml exitcheck", with which GitHub colours the block.
func isTagged(info string) bool {
	return slices.Contains(strings.Fields(strings.ToLower(info)), "exitcheck")
}

// ParseIssue reads an issue's blocks as the layer of its task. Without a block, the task has no conditions.
// The error, if any, is a [Faults], whose lines count from the start of the block.
func ParseIssue(number int, blocks []string) (Layer, error) {
	switch id := IssueID(number); len(blocks) {
	case 0:
		return Parse(Task, id, []byte("version: 1\n"))
	case 1:
		return Parse(Task, id, []byte(blocks[0]))
	default:
		return Layer{}, Faults{{Path: id, Line: 1, Message: "an issue can have only one block tagged exitcheck; join them"}}
	}
}
