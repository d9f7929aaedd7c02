package catalog

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// mayName lists the packages that name a channel because OpenClaw's own formats
// do. Those formats are fixed, so a new channel adds nothing here.
var mayName = map[string][]string{
	"config":       {"whatsapp"},                        // OpenClaw's oldest keys, and a bare broadcast peer, mean WhatsApp
	"importer":     {"whatsapp", "discord", "telegram"}, // the shapes of OpenClaw's session keys and credential files
	"operator/cli": {"whatsapp"},                        // the default of "channels login --channel"
}

func TestOnlyItsOwnPackageNamesAChannel(t *testing.T) {
	internal, scanned := os.DirFS("../.."), 0
	err := fs.WalkDir(internal, ".", func(name string, entry fs.DirEntry, err error) error {
		dir := path.Dir(name)
		isSource := slices.Contains([]string{".go", ".js", ".css"}, path.Ext(name)) && !strings.HasSuffix(name, "_test.go")
		if err != nil || entry.IsDir() || !isSource || strings.HasSuffix(dir, "test") || dir == "channel/catalog" {
			return err
		}
		source, err := fs.ReadFile(internal, name)
		if err != nil {
			return err
		}
		scanned++
		for _, d := range All() {
			if dir != "channel/"+d.ID && !slices.Contains(mayName[dir], d.ID) && names(t, name, string(source), d.ID) {
				t.Errorf("%s names the channel %s; make that fact part of its descriptor", name, d.ID)
			}
		}
		return nil
	})
	if err != nil || scanned == 0 {
		t.Fatalf("scanned %d files: %v", scanned, err)
	}
}

// names reports whether a file has a channel's id, or a config path under it, as a string.
func names(t *testing.T, file, source, id string) (found bool) {
	if !strings.Contains(source, `"`+id+`"`) && !strings.Contains(source, "channels."+id) {
		return false
	}
	isOrdinaryWord := id == "line" || id == "signal"
	if path.Ext(file) != ".go" {
		return !isOrdinaryWord || strings.Contains(source, `channel="`+id+`"`) || strings.Contains(source, `=== "`+id+`"`)
	}
	tree, err := parser.ParseFile(token.NewFileSet(), file, source, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	ast.PreorderStack(tree, nil, func(n ast.Node, parents []ast.Node) bool {
		literal, ok := n.(*ast.BasicLit)
		if !ok {
			return true
		}
		text, _ := strconv.Unquote(literal.Value)
		compared := false
		switch parents[len(parents)-1].(type) {
		case *ast.BinaryExpr, *ast.CaseClause:
			compared = true
		}
		found = found || strings.HasPrefix(text+".", "channels."+id+".") || text == id && (compared || !isOrdinaryWord)
		return true
	})
	return found
}
