package markup

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/text"
)

func (f *flattener) inlinesIn(parent ast.Node) {
	f.write(taskBox(parent))
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		switch node := n.(type) {
		case *ast.Text:
			n = f.textRun(node)
		case *ast.Emphasis:
			f.marked(italic, n, f.inlinesIn)
		case *ast.Strong:
			f.marked(bold, n, f.inlinesIn)
		case *east.Strikethrough:
			f.marked(strike, n, f.inlinesIn)
		case *ast.CodeSpan:
			f.codeSpan(node)
		case *ast.Link:
			f.link(n, node.Destination, node.Title)
		case *ast.Image:
			f.link(n, node.Destination, node.Title)
		case *ast.AutoLink:
			f.write(autoLinkText(node, f.source))
		}
	}
}

// taskBox returns the box that starts n, if n is the first block of a task.
func taskBox(n ast.Node) string {
	switch status, isTask := extension.TaskStatusOf(n.Parent()); {
	case !isTask || n.PreviousSibling() != nil:
		return ""
	case status == extension.TaskStatusCompleted:
		return "☑ "
	}
	return "☐ "
}

func autoLinkText(n *ast.AutoLink, source []byte) string {
	if address := n.Label.Str(source); strings.Contains(address, "://") {
		return address
	}
	return n.Text.Str(source) // vector<std::string>
}

// textRun writes adjacent text nodes as one, since goldmark breaks words at
// punctuation and unescape needs them whole. It returns the last of them.
func (f *flattener) textRun(n *ast.Text) ast.Node {
	if n.Value.IsOwned() && !endsLine(n) { // a literal
		f.write(f.indentLines(n.Value.Str(f.source)))
		return n
	}
	run := n.Value
	for !endsLine(n) {
		next, ok := n.NextSibling().(*ast.Text)
		if !ok || next.Pos() != run.Index().Stop {
			break
		}
		n, run = next, run.WithStop(next.Value.Index().Stop)
	}
	written := run.Str(f.source)
	f.write(unescape(written))
	if n.HardLineBreak() && f.source[run.Index().Stop] == '\\' &&
		windowsPath().MatchString(written[strings.LastIndexByte(written, ' ')+1:]+`\`) {
		f.write(`\`)
	}
	if endsLine(n) {
		f.write("\n" + f.indent)
	}
	return n
}

func (f *flattener) indentLines(lines string) string {
	return strings.ReplaceAll(lines, "\n", "\n"+f.indent)
}

func endsLine(n *ast.Text) bool { return n.SoftLineBreak() || n.HardLineBreak() }

func (f *flattener) codeSpan(n *ast.CodeSpan) {
	// goldmark's own reading of the value would join its lines.
	content := n.Value.Str(f.source)
	if !n.Value.IsOwned() {
		content = trimPadding(content)
	}
	content = f.indentLines(content)
	if isBlank(content) { // no platform shows a style on nothing
		f.write("`" + content + "`")
		return
	}
	f.writeCode(content, f.style.with(code))
}

// trimPadding drops one space from each end of a code span that has one at both.
func trimPadding(content string) string {
	isPadding := func(c byte) bool { return c == ' ' || c == '\n' }
	if strings.Trim(content, " \t\n") != "" && isPadding(content[0]) && isPadding(content[len(content)-1]) {
		return content[1 : len(content)-1]
	}
	return content
}

func (f *flattener) link(n ast.Node, destination text.SingleLineValue, title text.MultiLineValue) {
	address := unescape(destination.Str(f.source))
	if f.isCall(n, destination.Str(f.source)) {
		f.write("[")
		f.inlinesIn(n)
		f.write("](" + address + ")")
	} else {
		f.labelled(n, address)
	}
	if !title.IsEmpty() {
		f.write(` "` + unescape(title.Str(f.source)) + `"`)
	}
}

// isCall tells code such as handlers[i](event) from a link.
func (f *flattener) isCall(n ast.Node, destination string) bool {
	return n.Kind() == ast.KindLink && n.Pos() > 0 && isAlphanumeric(rune(f.source[n.Pos()-1])) &&
		!strings.ContainsAny(destination, ":/")
}

func (f *flattener) labelled(n ast.Node, address string) {
	firstByte, firstSpan, nested := len(f.text), len(f.spans), f.inLink
	f.inLink = true
	f.inlinesIn(n)
	f.inLink = nested

	label := f.text[firstByte:]
	linked := style{{link, address}}
	switch {
	case address == "", string(label) == strings.TrimPrefix(address, "mailto:"):
	case len(label) == 0:
		f.write(address)
	case !nested && !f.inCell && f.to.CanLink != nil && f.to.CanLink(address) &&
		!isBlank(string(label)) && f.to.fits(string(label), linked):
		depth := len(f.style)
		for i, span := range f.spans[firstSpan:] {
			f.spans[firstSpan+i].style = slices.Concat(f.style, linked, span.style[depth:])
		}
	default:
		f.write(" (" + address + ")")
	}
}
