package system

import (
	"bytes"
	"fmt"
	"os"
	"strings"

	"github.com/pkg/browser"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const helpHead = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>opencodex</title>
<style>
:root { color-scheme: light dark }
body { font: 16px/1.6 system-ui, sans-serif; max-width: 50rem; margin: 3rem auto; padding: 0 1.5rem }
h2 { margin-top: 2.2rem }
code, pre { font: 14px/1.5 ui-monospace, monospace; background: #8882; border-radius: 5px }
code { padding: .1em .3em } pre { padding: 1em; overflow: auto } pre code { padding: 0; background: none }
table { border-collapse: collapse } th, td { border: 1px solid #8885; padding: .4em .7em; text-align: left; vertical-align: top }
</style>
`

// OpenHelp shows the documentation's page on sub-agents in the browser, with no need of a network.
func (d *Desktop) OpenHelp() error {
	path, err := d.writePage("subagents", map[string]bool{})
	if err != nil {
		return err
	}
	if err := browser.OpenFile(path); err != nil {
		return fmt.Errorf("no browser could be started (%w); the page is at %s", err, path)
	}
	return nil
}

// writePage writes a page as HTML, and the pages that it links to, and returns its path.
func (d *Desktop) writePage(name string, written map[string]bool) (string, error) {
	written[name] = true
	source := d.page(name + ".md")
	markdown := goldmark.New(goldmark.WithExtensions(extension.Table), goldmark.WithParserOptions(parser.WithAutoHeadingID()))
	document := markdown.Parser().Parse(text.NewReader(source))
	err := ast.Walk(document, func(node ast.Node, entering bool) (_ ast.WalkStatus, err error) {
		if link, ok := node.(*ast.Link); ok && entering {
			if other, fragment, ok := strings.Cut(string(link.Destination), ".md"); ok && d.page(other+".md") != nil {
				link.Destination = []byte(other + ".html" + fragment)
				if !written[other] {
					_, err = d.writePage(other, written)
				}
			}
		}
		return ast.WalkContinue, err
	})
	if err != nil {
		return "", err
	}
	page := bytes.NewBufferString(helpHead)
	if err := markdown.Renderer().Render(page, source, document); err != nil {
		return "", err
	}
	path := d.file(name + ".html")
	return path, os.WriteFile(path, page.Bytes(), 0o600)
}
