package markup

import (
	"net/url"
	"strconv"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/text"
)

// A Node is a piece of Markdown for a page to build: an element, or text if
// it has no Tag. No part of it is HTML.
type Node struct {
	Tag  string `json:"tag,omitempty"`
	Text string `json:"text,omitempty"`
	// Href is where an "a" leads: always http, https or mailto.
	Href string `json:"href,omitempty"`
	// Detail is the language of a "pre", the first number of an "ol", the
	// alignment of a cell, or "image" for an "a" that stands in for one.
	Detail   string `json:"detail,omitempty"`
	Children []Node `json:"children,omitempty"`
}

// Tree reads Markdown as Render does, and keeps its structure. Images become links.
func Tree(markdown string) []Node {
	markdown = clean(markdown)
	nodes := []Node{{Tag: "p", Text: markdown}}
	parse(markdown, func(root ast.Node, source []byte) { nodes = treeBuilder{source: source}.children(root) })
	return nodes
}

type treeBuilder struct {
	source         []byte
	inCell, inLink bool
}

// flat returns what lay writes, so that text reads here as it does on the platforms.
func (b treeBuilder) flat(lay func(*flattener)) string {
	f := flattener{source: b.source, to: newTarget(Format{}), inCell: b.inCell}
	lay(&f)
	return string(f.text)
}

func (b treeBuilder) children(parent ast.Node) []Node {
	nodes := []Node{}
	if box := taskBox(parent); box != "" {
		nodes = append(nodes, Node{Text: box})
	}
	for n := parent.FirstChild(); n != nil; {
		next := n.NextSibling()
		if run, ok := n.(*ast.Text); ok {
			if words := b.flat(func(f *flattener) { next = f.textRun(run).NextSibling() }); words != "" {
				nodes = append(nodes, Node{Text: words})
			}
		} else {
			nodes = append(nodes, b.node(n))
		}
		n = next
	}
	return nodes
}

func (b treeBuilder) node(n ast.Node) Node {
	element := func(tag, detail string) Node { return Node{Tag: tag, Detail: detail, Children: b.children(n)} }
	switch n := n.(type) {
	case *ast.Paragraph:
		if list, ok := n.Parent().Parent().(*ast.List); ok && list.IsTight {
			return element("span", "")
		}
		return element("p", "")
	case *ast.Heading:
		return element("h"+strconv.Itoa(n.Level), "")
	case *ast.ThematicBreak:
		return Node{Tag: "hr"}
	case *ast.Blockquote:
		return element("blockquote", "")
	case *ast.List:
		if n.IsOrdered() {
			return element("ol", strconv.Itoa(n.Start))
		}
		return element("ul", "")
	case *ast.ListItem:
		return element("li", "")
	case *ast.CodeBlock:
		return Node{Tag: "pre", Text: b.flat(func(f *flattener) { f.codeBlock(n) }), Detail: languageIn(n.Info.Str(b.source))}
	case *east.Table:
		table := Node{Tag: "table"}
		for _, row := range rowsOf(n) {
			table.Children = append(table.Children, Node{Tag: "tr", Children: b.children(row)})
		}
		return table
	case *east.TableCell:
		b.inCell = true
		if n.Parent().Kind() == east.KindTableHeader {
			return element("th", n.Alignment.String())
		}
		return element("td", n.Alignment.String())
	case *ast.Strong:
		return element("strong", "")
	case *ast.Emphasis:
		return element("em", "")
	case *east.Strikethrough:
		return element("del", "")
	case *ast.CodeSpan:
		return Node{Tag: "code", Text: b.flat(func(f *flattener) { f.codeSpan(n) })}
	case *ast.Link:
		return b.link(n, n.Destination, n.Title, "")
	case *ast.Image:
		return b.link(n, n.Destination, n.Title, "image")
	case *ast.AutoLink:
		return Node{Text: autoLinkText(n, b.source)}
	}
	return element("span", "")
}

func (b treeBuilder) link(n ast.Node, destination text.SingleLineValue, title text.MultiLineValue, detail string) Node {
	address := unescape(destination.Str(b.source))
	if b.inLink || !isSafeAddress(address) {
		return Node{Text: b.flat(func(f *flattener) { f.link(n, destination, title) })}
	}
	b.inLink = true
	link := Node{Tag: "a", Href: address, Detail: detail, Children: b.children(n)}
	if len(link.Children) == 0 {
		link.Text = address
	}
	return link
}

func isSafeAddress(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "mailto" || u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"))
}
