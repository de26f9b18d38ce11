package agent

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/acp-bench/acp-bench/acp"
	"github.com/acp-bench/acp-bench/peer"
)

// maxChunk bounds the text of one update. Clients limit the length of a line,
// some to 10 MiB, and escapes can make text six times as long.
const maxChunk = 1 << 20

func (a *agent) prompt(ctx context.Context, client acp.ClientConn, p acp.PromptRequest) (acp.PromptResponse, error) {
	if err := a.find(p.SessionID); err != nil {
		return acp.PromptResponse{}, err
	}
	t := turn{client, p.SessionID, a.clientReads.Load()}
	for _, block := range p.Prompt {
		if err := t.echo(ctx, block); err != nil {
			return acp.PromptResponse{}, err
		}
	}
	return acp.PromptResponse{StopReason: acp.StopReasonEndTurn}, nil
}

type turn struct {
	client      acp.ClientConn
	session     acp.SessionID
	clientReads bool
}

func (t turn) echo(ctx context.Context, block acp.ContentBlock) error {
	switch v := block.Variant().(type) {
	case acp.TextContent:
		return t.say(ctx, v.Text)
	case acp.ResourceLink:
		if path, ok := filePath(v.URI); ok {
			return t.echoFile(ctx, path)
		}
	case acp.EmbeddedResource:
		if contents, ok := v.Resource.Variant().(acp.TextResourceContents); ok {
			return t.say(ctx, contents.Text)
		}
	}
	return t.send(ctx, block)
}

// echoFile tells the user of a file that cannot be had, and goes on with the turn.
func (t turn) echoFile(ctx context.Context, path string) error {
	if !t.clientReads {
		return t.say(ctx, fmt.Sprintf("Cannot read %q: the client does not offer %s.\n", path, acp.MethodReadTextFile))
	}
	file, err := t.client.ReadTextFile(ctx, acp.ReadTextFileRequest{SessionID: t.session, Path: path})
	switch {
	case errors.Is(err, peer.ErrClosed):
		return err
	case err != nil:
		return t.say(ctx, fmt.Sprintf("Cannot read %q: %.1000s\n", path, err))
	}
	return t.say(ctx, file.Content)
}

func (t turn) say(ctx context.Context, text string) error {
	for {
		n := min(len(text), maxChunk)
		for n < len(text) && n > maxChunk-utf8.UTFMax && !utf8.RuneStart(text[n]) {
			n--
		}
		err := t.send(ctx, acp.TextContent{Text: text[:n]}.AsContentBlock())
		if text = text[n:]; err != nil || text == "" {
			return err
		}
	}
}

// send waits for a write that it has begun even if the turn is cancelled, so that
// no update comes after the turn's reply.
func (t turn) send(ctx context.Context, block acp.ContentBlock) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.client.SessionUpdate(context.WithoutCancel(ctx), acp.SessionNotification{
		SessionID: t.session,
		Update:    acp.AgentMessageChunk{Content: block}.AsSessionUpdate(),
	})
}

var (
	fileURI = regexp.MustCompile(`^(?i:file):(?://([^/?#]*))?([^?#]*)`)
	escape  = regexp.MustCompile(`%[0-9A-Fa-f]{2}`)
	drive   = regexp.MustCompile(`^/?[A-Za-z]:(/|$)`)
)

// filePath returns the path, on the client's machine, that a file URI names. It
// is more lenient than [url.Parse], since some editors put a path in unescaped.
func filePath(uri string) (path string, ok bool) {
	m := fileURI.FindStringSubmatch(uri)
	if m == nil || !strings.HasPrefix(m[2], "/") {
		return "", false
	}
	host := m[1]
	path = escape.ReplaceAllStringFunc(m[2], func(s string) string {
		s, _ = url.PathUnescape(s) // the pattern admits only valid escapes
		return s
	})
	switch {
	case drive.MatchString(host):
		return host + path, true
	case host != "" && !strings.EqualFold(host, "localhost"):
		return "//" + host + path, true
	case drive.MatchString(path):
		return path[1:], true
	}
	return path, true
}
